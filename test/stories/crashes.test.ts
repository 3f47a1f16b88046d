import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { firing, group } from '../support/alerts.js';
import { startGateway } from '../support/gateway.js';
import { startTarget } from '../support/target.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';

const ask = (name, more = {}) => ({
  name,
  executor: 'gateway',
  executor_config: { agent: name },
  prompt_template: '<{{ labels.n }}>',
  ...more,
});
const alert = (n) => group(`g${n}`, [firing({ alertname: 'Down', n: String(n) })]);
const tagOf = (call) => /<(.*?)>/.exec(call.message)[1];

let gateway;
let tocsin;
let target;

async function start(steps, config = {}) {
  tocsin = await startTocsin({
    pipelines: { triage: { trigger: {}, steps } },
    config: { executors: { gateway: { url: gateway.url, max_concurrency: 40, read_only_agents: '*' } }, ...config },
  });
}
beforeEach(async () => ([gateway, target] = await Promise.all([startGateway(), startTarget()])));
afterEach(() => Promise.all([tocsin.close(), gateway.close(), target.close()]));

test('a kill in a burst loses no acknowledged alert, repeats no finished call and skips no gate', async () => {
  await start([
    ask('first'),
    { parallel: { name: 'checks', steps: [ask('logs'), ask('graphs')] } },
    { fan_out: { ...ask('each', { prompt_template: '<{{ labels.n }}/{{ item }}>' }), over: ['a', 'b'] } },
    ask('last'),
  ]);
  const isWeak = (n) => n % 3 === 0;
  const seen = new Set();
  let killed;
  gateway.answer = (call) => {
    const [n, item] = tagOf(call).split('/');
    seen.add(`${call.agent} ${n}`);
    if (gateway.count === 400) killed = tocsin.kill();
    return { confidence: item === 'b' && isWeak(n) ? 0.2 : 0.9, summary: 'seen' };
  };

  const acknowledged = new Map();
  let next = 0;
  const sender = async () => {
    while (!killed && next < 2000) {
      const n = next++;
      const receipts = await tocsin.send(alert(n)).catch(() => null);
      if (receipts) acknowledged.set(n, receipts[0].run_id);
      // Several hundred are in before the agents may get far.
      if (acknowledged.size === 300) await tocsin.post('/api/resume');
    }
  };
  await tocsin.post('/api/pause');
  await Promise.all(Array.from({ length: 16 }, sender));
  await until('the kill', () => killed !== undefined);
  await killed;
  await until('the sockets to close', () => gateway.openSockets() === 0);
  const [callsBefore, seenBefore] = [gateway.calls.length, new Set(seen)];
  await tocsin.start();

  for (const [n, runId] of acknowledged) {
    const run = await tocsin.ended(runId);
    expect([n, run.status, seen.has(`last ${n}`)]).toEqual([n, isWeak(n) ? 'escalated' : 'completed', !isWeak(n)]);
  }
  // A step had surely finished if the one after it was called.
  const following = { first: ['logs', 'graphs'], logs: ['each'], graphs: ['each'], each: ['last'], last: [] };
  const repeated = gateway.calls
    .slice(callsBefore)
    .filter((call) => following[call.agent].some((agent) => seenBefore.has(`${agent} ${tagOf(call).split('/')[0]}`)));
  expect(repeated.map((call) => `${call.agent} ${tagOf(call)}`)).toEqual([]);
  expect(acknowledged.size).toBeGreaterThanOrEqual(300);
  expect(gateway.calls.length).toBeGreaterThan(callsBefore);
}, 90_000);

test('after a kill only the unfinished branch is asked again, and its prompt says so', async () => {
  await start([{ parallel: { name: 'checks', steps: [ask('quick'), ask('slow')] } }, ask('last')]);
  gateway.answer = (call) => (call.agent === 'slow' ? call.hold() : { confidence: 0.4, summary: 'unsure' });
  const [{ run_id }] = await tocsin.send(alert(1));
  await until('one branch', async () => (await tocsin.get(`/api/runs/${run_id}`)).step_statuses.quick === 'completed');
  await until('the other to be asked', () => gateway.callsTo('slow').length === 1);
  await tocsin.kill();
  gateway.answer = () => ({ confidence: 1, summary: 'sure' });
  await tocsin.start();
  expect((await tocsin.ended(run_id)).ended_by).toMatchObject({
    step: 'checks',
    reason: expect.stringContaining('0.4 is below 0.75'),
  });
  expect(gateway.calls.map(({ agent }) => agent).sort()).toEqual(['quick', 'slow', 'slow']);
  expect(gateway.callsTo('slow').map(({ message }) => /interrupt/i.test(message))).toEqual([false, true]);
}, 60_000);

test('a kill during a remediation escalates, and never sends it again', async () => {
  const restart = {
    name: 'restart',
    executor: 'http',
    on_error: 'retry',
    executor_config: { method: 'POST', url: target.url },
  };
  await start([{ name: 'sign-off', executor: 'human', prompt_template: 'Restart?' }, restart]);
  target.answer = () => new Promise(() => undefined);
  const [{ run_id }] = await tocsin.send(alert(1));
  await tocsin.post(`/api/approvals/${(await tocsin.pendingApprovals())[0].id}`, { decision: 'approve' });
  await until('the request', () => target.requests.length === 1);
  await tocsin.kill();
  await tocsin.start();
  expect(await tocsin.ended(run_id)).toMatchObject({
    status: 'escalated',
    ended_by: { step: 'restart', reason: expect.stringMatching(/by hand/) },
  });
  expect(target.requests).toHaveLength(1);
}, 60_000);

test('SIGTERM stores the call in flight, takes alerts meanwhile, and starts nothing new', async () => {
  await start([ask('first'), ask('last')]);
  gateway.answer = (call) => call.hold();
  const [begun] = await tocsin.send(alert(1));
  await until('the call', () => gateway.calls.length === 1);
  const exited = tocsin.kill('SIGTERM');
  await until('it to be unready', async () => (await tocsin.request('GET', '/readyz')).status === 503);
  const [late] = await tocsin.send(alert(2));
  gateway.calls[0].release();
  expect(await exited).toBe(0);
  expect(gateway.calls).toHaveLength(1);

  gateway.answer = () => ({ confidence: 1, summary: 'sure' });
  await tocsin.start();
  for (const { run_id } of [begun, late]) expect((await tocsin.ended(run_id)).status).toBe('completed');
  expect(gateway.calls.map((call) => `${call.agent} ${tagOf(call)}`).sort()).toEqual([
    'first 1',
    'first 2',
    'last 1',
    'last 2',
  ]);
}, 60_000);

test('a call that outlasts the grace period is cancelled, and made again after the restart', async () => {
  await start([ask('first')], { server: { shutdown_grace_seconds: 0.05 } });
  gateway.answer = (call) => (gateway.calls.length === 1 ? call.hold() : { confidence: 1, summary: 'sure' });
  const [{ run_id }] = await tocsin.send(alert(1));
  await until('the call', () => gateway.calls.length === 1);
  expect(await tocsin.kill('SIGTERM')).toBe(0);
  await until('the gateway to see it', () => gateway.calls[0].cancelled);
  await tocsin.start();
  expect((await tocsin.ended(run_id)).status).toBe('completed');
}, 60_000);
