import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { firing, group, resolved } from '../support/alerts.js';
import { OPERATOR_TOKEN, SENDER_TOKEN } from '../support/client.js';
import { signIn } from '../support/console.js';
import { startGateway } from '../support/gateway.js';
import { answer, startProvider } from '../support/provider.js';
import { startSlack } from '../support/slack.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { closeAfterEach, use } from '../support/use.js';

closeAfterEach();

const [ANA, BO, EVE] = ['U0ANA', 'U0BO1', 'U0EVE'];
const BUTTONS = ['Right', 'Wrong', 'The real cause was…'];
const diagnose = {
  name: 'diagnose',
  executor: 'gateway',
  executor_config: { agent: 'sre' },
  prompt_template: 'Score {{ labels.score }}',
};
const signOff = { name: 'sign-off', executor: 'human', prompt_template: 'Restart it?' };

async function start(clicks, steps) {
  const slack = await use(startSlack());
  const scored = ({ message }) => ({ confidence: Number(/Score ([\d.]+)/.exec(message)[1]), summary: 'A bad deploy.' });
  const gateway = await use(startGateway({ answer: scored }));
  const config = {
    slack: slack[`${clicks}Config`],
    executors: { gateway: { url: gateway.url } },
    approvals: { approvers: [ANA, BO] },
    auth: {
      senders: [{ name: 'prometheus', token: SENDER_TOKEN }],
      operators: [{ name: 'ana', token: OPERATOR_TOKEN, slack_user: ANA }],
    },
  };
  const tocsin = await use(startTocsin({ config, pipelines: { down: { trigger: {}, steps } } }));
  if (clicks === 'http') slack.eventsUrl = `${tocsin.url}/slack/events`;
  const send = async (make, score) => (await tocsin.send(group('g', [make({ alertname: 'Down', score })])))[0];
  const marksOf = async ({ run_id }) => (await tocsin.get(`/api/runs/${run_id}/marks`)).items;
  return { slack, tocsin, send, marksOf };
}

const shows = (message, text) => until(`"${text}" in Slack`, () => message.body.includes(text));
/** The same click, whenever it is delivered. */
const clickAt = (message, label, seconds) => ({
  ...message.actions.find(({ text }) => text.text === label),
  action_ts: String(seconds),
});

test('an escalation is marked in Slack: Wrong wins, its author can take it back, and the cause stays text', async () => {
  const { slack, tocsin, send, marksOf } = await start('socket', [diagnose]);
  const receipt = await send(firing, '0.4');
  const escalation = await slack.waitFor('Escalated: ');
  const [card] = slack.cards;
  await until('buttons on the card', () => card.markButtons.length > 0);
  expect([card.markButtons, escalation.markButtons]).toEqual([BUTTONS, BUTTONS]);

  for (const label of BUTTONS) expect(await slack.click(card, label, EVE)).toMatch(/^Nothing was changed: you are not/);
  expect(await marksOf(receipt)).toEqual([]);

  expect(await slack.click(card, 'Right', ANA)).toBe('You marked the verdict right.');
  const dialog = await slack.click(escalation, BUTTONS[2], BO);
  expect(await slack.submit(dialog, '<!channel> the <b>disk</b>\r\nwas full ', BO)).toBe(
    'You marked the verdict wrong.',
  );
  for (const message of [card, escalation]) {
    await shows(
      message,
      `*Wrong*, says <@${BO}>. The real cause: &lt;!channel&gt; the &lt;b&gt;disk&lt;/b&gt; was full`,
    );
    expect(message.body).toContain(`*Right*, says <@${ANA}>`);
  }
  expect(await slack.click(card, 'Right', ANA)).toContain('Someone else marked it wrong, so it counts as wrong.');
  expect(await slack.click(card, 'Wrong', BO)).toBe('You marked the verdict wrong.');
  const marks = [
    { by: ANA, verdict: 'right', cause: null },
    { by: BO, verdict: 'wrong', cause: '<!channel> the <b>disk</b>\nwas full' },
  ];
  expect(await marksOf(receipt)).toMatchObject([{ step: 'diagnose', score: 0.4, verdict: 'wrong', marks }]);

  // A mark neither acknowledges nor posts, even where the message that would show it has been deleted.
  expect((await tocsin.get(`/api/incidents/${receipt.id}`)).acknowledged_by).toBeNull();
  expect(slack.repliesTo(card)).toEqual([escalation]);
  slack.delete(escalation);
  await slack.click(card, 'Right', BO);
  await until('the failed edit', () => slack.calls.some(({ outcome }) => outcome === 'message_not_found'));
  await send(resolved, '0.4');
  await until('the resolve', () => slack.repliesTo(card).length > 0 && card.body.includes('Resolved'));
  expect(slack.repliesTo(card).map(({ body }) => body)).toEqual([expect.stringContaining('Resolved')]);
  expect(card.markButtons).toEqual(BUTTONS);
  expect(await marksOf(receipt)).toMatchObject([{ verdict: 'right', marks: [{}, { by: BO, cause: null }] }]);
  expect(slack.violations).toEqual([]);
});

