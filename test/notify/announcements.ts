import { describe, expect, test } from '@jest/globals';
import { ONCALL, signOff, startWorld, triage } from './world.js';

const config = { slack: { mention: ['here', ONCALL] } };
const notifying = (slack, whom) => slack.messages.filter(({ notified }) => notified.includes(whom));

describe('@here and @channel', () => {
  test.each([
    ['an escalation', { score: '0.3' }, 'Escalated: Loud'],
    ['a failure', { score: 'error' }, 'Failed: Loud'],
    ['an approval', { p: 'ask' }, 'Approval needed: Loud'],
  ])('%s names them at the top level, and anyone else once in the thread', async (_, labels, heading) => {
    const pipelines = { ask: { steps: [signOff()] } };
    const { slack, fire, eventually, drained } = await startWorld({ config, pipelines });
    await fire('Loud', labels);
    await eventually('the reply', () => notifying(slack, ONCALL).length > 0);
    await drained();

    const [card] = slack.cards;
    const body = expect.stringContaining(heading);
    expect(notifying(slack, 'here')).toMatchObject([{ thread_ts: null, notified: ['here'], body }]);
    expect(notifying(slack, ONCALL)).toMatchObject([{ thread_ts: card.ts, body }]);
    expect(slack.findAll('<!here>')).toHaveLength(1);
  });

  test("so does a template's own, while an alert's text and shadow mode name nobody", async () => {
    const notifications = { complete: { channel: 'slack', template: '<!channel> <@U0ANA> done: {{ summary }}' } };
    const pipelines = { shadow: { mode: 'shadow', steps: [triage] } };
    const { slack, fire, eventually, drained } = await startWorld({ config: { notifications }, pipelines });
    await fire('Dark', { p: 'shadow' });
    await fire('Done', {}, { summary: '<!here> <@U0EVE>' });
    await eventually('both replies', () => slack.findAll('done: ').filter(({ thread_ts }) => thread_ts).length === 2);
    await drained();

    expect(slack.messages.filter(({ notified }) => notified.length > 0)).toMatchObject([
      { thread_ts: null, notified: ['channel'] },
      { thread_ts: expect.any(String), notified: ['U0ANA'] },
    ]);
  });

  test('a lost answer, a restart and a vote do not name them again', async () => {
    const pipelines = { ask: { steps: [signOff({ min_approvals: 2, approvers: ['operator:oncall', 'U0ANA'] })] } };
    const world = await startWorld({ config, pipelines });
    const { slack, tocsin, fire, posted, eventually } = world;
    await tocsin.post('/api/pause');
    await fire('Once', { p: 'ask' });
    await posted('Firing: Once');
    slack.fail('chat.postMessage', 'lost');
    await tocsin.post('/api/resume');
    await posted('<!here>');
    await world.stop();
    await world.start();
    await tocsin.post(`/api/approvals/${(await tocsin.pendingApprovals())[0].id}`, { decision: 'approve' });
    await eventually('the vote', () => slack.findAll('1 of 2').some(({ thread_ts }) => thread_ts));

    expect([slack.findAll('<!here>').length, notifying(slack, ONCALL).length]).toEqual([1, 1]);
  });

  test('in a storm, every incident stands in a post that names them, and approvals share such posts', async () => {
    const pipelines = { ask: { steps: [signOff()] } };
    const world = await startWorld({ config, pipelines, before: (slack) => slack.outage() });
    const { slack, tocsin, fire, pass, drained } = world;
    const names = Array.from({ length: 40 }, (_, index) => `Storm${index}x`);
    for (const [index, name] of names.entries()) await fire(name, index < 14 ? { p: 'ask' } : { score: '0.3' });
    await tocsin.pendingApprovals(14);
    await pass(31_000, 1000);
    slack.recover();
    await drained();

    const loud = notifying(slack, 'here');
    expect(names.filter((name) => !loud.some(({ body }) => body.includes(name)))).toEqual([]);
    expect(loud.some(({ body }) => body.includes('Digest of'))).toBe(true);
    expect(loud.length).toBeLessThan(8);
    expect(slack.violations).toEqual([]);
  });
});
