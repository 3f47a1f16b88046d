import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { silence } from '../../src/incidents/silence.js';
import { firing, group, resolved } from '../support/alerts.js';
import { startService } from '../support/app.js';
import { OPERATOR_TOKEN, SENDER_TOKEN } from '../support/client.js';
import { startTarget } from '../support/target.js';
import { until } from '../support/until.js';

const a = { alertname: 'Down', service: 'a' };
const b = { alertname: 'Down', service: 'b' };
const APPROVE = { decision: 'approve' };
const SECRET = 'deploy-key-0123456789';
const auth = {
  senders: [{ name: 'prometheus', token: SENDER_TOKEN }],
  operators: [
    { name: 'oncall', token: OPERATOR_TOKEN, slack_user: 'U0ONCALL' },
    { name: 'oncall-cli', token: 'same-person-token', slack_user: 'U0ONCALL' },
    { name: 'lead', token: 'lead-operator-token' },
    { name: 'intern', token: 'intern-operator-token' },
  ],
};

const ask = (config = {}, more = {}) => ({
  name: 'ask',
  executor: 'human',
  executor_config: config,
  prompt_template: 'Go?',
  ...more,
});
const restart = (name = 'restart', service = 'labels.service') => ({
  name,
  executor: 'http',
  executor_config: { method: 'POST', url: `\${TARGET}/${name}/{{ ${service} }}`, headers: { 'x-key': '${KEY}' } },
});
const read = (name) => ({ name, executor: 'http', executor_config: { url: `\${TARGET}/${name}` } });
const perService = (config) => ({
  fan_out: {
    name: 'each',
    over: "alerts | map(attribute='labels.service') | sort",
    steps: [ask(config), restart('restart', 'item')],
  },
});

let tocsin;
let target;
const sent = () => target.requests.map(({ url }) => url);
const decide = (approval, body = APPROVE, token = undefined) =>
  tocsin.post(`/api/approvals/${approval.id}`, body, token);

async function start(steps, config = {}) {
  const env = { TARGET: target.url, KEY: SECRET };
  tocsin = await startService({ pipelines: { fix: { trigger: {}, steps } }, config: { auth, ...config }, env });
}
async function fire(...labels) {
  return (
    await tocsin.send(
      group(
        'g',
        labels.map((set) => firing(set)),
      ),
    )
  )[0];
}
/** Makes the target sit on its requests until the returned function is called. */
function holdTarget() {
  let release;
  const gate = new Promise((resolve) => (release = () => resolve({})));
  target.answer = () => gate;
  return release;
}
beforeEach(async () => (target = await startTarget()));
afterEach(async () => (await target.close(), await tocsin.close()));

