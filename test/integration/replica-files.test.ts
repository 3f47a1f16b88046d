// Built servers on one PostgreSQL, whose pipeline files differ.
import { afterAll, afterEach, beforeAll, expect, jest, test } from '@jest/globals';
import { firing, group } from '../support/alerts.js';
import { OPERATOR_TOKEN } from '../support/client.js';
import { startPostgres } from '../support/postgres.js';
import { startTarget } from '../support/target.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';

jest.setTimeout(90_000);

let postgres;
const parts = [];
const keep = (part) => (parts.push(part), part);

beforeAll(async () => void (postgres = await startPostgres({ fsync: 'off' })));
afterAll(() => postgres?.close());
afterEach(() => Promise.all(parts.splice(0).map((part) => part.close())));

const ASK = { name: 'ask', executor: 'human', prompt_template: 'Restart it?' };
const post = (version) => ({
  name: 'restart',
  executor: 'http',
  executor_config: { method: 'POST', url: `\${TARGET}/${version}/{{ labels.alertname }}` },
});
const OLD = { trigger: {}, steps: [post('old')] };
const NEW = { trigger: {}, steps: [ASK, post('new')] };

async function setUp() {
  const target = keep(await startTarget());
  const database = { url: postgres.createDatabase() };
  const replica = (fix, config = {}) =>
    startTocsin({ config: { database, ...config }, pipelines: { fix }, env: { TARGET: target.url } }).then(keep);
  return { target, replica, sent: () => target.requests.map(({ url }) => url) };
}

const fire = async (replica, name) => (await replica.send(group(name, [firing({ alertname: name })])))[0].run_id;
const disagreeing = async (replica) => (await replica.get('/api/status')).disagreeing_replicas;
const agrees = (replica) => until('the replicas to agree', async () => (await disagreeing(replica)).length === 0);
const metric = async (replica) =>
  Number(/^tocsin_replicas_disagreeing (\d+)/m.exec((await replica.request('GET', '/metrics')).body)[1]);

async function approve(replica, runId) {
  const { id } = await until('its approval', async () =>
    (await replica.all('approvals', 'status=pending')).find(({ run_id }) => run_id === runId),
  );
  await replica.post(`/api/approvals/${id}`, { decision: 'approve' });
  return replica.ended(runId);
}

/** Takes the one run slot of the only replica, so that others must begin its runs. Resolves to the release. */
async function occupy(replica, target) {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  target.answer = ({ url }) => (url.endsWith('/Busy') ? held : {});
  const runId = await fire(replica, 'Busy');
  await until('the slot to be taken', async () => {
    for (const { id } of await replica.all('approvals', 'status=pending')) {
      await replica.post(`/api/approvals/${id}`, { decision: 'approve' });
    }
    return target.requests.length > 0;
  });
  target.requests.length = 0;
  return () => (release({}), replica.ended(runId));
}
const ONE_SLOT = { runs: { max_concurrency: 1 } };
const NAMES = ['A', 'B', 'C', 'D', 'E', 'F'];

test('a replica with old files removes no approval from the others, while it is there or after it has gone', async () => {
  const { replica, sent } = await setUp();
  const current = await replica(NEW);
  expect([await disagreeing(current), await metric(current)]).toEqual([[], 0]);
  const stray = await replica(OLD);
  for (const each of [current, stray]) {
    expect(await disagreeing(each)).toEqual([
      { host: expect.any(String), started_at: expect.any(String), pipelines: ['fix'] },
    ]);
    expect(await metric(each)).toBe(1);
  }
  const signedIn = await fetch(`${current.url}/sign-in`, {
    method: 'POST',
    body: new URLSearchParams({ token: OPERATOR_TOKEN }),
    redirect: 'manual',
  });
  const headers = { cookie: signedIn.headers.get('set-cookie').split(';')[0] };
  expect((await current.request('GET', '/', { headers })).body).toContain('serve different pipeline files');
  expect((await current.request('GET', '/status', { headers })).body).toMatch(/differs from this one in\s+fix/);

  await Promise.all(NAMES.map((name) => fire(current, name)));
  await current.pendingApprovals(NAMES.length);
  expect(await stray.kill('SIGTERM')).toBe(0);
  expect([await disagreeing(current), await metric(current)]).toEqual([[], 0]);
  await fire(current, 'Later');
  await current.pendingApprovals(NAMES.length + 1);
  expect(sent()).toEqual([]);
});

