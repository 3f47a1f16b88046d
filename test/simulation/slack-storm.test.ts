// Storms against Slack's rate limits. They take seconds each, so they are not among the quick tests.
import { expect, test } from '@jest/globals';
import { restart, signOff, startWorld, triage } from '../notify/world.js';

const ask = { steps: [signOff(), restart] };

test('in a storm of 1,000 incidents a minute, a late approval is prompt and nothing goes unaccounted for', async () => {
  const notifications = { escalate: { channel: 'slack', template: '<@U0LEAD> {{ reason }}' } };
  const pipelines = { ask, db: { slack: { mention: ['U0DBA'] }, steps: [triage], notifications } };
  const { clock, slack, fire, posted, drained, pass, messagesOf } = await startWorld({ pipelines, clicks: 'http' });
  const start = clock.now();
  const receipts = [];
  for (let batch = 0; batch < 20; batch++) {
    await pass(start + batch * 3000 - clock.now());
    const names = Array.from({ length: 50 }, (_, index) => batch * 50 + index);
    const labelsOf = (index) => ({ score: index % 2 ? '0.3' : '0.9', p: index === 777 ? 'db' : 'triage' });
    receipts.push(...(await Promise.all(names.map((index) => fire(`Storm${index}x`, labelsOf(index))))));
  }
  const askedAt = clock.now();
  await fire('Late', { p: 'ask' });
  const request = await posted('Approval needed: Late');
  await drained();

  expect(request.at - askedAt).toBeLessThanOrEqual(10_000);
  expect(request.thread_ts).toBe(slack.find('Firing: Late').ts);
  expect(slack.messages.at(-1).at - start).toBeLessThanOrEqual(180_000);
  const everything = slack.messages.map(({ body }) => body).join();
  expect(
    receipts.filter(({ id }, index) => !everything.includes(id) || !everything.includes(`Storm${index}x`)),
  ).toEqual([]);
  const escalated = slack.messages
    .filter(({ notified }) => notified.length > 0)
    .flatMap(({ body }) => body.split('\n'));
  const told = (index) => escalated.some((line) => line.includes(`Storm${index}x`) && line.includes('Escalated'));
  expect(receipts.map((_, index) => index).filter((index) => index % 2 && !told(index))).toEqual([777]);
  expect(slack.find('Storm777x').notified).toEqual(expect.arrayContaining(['U0DBA', 'U0LEAD']));
  expect(slack.violations).toEqual([]);

  // Later news gives a digested incident a card of its own, and a thread.
  expect((await messagesOf(receipts[777])).map(({ status }) => status)).toEqual(['digested', 'digested']);
  await fire('Storm777x', { p: 'db', pod: 'new' });
  expect((await posted('1 new alert')).thread_ts).toBe(slack.find('*Firing: Storm777x*').ts);
});

test("a storm over many channels keeps to the workspace's rate, and an approval still goes first", async () => {
  const teams = Array.from({ length: 80 }, (_, index) => `team${index}`);
  const pipelines = Object.fromEntries(teams.map((p) => [p, { slack: { channel: `#${p}` }, steps: [triage] }]));
  const world = await startWorld({ pipelines: { ...pipelines, ask: { ...ask, slack: { channel: '#team79' } } } });
  const { clock, slack, fire, posted, pass, drained } = world;
  await Promise.all(teams.flatMap((p) => [1, 2, 3, 4].map((index) => fire(`${p}-${index}`, { p, score: '0.3' }))));
  const start = clock.now();
  await pass(5000);
  await fire('Late', { p: 'ask' });
  expect((await posted('Approval needed')).at - start).toBeLessThanOrEqual(15_000);
  await drained();
  expect(clock.now() - start).toBeLessThan(90_000);
  expect(slack.violations).toEqual([]);
});