describe('approvals', () => {
  test('a quorum takes different approvers, and the action is sent once', async () => {
    await start([ask({ approvers: ['U0ONCALL', 'operator:lead'], min_approvals: 2 }), restart()]);
    const { run_id } = await fire(a);
    const [approval] = await tocsin.pendingApprovals();
    expect(approval.preview.config).toMatchObject({ url: '${TARGET}/restart/a', headers: { 'x-key': '${KEY}' } });
    await until('the run to wait', async () => (await tocsin.get(`/api/runs/${run_id}`)).status === 'waiting');
    expect((await tocsin.get(`/api/runs/${run_id}`)).step_statuses).toEqual({ ask: 'waiting' });

    expect((await decide(approval, APPROVE, 'intern-operator-token')).status).toBe(403);
    expect((await decide(approval)).body.status).toBe('pending');
    expect((await decide(approval)).status).toBe(409);
    expect((await decide(approval, APPROVE, 'same-person-token')).status).toBe(409);
    expect(sent()).toEqual([]);

    const twice = await Promise.all(
      [1, 2].map(() => decide(approval, { ...APPROVE, comment: 'go' }, 'lead-operator-token')),
    );
    expect(twice.map(({ status }) => status).sort()).toEqual([200, 409]);
    expect((await tocsin.ended(run_id)).status).toBe('completed');
    expect(sent()).toEqual(['/restart/a']);
    expect((await tocsin.get(`/api/approvals/${approval.id}`)).votes).toMatchObject([
      { by: 'operator:oncall' },
      { by: 'operator:lead', comment: 'go' },
    ]);
  });

  test('one rejection settles it, also from someone who had approved', async () => {
    await start([ask({ min_approvals: 2 }, { on_error: 'continue' }), restart()]);
    const { run_id } = await fire(a);
    const [approval] = await tocsin.pendingApprovals();
    await decide(approval);
    expect((await decide(approval, { decision: 'reject' })).body.status).toBe('rejected');
    expect((await tocsin.ended(run_id)).status).toBe('aborted');
    expect((await decide(approval, APPROVE, 'lead-operator-token')).status).toBe(409);
    expect(sent()).toEqual([]);
  });

  test('an approval that comes too late escalates, and so does none', async () => {
    await start([ask({}, { timeout_seconds: 60 }), restart()]);
    const runs = [await fire(a), (await tocsin.send(group('other', [firing(b)])))[0]];
    const [approval] = await tocsin.pendingApprovals(2);
    tocsin.clock.advance(60_000);
    expect(await decide(approval)).toMatchObject({ status: 409, body: { error: 'it has expired' } });
    await tocsin.eventually(
      'both to expire',
      async () => (await tocsin.all('approvals', 'status=expired')).length === 2,
    );
    for (const { run_id } of runs) expect((await tocsin.ended(run_id)).status).toBe('escalated');
    expect(sent()).toEqual([]);
  });

  test('a resolve withdraws it, and reopening does not bring it back', async () => {
    await start([ask(), restart()]);
    const { run_id } = await fire(a);
    const [approval] = await tocsin.pendingApprovals();
    await tocsin.send(group('g', [resolved(a)]));
    await fire(a);
    expect((await decide(approval)).status).toBe(409);
    expect((await tocsin.ended(run_id)).status).toBe('cancelled');
    expect(sent()).toEqual([]);
  });

  test('while_firing withdraws one branch, and holds back an action that was approved in time', async () => {
    await start([perService({ while_firing: { service: '{{ item }}' } })]);
    const c = { ...a, service: 'c' };
    const { run_id } = await fire(a, b, c);
    const approvals = (await tocsin.pendingApprovals(3)).sort((x, y) => x.step.localeCompare(y.step));
    await tocsin.post('/api/pause');
    await decide(approvals[1]);
    await tocsin.send(group('g', [resolved(a), resolved(b), firing(c)]));
    expect((await tocsin.get(`/api/approvals/${approvals[0].id}`)).status).toBe('withdrawn');
    await tocsin.post('/api/resume');
    await decide(approvals[2]);
    expect((await tocsin.ended(run_id)).status).toBe('completed');
    expect(sent()).toEqual(['/restart/c']);
  });

  test('a decision reaches a run whose other branch is still working', async () => {
    await start([{ parallel: { steps: [read('slow'), { if: { condition: 'true', then: [ask(), read('quick')] } }] } }]);
    const release = holdTarget();
    const { run_id } = await fire(a);
    await decide((await tocsin.pendingApprovals())[0]);
    await until('both reads', () => sent().length === 2);
    release();
    expect((await tocsin.ended(run_id)).status).toBe('completed');
  });

  test('a waiting run holds no slot', async () => {
    await start([ask()], { runs: { max_concurrency: 1 } });
    for (const key of ['1', '2', '3']) await tocsin.send(group(key, [firing({ service: key })]));
    expect(await tocsin.pendingApprovals(3)).toHaveLength(3);
  });
});

