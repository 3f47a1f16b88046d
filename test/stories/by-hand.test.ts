// Through the built command: hints, notes, closing, and who may.
import { readFileSync, writeFileSync } from 'node:fs';
import { expect, jest, test } from '@jest/globals';
import { parse } from 'yaml';
import { startAlertmanager } from '../support/alertmanager.js';
import { firing, group } from '../support/alerts.js';
import { signIn } from '../support/console.js';
import { startGateway } from '../support/gateway.js';
import { startProvider } from '../support/provider.js';
import { startSlack } from '../support/slack.js';
import { startTarget } from '../support/target.js';
import { runCommand, startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { closeAfterEach, use } from '../support/use.js';

closeAfterEach();
jest.setTimeout(60_000);

const { notifications } = parse(readFileSync('examples/notifications/pagerduty.yaml', 'utf8'));
const [ANA, PAT] = ['U0ANA', 'U0PAT1'];
const [HINT, NOTE, CLOSE] = ['Re-run with a hint…', 'Add a note…', 'Close…'];
const down = (team) => group(team, [firing({ alertname: 'Down', severity: 'critical', team })]);
const step = (name, executor, agent, more) => ({
  name,
  executor,
  executor_config: { agent },
  prompt_template: `Step ${name}.`,
  ...more,
});

async function start(pipelines, config, env) {
  const slack = await use(startSlack());
  const settings = { slack: slack.socketConfig, approvals: { approvers: [ANA] }, ...config };
  const tocsin = await use(startTocsin({ config: settings, pipelines, env }));
  const open = async (team) => {
    const [receipt] = await tocsin.send(down(team));
    return {
      ...receipt,
      card: await until('the card', () => slack.cards.find(({ body }) => body.includes(`team=${team}`))),
    };
  };
  const write = async (card, button, user, text) => slack.submit(await slack.click(card, button, user), text, user);
  return { slack, tocsin, open, write };
}

test('a hint reaches the agents that only read, in that run alone, and a replay has it too', async () => {
  const provider = await use(startProvider());
  const messages = [];
  const gateway = await use(
    startGateway({ answer: ({ message }) => (messages.push(message), { confidence: 0.9, summary: 'Seen.' }) }),
  );
  const steps = [
    step('built-in', 'agent', 'triage', { verifier: { executor: 'agent', executor_config: { agent: 'triage' } } }),
    step('listed', 'gateway', 'reader'),
    step('declared', 'gateway', 'sre', { side_effect: false }),
    step('shared', 'gateway', 'sre', { side_effect: false, executor_config: { agent: 'sre', session_key: 'one' } }),
    step('unknown', 'gateway', 'sre'),
    { name: 'sign', executor: 'human', prompt_template: 'Go on?' },
    step('acts', 'agent', 'triage', { side_effect: true }),
  ];
  const config = { ...provider.config, executors: { gateway: { url: gateway.url, read_only_agents: ['reader'] } } };
  const { slack, tocsin, open, write } = await start({ down: { trigger: {}, steps } }, config);
  const { id, run_id, card } = await open('shop');
  const finish = async (run, count) => {
    const request = await until(
      'the request',
      () => slack.repliesTo(card).filter(({ text }) => /sign/.test(text))[count],
    );
    await slack.click(request, 'Approve', ANA);
    return tocsin.ended(run);
  };
  // As on a card that has yet to be edited.
  const stale = { action_id: 'hint', value: id };
  expect(await slack.click(card, stale, ANA)).toBe('Nothing was changed: its run has not ended yet.');
  await finish(run_id, 0);
  await until('the button', () => card.buttons.includes(HINT));

  expect(await write(card, HINT, ANA, ' Try the {{ 7 * 7 }} cache\r\n')).toBe('A new run is queued.');
  const run = await finish((await tocsin.get(`/api/incidents/${id}`)).run_id, 1);
  const hinted = () =>
    [...provider.requests.map(({ prompt }) => prompt), ...messages]
      .filter((prompt) => prompt.includes('Try the {{ 7 * 7 }} cache'))
      .map((prompt) => prompt.split('\n')[0]);
  expect(run.step_statuses.acts).toBe('completed');
  expect(hinted()).toEqual(['Step built-in.', 'Step listed.', 'Step declared.']);
  const recorded = run.steps.filter(({ prompt }) => prompt?.includes('Try the'));
  expect(recorded.map(({ step }) => step)).toEqual(['built-in', 'listed', 'declared']);
  await slack.waitFor('with the hint “Try the {{ 7 * 7 }} cache”');

  await finish((await tocsin.post(`/api/incidents/${id}/rerun`, { hint: '' })).body.id, 2);
  expect(hinted()).toHaveLength(3);

  const { dir: cwd, configFile } = tocsin.site;
  const replay = async (edited, ...flags) => {
    writeFileSync(`${cwd}/draft.yaml`, JSON.stringify({ name: 'down', trigger: {}, steps: edited }));
    return JSON.parse(
      (await runCommand(['replay', 'draft.yaml', '--json', '--config', configFile, ...flags], { cwd })).stdout,
    );
  };
  expect(await replay(steps)).toMatchObject({ total: 3, same: 3 });
  await replay([step('reworded', 'agent', 'triage')], '--ask-models');
  expect(hinted().filter((line) => line === 'Step reworded.')).toHaveLength(1);
});

test('a mark on a run with a hint earns its step no trust', async () => {
  const provider = await use(startProvider());
  const steps = [step('look', 'agent', 'triage', { min_precision: 0.8 })];
  const { tocsin, open } = await start({ down: { trigger: {}, steps } }, provider.config);
  const { id, run_id } = await open('shop');
  const markAndRerun = async (run, hint) => {
    await tocsin.ended(run);
    expect((await tocsin.post(`/api/runs/${run}/marks`, { verdict: 'right' })).status).toBeLessThan(300);
    return (await tocsin.post(`/api/incidents/${id}/rerun`, { hint })).body.id;
  };
  const hinted = await markAndRerun(run_id, 'It is the last deploy');
  const { ended_by } = await tocsin.ended(await markAndRerun(hinted, ''));
  expect(ended_by.reason).toMatch(/right 1 of 1 time/);
});

test('closing by hand ends the run, the request and the page, and an alert that still fires comes back', async () => {
  const [pager, target] = await Promise.all([use(startTarget()), use(startTarget())]);
  const steps = [
    { name: 'sign', executor: 'human', prompt_template: 'Restart?' },
    { name: 'restart', executor: 'http', executor_config: { method: 'POST', url: target.url } },
  ];
  const env = { PAGERDUTY_URL: pager.url, PAGERDUTY_ROUTING_KEY: 'R0UT1NGKEY0123456789ABCDEF012345' };
  const { slack, tocsin, open, write } = await start({ down: { trigger: {}, steps } }, { notifications }, env);
  const events = () =>
    pager.requests.map(({ body }) => JSON.parse(body)).map((e) => `${e.event_action} ${e.dedup_key}`);
  const { id, run_id, card } = await open('shop');
  const request = await slack.waitFor('Approval needed');

  expect(card.buttons).toEqual(['Acknowledge', NOTE, CLOSE]);

  const dialog = await slack.click(card, NOTE, ANA);
  for (let delivery = 1; delivery <= 2; delivery++)
    await slack.submit(dialog, 'Rolled back <!channel>\r\nby hand', ANA);
  expect(await write(card, CLOSE, ANA, 'A false alarm')).toMatch(/^You closed it/);
  expect((await tocsin.ended(run_id)).status).toBe('cancelled');
  await until('the edits', () => request.body.includes('withdrawn') && card.body.includes('Closed: Down'));
  await until('the resolve', () => events().length === 2);
  expect(events()).toEqual([`trigger tocsin-${id}`, `resolve tocsin-${id}`]);
  expect((await tocsin.post(`/api/incidents/${id}/close`)).status).toBe(409);
  expect((await tocsin.post(`/api/incidents/${id}/notes`, { text: ' ' })).status).toBe(400);
  await tocsin.post(`/api/incidents/${id}/notes`, { text: 'For the postmortem' });

  const incident = await tocsin.get(`/api/incidents/${id}`);
  expect(incident).toMatchObject({ status: 'closed', remarks: [{ kind: 'note', by: ANA }, { kind: 'note' }] });
  const report = await tocsin.get(`/api/incidents/${id}/report`);
  expect(report).toMatch(/Note by U0ANA: Rolled back .* by hand\n[^]*Closed by U0ANA: A false alarm[^]*the postmortem/);
  const page = await (await signIn(tocsin.url))(`/incidents/${id}`);
  expect(page).toContain('For the postmortem');
  for (const text of [card.body, report, page]) {
    expect(text).toContain('unresolved');
    expect(text).not.toMatch(/no longer reported|unreported/);
  }
  expect((await slack.waitFor('Rolled back')).body).toContain('&lt;!channel&gt;');

  expect(await tocsin.send(down('shop'))).toMatchObject([{ id, decision: 'reopened' }]);
  await slack.waitFor('Firing again');
  expect(target.requests).toEqual([]);
  expect(slack.violations).toEqual([]);
});

test("a pipeline's own approvers have a say in its incidents, and in no others", async () => {
  const [alertmanager, provider] = await Promise.all([use(startAlertmanager()), use(startProvider())]);
  const sign = { name: 'sign', executor: 'human', when: 'false', executor_config: { approvers: ['${PAY_LEAD}'] } };
  const pipelines = {
    pay: { trigger: { match: { team: 'pay' } }, steps: [sign] },
    other: { trigger: { match: { team: 'other' } }, steps: [{ end: { status: 'stopped' } }] },
  };
  const config = { ...provider.config, chat: { agent: 'triage' }, alertmanager: { url: alertmanager.url } };
  const { slack, tocsin, open } = await start(pipelines, config, { PAY_LEAD: PAT });
  const [own, other] = [await open('pay'), await open('other')];
  await tocsin.ended(own.run_id);

  for (const button of ['Re-run', 'Silence', HINT, NOTE, CLOSE]) {
    expect(await slack.click(other.card, button, PAT)).toMatch(/^Nothing was changed: you are not an approver/);
  }
  expect(await slack.click(own.card, 'Re-run', PAT)).toBe('A new run is queued.');
  expect(await slack.click(own.card, 'Silence', PAT)).toBe('It is silenced in Alertmanager.');
  for (const { card } of [own, other]) await slack.mention(card, PAT, 'why?');
  expect((await slack.waitFor('*Answer*')).thread_ts).toBe(own.card.ts);
  expect((await slack.waitFor('No answer')).thread_ts).toBe(other.card.ts);
});

test("in an outage's thread, the approvers of each incident may ask, and the agent knows the steps and notes of all", async () => {
  const provider = await use(startProvider());
  const sign = { name: 'sign', executor: 'human', when: 'false', executor_config: { approvers: [PAT] } };
  const pipelines = {
    pay: { trigger: { match: { team: 'pay' } }, steps: [sign, step('ledger', 'agent', 'triage')] },
    other: { trigger: { match: { team: 'other' } }, steps: [{ end: { status: 'stopped' } }] },
  };
  const config = { ...provider.config, chat: { agent: 'triage' }, correlate: { by: ['alertname'] } };
  const { slack, tocsin, open } = await start(pipelines, config);
  const first = await open('other');
  const [{ id, run_id }] = await tocsin.send(down('pay'));
  await tocsin.ended(run_id);
  await tocsin.post(`/api/incidents/${id}/notes`, { text: 'The card processor is slow' });
  await tocsin.post(`/api/incidents/${first.id}/close`);
  await slack.waitFor('Closed: Down');

  await slack.mention(first.card, PAT, 'why?');
  const reply = await slack.waitFor('*Answer*');
  expect([reply.thread_ts, reply.body]).toEqual([first.card.ts, expect.not.stringContaining('About Down')]);
  const { prompt } = provider.requests.at(-1);
  expect(prompt).toContain('wrote a note: The card processor is slow');
  expect(prompt).toContain(`{"id":"${run_id}","incident_id":"${id}"`);
  expect(prompt).toContain(`{"run":"${run_id}","step":"ledger"`);
  expect(prompt).toMatch(/<timeline>[^]*Completed: Down[^]*<\/timeline>/);
});
