import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { firing, group } from '../support/alerts.js';
import { startGateway } from '../support/gateway.js';
import { startOpenClaw } from '../support/openclaw.js';
import { runCommand, startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';

const SURE = { confidence: 0.9, summary: 'done' };
const ask = (name, more = {}) => ({
  name,
  executor: 'gateway',
  executor_config: { agent: name },
  prompt_template: `${name} now`,
  retry_delay_seconds: 0,
  ...more,
});

let gateway, openclaw, tocsin;
beforeEach(async () => ([gateway, openclaw] = await Promise.all([startGateway(), startOpenClaw()])));
afterEach(() => Promise.all([tocsin.close(), gateway.close(), openclaw.close()]));

/** Each pipeline takes the alerts of its own name. */
async function start(stepsByName, settings = {}) {
  const pipelines = Object.entries(stepsByName).map(([name, steps]) => [
    name,
    { trigger: { match: { alertname: name } }, steps },
  ]);
  tocsin = await startTocsin({
    pipelines: Object.fromEntries(pipelines),
    config: {
      server: { shutdown_grace_seconds: 0 },
      executors: { gateway: { url: gateway.url, ...settings }, openclaw: { url: openclaw.url } },
    },
  });
}
const raise = async (alertname) => (await tocsin.send(group(alertname, [firing({ alertname })])))[0].run_id;
const ending = async (id) => {
  const { status, ended_by } = await tocsin.ended(id);
  return `${status}: ${ended_by?.reason}`;
};
const timesAsked = (...agents) => agents.map((agent) => gateway.callsTo(agent).length);

test.each(['SIGKILL', 'SIGTERM'])('after %s in mid-call, only what is known to read is sent again', async (signal) => {
  const steps = {
    rollback: [ask('rollback', { on_error: 'retry' }), ask('never')],
    tolerated: [{ parallel: { on_failure: 'partial_ok', steps: [ask('tolerated', { on_error: 'continue' })] } }],
    verified: [ask('quick', { verifier: { executor: 'gateway', executor_config: { agent: 'critic' } } })],
    declared: [ask('declared', { side_effect: false })],
    listed: [ask('logs', { executor_config: { agent: '{{ labels.alertname }}' } })],
    queued: [ask('queued')],
  };
  // One slot is kept for critical alerts.
  await start(steps, { read_only_agents: ['listed', 'quick'], max_concurrency: 6 });
  gateway.answer = (call) => (call.agent === 'quick' ? SURE : call.hold());
  const runs = {};
  for (const name of Object.keys(steps)) {
    if (name === 'queued') await until('every slot to be taken', () => gateway.count === 6);
    runs[name] = await raise(name);
  }
  await until('the last to wait for a slot', async () => (await tocsin.get(`/api/runs/${runs.queued}`)).steps.length);
  // Writes are stored in order, so this one's receipt shows that the wait is journaled.
  await raise('unrouted');
  await tocsin.kill(signal);
  gateway.answer = () => SURE;
  await tocsin.start();

  const notSent = /^escalated: .*not sent again.*executors\.gateway\.read_only_agents.*side_effect: false/;
  for (const name of ['rollback', 'tolerated', 'verified']) expect(await ending(runs[name])).toMatch(notSent);
  expect(await ending(runs.verified)).toContain('the verifier of "quick"');
  for (const name of ['declared', 'listed', 'queued']) expect(await ending(runs[name])).toMatch(/^completed/);
  expect(timesAsked('rollback', 'never', 'tolerated', 'critic', 'quick', 'queued')).toEqual([1, 0, 1, 1, 1, 1]);
  expect(timesAsked('declared', 'listed')).toEqual([2, 2]);
  expect(gateway.callsTo('queued')[0].message).not.toContain('interruption');

  const { stdout } = await runCommand(['check', '--json'], { cwd: tocsin.site.dir });
  const listed = JSON.parse(stdout).pipelines.flatMap(({ may_act }) => may_act.map(({ agent }) => agent ?? '?'));
  expect(listed.sort()).toEqual(['?', 'critic', 'never', 'queued', 'rollback', 'tolerated']);
});

test('a call that waited for its slot and was then sent is not sent again', async () => {
  await start({ both: [{ parallel: { steps: [ask('first'), ask('second')] } }] }, { max_concurrency: 1 });
  gateway.answer = (call) => call.hold();
  const run = await raise('both');
  (await until('the first call', () => gateway.calls[0])).release();
  await until('the second', () => gateway.calls[1]);
  await tocsin.kill();
  await tocsin.start();
  expect(await ending(run)).toMatch(/^escalated: .*"second" was not sent again/);
  expect(gateway.count).toBe(2);

  const { stdout } = await runCommand(['check'], { cwd: tocsin.site.dir });
  expect(stdout).toMatch(/second \(gateway\): not known to only read/);
  expect(stdout).not.toContain('no side effects');
});

test('a lost socket or a rate limit repeats a call only for its author, or if the agent had done nothing', async () => {
  const names = ['warm', 'limited', 'idle', 'retried', 'dropped'];
  await start(
    Object.fromEntries(names.map((name) => [name, [ask(name, name === 'retried' ? { max_retries: 1 } : {})]])),
  );
  gateway.answer = (call) => {
    if (call.agent === 'warm' || gateway.callsTo(call.agent).length > 1) return SURE;
    if (call.agent === 'retried') return call.drop();
    if (call.agent === 'limited') call.tool('rollback', {}, 'rolled back');
    throw new Error('HTTP 429: slow down');
  };
  let unanswered = 0;
  gateway.refuse = (call) => (call.agent === 'dropped' ? (unanswered++, call.drop(), 'gone') : undefined);
  const endings = [];
  for (const name of names) endings.push((await ending(await raise(name))).split(':')[0]);
  expect(endings).toEqual(['completed', 'failed', 'completed', 'completed', 'failed']);
  expect([...timesAsked('limited', 'idle', 'retried'), unanswered]).toEqual([1, 2, 2, 1]);
});

test('OpenClaw gives the answer of a turn that it kept, and never gets the task of one that it forgot', async () => {
  const claw = (name) => [ask(name, { executor: 'openclaw', on_error: 'retry' })];
  await start({ kept: claw('kept'), forgotten: claw('forgotten') });
  openclaw.answer = (call) => call.hold();
  const runs = [await raise('kept'), await raise('forgotten')];
  await until('both turns', () => openclaw.calls.length === 2);
  await tocsin.kill();
  const [kept, forgotten] = ['kept', 'forgotten'].map((name) => openclaw.calls.find(({ agent }) => agent === name));
  for (const [key, { call }] of openclaw.runs) if (call === forgotten) openclaw.runs.delete(key);
  await tocsin.start();

  expect(await ending(runs[1])).toMatch(/^escalated: .*forgotten.*executors\.openclaw\.read_only_agents/);
  kept.release();
  expect(await ending(runs[0])).toMatch(/^completed/);
  const later = openclaw.calls.slice(2);
  expect(later).toMatchObject([{ message: expect.stringMatching(/^Do nothing/), cancelled: true }]);
  expect(later[0].sessionKey).not.toBe(forgotten.sessionKey);
});