test("a run that the old replica begins for another keeps that one's approval, and its shadow mode", async () => {
  const { replica, sent, target } = await setUp();
  const current = await replica(NEW, ONE_SLOT);
  const release = await occupy(current, target);
  await replica(OLD);
  expect((await approve(current, await fire(current, 'A'))).status).toBe('completed');

  current.site.writePipeline('fix', { ...OLD, mode: 'shadow' });
  await current.post('/api/reload');
  expect((await current.ended(await fire(current, 'B'))).status).toBe('stopped');
  expect(sent()).toEqual(['/new/A']);
  await release();
});

test('a replica whose files are broken starts on the set that all last served, not on a stray one', async () => {
  const { replica, sent } = await setUp();
  const current = await replica(NEW);
  const stray = await replica(OLD);
  await Promise.all([current.kill(), stray.kill()]);
  const broken = await replica('steps: [{ name: x, executor: htp }]');
  expect((await broken.get('/api/status')).pipelines.problem).toContain('htp');
  await approve(broken, await fire(broken, 'A'));
  expect(sent()).toEqual(['/new/A']);
  await agrees(broken);
});

test('a rolling deploy and a rollback take effect, and a run keeps the version that it began with', async () => {
  const { replica, sent } = await setUp();
  const [v1, v2] = ['v1', 'v2'].map((version) => ({ trigger: {}, steps: [ASK, post(version)] }));
  const replicas = await Promise.all([replica(v1), replica(v1)]);
  const roll = async (version, name) => {
    const begun = await fire(replicas[0], `Before${name}`);
    await replicas[0].pendingApprovals();
    for (const index of [0, 1]) {
      const next = await replica(version);
      expect(await metric(next)).toBe(2 - index);
      await replicas[index].kill('SIGTERM');
      replicas[index] = next;
    }
    expect(await Promise.all(replicas.map(metric))).toEqual([0, 0]);
    await approve(replicas[0], begun);
    await approve(replicas[1], await fire(replicas[1], `After${name}`));
  };
  await roll(v2, 'Deploy');
  await roll(v1, 'Rollback');
  expect(sent()).toEqual(['/v1/BeforeDeploy', '/v2/AfterDeploy', '/v2/BeforeRollback', '/v1/AfterRollback']);
});

test('what a killed replica had queued runs as mended by its successor', async () => {
  const { replica, sent } = await setUp();
  const first = await replica(OLD);
  await first.post('/api/pause');
  const runId = await fire(first, 'A');
  await first.kill();
  const second = await replica(NEW);
  await second.post('/api/resume');
  await approve(second, runId);
  expect(sent()).toEqual(['/new/A']);
});

test('a run whose version needs the new config is left to a replica that has it', async () => {
  const { replica, sent, target } = await setUp();
  const unused = { name: 'think', when: 'false', executor: 'agent', prompt_template: 'Why?' };
  const steps = [{ ...unused, executor_config: { agent: 'added' } }, post('new')];
  const agents = { added: { model: 'main/scripted' } };
  const providers = { main: { type: 'anthropic', api_key: 'stand-in-key', base_url: target.url } };
  const current = await replica({ trigger: {}, steps }, { ...ONE_SLOT, agents, providers });
  const release = await occupy(current, target);
  const old = await replica(NEW);
  const left = await fire(current, 'A');
  // The old replica takes runs in order, so by the end of this one it has looked at the first.
  await approve(old, await fire(old, 'B'));
  expect((await old.get(`/api/runs/${left}`)).status).toBe('queued');
  await release();
  expect((await current.ended(left)).status).toBe('completed');
  expect(sent()).toEqual(['/new/B', '/new/A']);
});