describe('side effects', () => {
  test('a follow-up run does not repeat one, and a person may', async () => {
    await start([restart()], { incidents: { rerun_after_seconds: 0 } });
    const { id, run_id } = await fire(a);
    await tocsin.ended(run_id);
    expect((await tocsin.ended((await fire(a, b)).run_id)).status).toBe('escalated');
    expect(sent()).toHaveLength(1);
    const again = await tocsin.ended((await tocsin.post(`/api/incidents/${id}/rerun`)).body.id);
    expect(again).toMatchObject({ status: 'completed', started_by: 'operator:oncall' });
    expect(sent()).toHaveLength(2);
  });

  test('after a resolve, a run that has acted goes on reading and stops at the next one', async () => {
    await start([restart(), read('verify'), restart('scale')]);
    const release = holdTarget();
    const { run_id } = await fire(a);
    await until('the restart', () => sent().length === 1);
    await tocsin.send(group('g', [resolved(a)]));
    release();
    expect(await tocsin.ended(run_id)).toMatchObject({
      status: 'cancelled',
      step_statuses: { restart: 'completed', verify: 'completed' },
    });
    expect(sent()).toEqual(['/restart/a', '/verify']);
  });

  test('a secret that the target echoes is stored and shown nowhere', async () => {
    await start([restart()]);
    target.answer = ({ headers }) => ({ body: { echo: headers['x-key'] } });
    const annotations = { summary: `leak ${SECRET} ${OPERATOR_TOKEN}`, [OPERATOR_TOKEN]: 'as a name' };
    const alert = firing({ ...a, [OPERATOR_TOKEN]: 'as a name' }, { annotations, values: { [`up{k=${SECRET}}`]: 1 } });
    const [{ id, run_id }] = await tocsin.send(group('g', [alert]));
    const run = await tocsin.ended(run_id);
    expect(target.requests[0].headers['x-key']).toBe(SECRET);
    expect(run.steps[0].output.body).toEqual({ echo: '[redacted]' });
    const shown = JSON.stringify([run, await tocsin.get(`/api/incidents/${id}`), tocsin.logged]);
    expect([SECRET, OPERATOR_TOKEN].filter((secret) => shown.includes(secret))).toEqual([]);
  });
});