test('a verdict is marked beside its approval, which that does not decide, and a late click undoes nothing', async () => {
  const { slack, tocsin, send, marksOf } = await start('http', [diagnose, signOff]);
  const receipt = await send(firing, '0.9');
  const request = await slack.waitFor('Approval needed');
  expect([request.buttons, request.markButtons]).toEqual([['Approve', 'Reject'], BUTTONS]);
  expect(request.body).toContain('Was this verdict right? `diagnose`, confidence 0.90: A bad deploy.');

  const [right, wrong] = [clickAt(request, 'Right', 100.1), clickAt(request, 'Wrong', 100.2)];
  for (const click of [right, wrong, wrong, right]) await slack.click(request, click, ANA);
  await shows(request, `*Wrong*, says <@${ANA}>`);
  expect(await marksOf(receipt)).toMatchObject([{ verdict: 'wrong', marks: [{ by: ANA }] }]);

  // With her token she is the same author.
  const { body } = await tocsin.post(`/api/runs/${receipt.run_id}/marks`, { verdict: 'right' });
  expect(body).toMatchObject({ verdict: 'right', marks: [{ by: 'operator:ana' }] });
  expect(await slack.click(request, wrong, ANA)).toBe('You marked the verdict right.');
  await slack.submit(await slack.click(request, BUTTONS[2], BO), 'DNS', BO);

  await tocsin.kill();
  await tocsin.start();
  slack.eventsUrl = `${tocsin.url}/slack/events`;
  expect(await slack.click(request, 'Approve', ANA)).toBe('You approved it.');
  expect((await tocsin.ended(receipt.run_id)).status).toBe('completed');
  await shows(slack.cards[0], 'The real cause: DNS');
  expect(await marksOf(receipt)).toMatchObject([{ verdict: 'wrong', marks: [{ verdict: 'right' }, { by: BO }] }]);
});

test.each([
  ['agent', 'Be careful.'],
  ['verifier', 'Be strict.'],
])('what marks have earned is lost when the config gives the %s other instructions', async (_who, instructions) => {
  const provider = await use(startProvider(() => answer(0.9, 'A bad deploy.')));
  const config = {
    providers: { main: { type: 'openai_compatible', base_url: provider.url } },
    agents: {
      sre: { model: 'main/local', instructions: 'Be careful.' },
      judge: { model: 'main/local', instructions: 'Be strict.' },
    },
  };
  const verifier = { executor: 'agent', executor_config: { agent: 'judge' } };
  const steps = [{ ...diagnose, executor: 'agent', verifier, min_precision: 0.5 }];
  const tocsin = await use(startTocsin({ config, pipelines: { down: { steps } } }));
  const run = async () => tocsin.ended((await tocsin.post('/api/runs', { pipeline: 'down' })).body.id);
  for (let marks = 0; marks < 6; marks++)
    await tocsin.post(`/api/runs/${(await run()).id}/marks`, { verdict: 'right' });
  expect((await run()).status).toBe('completed');

  await tocsin.kill();
  const { configFile } = tocsin.site;
  writeFileSync(configFile, readFileSync(configFile, 'utf8').replace(instructions, 'Be bold.'));
  await tocsin.start();
  expect(await run()).toMatchObject({ status: 'escalated', steps: [{ track_record: { marks: 0 } }] });
  expect(await (await signIn(tocsin.url))('/pipelines/down')).toContain("has no marks for today's prompt");
});
