// Several built servers on one PostgreSQL.
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { firing, group } from '../support/alerts.js';
import { SENDER_TOKEN } from '../support/client.js';
import { startGateway } from '../support/gateway.js';
import { sqlOn, startPostgres } from '../support/postgres.js';
import { startSlack } from '../support/slack.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';

const SLOW_MS = 90_000;
const SURE = { confidence: 0.9, summary: 'fine' };

let postgres;
const parts = [];
const keep = (part) => (parts.push(part), part);

beforeAll(async () => void (postgres = await startPostgres()));
afterAll(() => postgres?.close());
afterEach(() => Promise.all(parts.splice(0).map((part) => part.close())));

const step = (name, more) => ({
  name,
  executor: 'gateway',
  executor_config: { agent: name },
  prompt_template: 'Go.',
  ...more,
});
const alert = (name) => group(name, [firing({ alertname: name })]);

/** The agent named `slow` answers when it is released. */
async function setUp(steps, readOnly = '*') {
  const gateway = keep(await startGateway({ answer: (call) => (call.agent === 'slow' ? call.hold() : SURE) }));
  const slack = keep(await startSlack());
  const database = { url: postgres.createDatabase() };
  const config = {
    database,
    slack: slack.config,
    executors: { gateway: { url: gateway.url, token: 'test-token', read_only_agents: readOnly } },
  };
  const addReplica = () => startTocsin({ config, pipelines: { triage: { trigger: {}, steps } } }).then(keep);
  const slowCall = (nth) => until('the slow agent to be called', () => gateway.callsTo('slow')[nth - 1], 30_000);
  const called = () => gateway.calls.map(({ agent }) => agent);
  return { slack, database, addReplica, slowCall, called };
}

test(
  'replicas that start together share twins, pauses and approvals',
  async () => {
    const { addReplica, called, slack } = await setUp([
      step('look'),
      { name: 'ask', executor: 'human', prompt_template: 'OK?' },
    ]);
    const replicas = await Promise.all([addReplica(), addReplica(), addReplica()]);
    const [a, b, c] = replicas;
    await a.post('/api/pause');
    const receipts = (await Promise.all([...replicas, ...replicas].map((each) => each.send(alert('Twin'))))).flat();
    expect(receipts.map(({ decision }) => decision).sort()).toEqual(['opened', ...Array(5).fill('repeat')]);
    await slack.waitFor('Twin');
    expect((await c.get('/api/status')).paused).toMatchObject({ by: 'operator:oncall' });
    expect(called()).toEqual([]);

    await b.post('/api/resume');
    const [{ id, run_id }] = await c.pendingApprovals();
    const votes = await Promise.all(replicas.map((each) => each.post(`/api/approvals/${id}`, { decision: 'approve' })));
    expect(votes.map(({ status }) => status).sort()).toEqual([200, 409, 409]);
    expect((await a.ended(run_id)).status).toBe('completed');
    expect([called(), slack.cards.length]).toEqual([['look'], 1]);
  },
  SLOW_MS,
);

test(
  "a frozen replica's run and its Slack duty move on, and it does nothing more when it wakes",
  async () => {
    const { addReplica, slowCall, called, slack } = await setUp([
      step('look'),
      step('slow'),
      step('fix', { side_effect: true }),
    ]);
    const first = await addReplica();
    const [{ run_id }] = await first.send(alert('Frozen'));
    const [stale] = await Promise.all([slowCall(1), slack.waitFor('Frozen')]);
    const second = await addReplica();
    first.signal('SIGSTOP');
    await second.send(group('unmatched', [{ labels: 'unreadable' }]));
    const fresh = await slowCall(2);
    await until('the second replica to post', () => slack.cards.length === 2);
    stale.release({ ...SURE, summary: 'stale' });
    first.signal('SIGCONT');
    await until('the first replica to let go', async () => (await first.get('/api/status')).runs.running === 0);
    fresh.release();
    const run = await second.ended(run_id);
    expect([run.status, run.steps[1].output.summary]).toEqual(['completed', 'looks fine']);
    expect(called()).toEqual(['look', 'slow', 'slow', 'fix']);
  },
  SLOW_MS,
);

test(
  'a replica that takes over does not repeat a call to an agent that may act',
  async () => {
    const { addReplica, slowCall, called } = await setUp([step('look'), step('slow'), step('next')], 'look');
    const first = await addReplica();
    const [{ run_id }] = await first.send(alert('Rollback'));
    await slowCall(1);
    const second = await addReplica();
    await first.kill();
    await until('the takeover', async () => (await second.get(`/api/runs/${run_id}`)).finished_at, 30_000);
    expect((await second.ended(run_id)).ended_by).toMatchObject({
      action: 'escalate',
      reason: expect.stringContaining('executors.gateway.read_only_agents'),
    });
    expect(called()).toEqual(['look', 'slow']);
  },
  SLOW_MS,
);

test(
  'the runs and duties of a killed replica are taken over even if its locks expire, as those of 0.1.0 do',
  async () => {
    const { database, addReplica, slowCall, slack } = await setUp([step('slow')]);
    const first = await addReplica();
    await first.send(alert('Held'));
    await Promise.all([slowCall(1), slack.waitFor('Firing: Held')]);
    await first.kill();
    await sqlOn(database.url, "update bullmq.job set locked_until_ms = 1 where state = 'active'");
    const second = await addReplica();
    await slowCall(2);
    await second.send(alert('Next'));
    expect((await slack.waitFor('Firing: Next')).thread_ts).toBeNull();
  },
  SLOW_MS,
);

test(
  'a replica that is told to stop finishes its call and hands the run over',
  async () => {
    const { addReplica, slowCall, called } = await setUp([step('slow'), step('next')]);
    const first = await addReplica();
    const [{ run_id }] = await first.send(alert('Leaving'));
    const call = await slowCall(1);
    const second = await addReplica();
    const exited = first.kill('SIGTERM');
    await until('it to be unready', async () => (await first.request('GET', '/readyz')).status === 503);
    call.release();
    expect(await exited).toBe(0);
    expect((await second.ended(run_id)).status).toBe('completed');
    expect(called()).toEqual(['slow', 'next']);
  },
  SLOW_MS,
);

test(
  'a side effect in flight outlasts a new replica, a resume, and an outage longer than its lock',
  async () => {
    const { addReplica, slowCall, called, database } = await setUp([step('slow', { side_effect: true })]);
    const first = await addReplica();
    const [{ run_id }] = await first.send(alert('Steady'));
    const call = await slowCall(1);
    const second = await addReplica();
    await second.post('/api/pause');
    await second.post('/api/resume');
    const locks = () => sqlOn(database.url, "select locked_until_ms as ends from bullmq.job where queue = 'runs'");
    await postgres.stop();
    const stopped = Date.now();
    expect((await second.post('/webhook', alert('Refused'), SENDER_TOKEN)).status).toBe(503);
    await until('the lock to be long overdue', () => Date.now() > stopped + 11_000);
    expect((await first.request('GET', '/readyz')).status).toBe(503);
    await postgres.start();
    const back = Number((await locks())[0].ends);
    const renewed = await until('a renewal', async () => (await locks()).find(({ ends }) => ends > back));
    await until(
      'the lock to be renewed for a while',
      async () => (await locks())[0]?.ends > Number(renewed.ends) + 9000,
    );
    call.release();
    expect((await second.ended(run_id)).status).toBe('completed');
    expect(called()).toEqual(['slow']);
  },
  SLOW_MS,
);