describe('operators', () => {
  test('cancel a waiting run, even while paused', async () => {
    await start([read('look'), ask(), restart()]);
    const { run_id } = await fire(a);
    const [approval] = await tocsin.pendingApprovals();
    await tocsin.post('/api/pause');
    expect((await tocsin.post(`/api/runs/${run_id}/cancel`)).status).toBe(200);
    expect(await tocsin.ended(run_id)).toMatchObject({
      status: 'cancelled',
      ended_by: { reason: expect.stringContaining('operator:oncall') },
      step_statuses: { look: 'completed' },
    });
    expect((await decide(approval)).status).toBe(409);
    expect((await tocsin.post(`/api/runs/${run_id}/cancel`)).status).toBe(409);
  });

  test('a pause holds every step, across a restart, while alerts are still taken', async () => {
    await start([read('one'), read('two')]);
    const release = holdTarget();
    const begun = await fire(a);
    await until('the first step', () => sent().length === 1);
    await tocsin.post('/api/pause');
    release();
    await until('the run to park', async () => (await tocsin.get(`/api/runs/${begun.run_id}`)).status === 'waiting');
    await tocsin.stop();
    await tocsin.start();
    const [later] = await tocsin.send(group('other', [firing(b)]));
    expect((await tocsin.get(`/api/incidents/${later.id}`)).messages).not.toEqual([]);
    expect((await tocsin.get('/api/status')).paused.by).toBe('operator:oncall');
    expect((await tocsin.get(`/api/runs/${later.run_id}`)).status).toBe('queued');
    expect(sent()).toEqual(['/one']);
    await tocsin.post('/api/resume');
    for (const { run_id } of [begun, later]) expect((await tocsin.ended(run_id)).status).toBe('completed');
    expect(sent().sort()).toEqual(['/one', '/one', '/two', '/two']);
  });

  test('a long delay is a row, and survives a restart', async () => {
    await start([{ repeat: { steps: [read('poll')], until: 'repeat_index == 1', delay_seconds: 600 } }]);
    const { run_id } = await fire(a);
    await until('the run to park', async () => (await tocsin.get(`/api/runs/${run_id}`)).status === 'waiting');
    await tocsin.stop();
    await tocsin.start();
    expect(sent()).toHaveLength(1);
    tocsin.clock.advance(600_000);
    expect((await tocsin.ended(run_id)).status).toBe('completed');
    expect(sent()).toHaveLength(2);
  });

  test('start a pipeline by name, and page through what is stored', async () => {
    await start([restart()]);
    const ids = [];
    for (const service of ['x', 'y', 503])
      ids.unshift((await tocsin.post('/api/runs', { pipeline: 'fix', labels: { service } })).body.id);
    await Promise.all(ids.map(tocsin.ended));
    expect(sent().sort()).toEqual(['/restart/503', '/restart/x', '/restart/y']);
    const first = await tocsin.get('/api/runs?limit=2&status=completed&pipeline=fix');
    const second = await tocsin.get(`/api/runs?limit=2&cursor=${first.next}`);
    expect([...first.items, ...second.items].map(({ id }) => id)).toEqual(ids);
    expect(second.next).toBeNull();
    expect((await tocsin.get('/api/runs?pipeline=other')).items).toEqual([]);

    const ask = (path) => tocsin.request('GET', path, { token: OPERATOR_TOKEN });
    const wrong = [
      ask('/api/runs?limit=501'),
      ask('/api/runs?status=done'),
      ask('/api/runs/%00'),
      tocsin.post('/api/runs', { labels: {} }),
    ];
    const missing = [
      ask('/api/runs/none'),
      ask('/api/incidents/none'),
      tocsin.post('/api/runs', { pipeline: 'none' }),
      decide({ id: 'none' }),
    ];
    expect((await Promise.all([...wrong, ...missing])).map(({ status }) => status)).toEqual([
      400, 400, 400, 400, 404, 404, 404, 404,
    ]);
  });

  test('a label named __proto__ survives a start by name', async () => {
    await start([read('look')]);
    const { body } = await tocsin.post('/api/runs', '{"pipeline": "fix", "labels": {"__proto__": "kept"}}');
    const { labels } = await tocsin.get(`/api/incidents/${body.incident_id}`);
    expect(Object.entries(labels)).toEqual([['__proto__', 'kept']]);
    expect((await tocsin.post('/api/runs', { pipeline: 'fix', labels: { nested: {} } })).status).toBe(400);
  });

  test('a silence covers the alerts that fire, and no other service', async () => {
    await start([read('look')], { alertmanager: { url: `${target.url}/am/` } });
    const { id } = await fire(a, { ...b, service: 'b.c', zone: 'x' });
    await silence(tocsin.app.service, id, { id: 'U0ONCALL', ids: ['U0ONCALL'] });
    const { matchers, createdBy } = JSON.parse(target.requests.find(({ url }) => url === '/am/api/v2/silences').body);
    expect(createdBy).toBe('U0ONCALL');
    expect(matchers.map(({ name, value, isRegex }) => [name, value.split('|').sort(), isRegex])).toEqual([
      ['alertname', ['Down'], false],
      ['service', ['a', 'b\\.c'], true],
      ['zone', ['', 'x'], true],
    ]);
  });
});

describe('reloading', () => {
  test('a run keeps its version, and the last good set outlives a bad one and a restart', async () => {
    await start([ask(), read('old')]);
    const begun = await fire(a);
    const [approval] = await tocsin.pendingApprovals();
    const before = tocsin.app.catalog.named('fix');
    tocsin.site.writePipeline('fix', { trigger: {}, steps: [read('new')] });
    await tocsin.eventually('the change to be seen', () => tocsin.app.catalog.named('fix') !== before);

    tocsin.site.writePipeline('fix', 'steps: [{ name: x, executor: htp }]');
    expect(await tocsin.post('/api/reload')).toMatchObject({
      status: 400,
      body: { error: expect.stringMatching(/fix.yaml:1:\d+.*http/) },
    });
    await tocsin.stop();
    await tocsin.start();
    expect((await tocsin.get('/api/status')).pipelines).toMatchObject({
      count: 1,
      problem: expect.stringContaining('htp'),
    });
    await tocsin.ended((await tocsin.send(group('other', [firing(b)])))[0].run_id);
    await decide(approval);
    expect((await tocsin.ended(begun.run_id)).pipeline_sha256).toBe(before.sha256);
    expect(sent()).toEqual(['/new', '/old']);
  });
});
