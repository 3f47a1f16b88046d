import { REFUSALS_AN_HOUR } from '../../src/incidents/audit/audit-log.js';
import { firing, group, resolved } from '../support/alerts.js';
import { startService } from '../support/app.js';
import { OPERATOR_TOKEN, SENDER_TOKEN } from '../support/client.js';
import { signIn } from '../support/console.js';
import { startTarget } from '../support/target.js';

const VIEWER_TOKEN = 'test-viewer-token';
const KEY = 'k3y-of-the-target-0123456789';
const auth = {
  senders: [{ name: 'prometheus', token: SENDER_TOKEN }],
  operators: [
    { name: 'oncall', token: OPERATOR_TOKEN },
    { name: 'manager', token: VIEWER_TOKEN, role: 'viewer' },
  ],
};
const labels = (alertname, service = 'cart') => ({ alertname, service, severity: 'warning' });

let service;
let target;

beforeEach(async () => {
  target = await startTarget();
  const restart = {
    name: 'restart',
    executor: 'http',
    executor_config: { method: 'POST', url: `${target.url}/restart`, headers: { authorization: 'Bearer ${API_KEY}' } },
  };
  const ask = { name: 'ask', executor: 'human', prompt_template: 'Go?' };
  const pipeline = (name, steps) => ({ name, trigger: { match: { alertname: name } }, steps });
  service = await startService({
    config: { auth, retention_days: 1 },
    env: { API_KEY: KEY },
    pipelines: { Asks: pipeline('Asks', [ask, restart]), Acts: pipeline('Acts', [restart]) },
  });
});

afterEach(async () => {
  await service.close();
  await target.close();
});

const open = async (...named) => (await service.send(group(named.join(), [firing(labels(...named))])))[0];
const entries = async (filter = '') => (await service.all('audit', filter)).reverse();
const told = async (filter) => (await entries(filter)).map(({ who, action, outcome }) => `${who} ${action} ${outcome}`);

test('an approved restart is told from the refusal to the result, and still is once its incident is removed', async () => {
  const { id, run_id } = await open('Asks');
  const [approval] = await service.pendingApprovals();
  const decide = (token) =>
    service.post(`/api/approvals/${approval.id}`, { decision: 'approve', comment: `use ${KEY}` }, token);
  await decide(VIEWER_TOKEN);
  await decide(OPERATOR_TOKEN);
  await service.ended(run_id);
  await decide(OPERATOR_TOKEN);
  await service.send(group('Asks', [resolved(labels('Asks'))]));
  await service.eventually(
    'retention',
    async () => (await service.get('/api/incidents')).items.length === 0,
    6 * 3_600_000,
  );

  expect(await told(`incident=${id}`)).toEqual([
    'operator:manager approve refused',
    'operator:oncall approve done',
    'tocsin side_effect begun',
    'tocsin side_effect done',
    'operator:oncall approve refused',
  ]);
  const all = await entries();
  expect(all[0].reason).toMatch(/viewer/);
  expect(all[3]).toMatchObject({
    pipeline: 'Asks',
    run_id,
    title: 'Asks',
    labels: { service: 'cart' },
    details: {
      step: 'restart',
      approved_by: ['operator:oncall'],
      automatic: false,
      config: { url: `${target.url}/restart` },
    },
  });
  expect(JSON.stringify(await service.app.service.store.execute('select * from audit', []))).not.toContain(KEY);
  const page = await (await signIn(service.app.url))('/audit?action=side_effect');
  expect(page).toContain('Side effect restart, approved by oncall');
  expect(page).toContain('Asks (since removed)');
  expect(page).not.toContain('manager');
});

test('a side effect that nobody approved says so, and so do one of unknown outcome and one that is denied', async () => {
  target.answer = () => ({ status: 500 });
  await service.ended((await open('Acts')).run_id);
  await service.ended((await open('Acts', 'mail')).run_id);
  expect(await entries()).toMatchObject([
    { outcome: 'begun', details: { automatic: true, approved_by: [] } },
    { outcome: 'unknown', reason: expect.stringContaining('500') },
    { outcome: 'denied', reason: expect.stringContaining('cooldown_seconds'), labels: { service: 'mail' } },
  ]);
});

test('an action whose entry cannot be stored is not done', async () => {
  const { id } = await open('Asks');
  await service.app.service.store.execute('alter table audit rename to elsewhere', []);
  expect((await service.post(`/api/incidents/${id}/acknowledge`)).status).toBe(503);
  await service.app.service.store.execute('alter table elsewhere rename to audit', []);
  expect((await service.get(`/api/incidents/${id}`)).acknowledged_by).toBeNull();
  expect(await told()).toEqual(['operator:oncall acknowledge unknown']);
});

test('every POST of the API is logged, and the log is read by pages and filters', async () => {
  const { paths } = (await service.request('GET', '/openapi.json')).body;
  const posts = Object.keys(paths).filter((path) => path.startsWith('/api') && paths[path].post);
  for (const path of posts) await service.post(path.replace('{id}', 'none'), undefined, VIEWER_TOKEN);
  expect(await entries('who=manager&outcome=refused')).toHaveLength(posts.length);

  await service.clock.advance(120_000);
  for (const action of ['pause', 'resume', 'reload']) await service.post(`/api/${action}`);
  const done = ['pause', 'resume', 'reload'].map((action) => `operator:oncall ${action} done`);
  expect(await told('since=1m')).toEqual(done);
  expect(await entries('until=1m')).toHaveLength(posts.length);
  const first = await service.get('/api/audit?outcome=done&limit=2');
  const second = await service.get(`/api/audit?outcome=done&limit=2&cursor=${first.next}`);
  expect([...first.items, ...second.items].map(({ action }) => action)).toEqual(['reload', 'resume', 'pause']);
  expect(second.next).toBeNull();
});

test('a flood of bad tokens is counted in a few entries, and does not crowd out a refusal of a person', async () => {
  const stranger = (path) => service.request('POST', path, { token: 'not-the-token' });
  for (let time = 0; time < 10; time++) await stranger('/webhook');
  await Promise.all(Array.from({ length: 60 }, (_, index) => stranger(`/api/${index}`)));
  await service.post('/api/pause', undefined, VIEWER_TOKEN);

  const all = await entries();
  expect(all).toHaveLength(REFUSALS_AN_HOUR.strangers + 2);
  expect(all[0]).toMatchObject({ who: null, via: 'webhook', action: 'authenticate', count: 10 });
  expect(all.reduce((sum, { count }) => sum + count, 0)).toBe(71);
  expect(all.at(-1)).toMatchObject({ who: 'operator:manager', action: 'pause' });
  expect(JSON.stringify(all)).not.toContain('not-the-token');
});
