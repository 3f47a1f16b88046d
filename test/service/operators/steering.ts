import { describe, expect, test } from '@jest/globals';
import { acknowledge, cancel, rerun, startByHand } from '../../../src/incidents/actions.js';
import { pause, resume } from '../../../src/incidents/pause.js';
import { silence } from '../../../src/incidents/alertmanager/silence.js';
import { queueRun } from '../../../src/incidents/runs/queue-run.js';
import { changeIncident, emit } from '../../../src/incidents/change-incident.js';
import { skipRun } from '../../../src/incidents/operations.js';
import { firing, group } from '../../support/alerts.js';
import { OPERATOR_TOKEN } from '../../support/client.js';
import { until } from '../../support/until.js';
import { a, ask, b, decide, fire, holdTarget, read, restart, sent, start, target, tocsin } from './rig.js';

describe('operators', () => {
  test('cancel a waiting run, even while paused', async () => {
    await start([read('look'), ask(), restart()]);
    const { run_id } = await fire(a);
    const [approval] = await tocsin.pendingApprovals();
    await tocsin.post('/api/pause');
    expect((await tocsin.post(`/api/runs/${run_id}/cancel`)).status).toBe(200);
    expect(await tocsin.ended(run_id)).toMatchObject({
      status: 'cancelled',
      ended_by: { reason: expect.stringContaining('cancelled by oncall') },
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

  test('a resume wakes a run whose claim was just being turned down for the pause', async () => {
    await start([read('one')]);
    await tocsin.post('/api/pause');
    const { store } = tocsin.app.service;
    const write = store.write.bind(store);
    let finishClaim;
    store.write = async (work) => {
      const result = await write(work);
      if (result === null && !finishClaim) await new Promise((resolve) => (finishClaim = resolve));
      return result;
    };
    const { run_id } = await fire(a);
    await until('the claim to be turned down', () => finishClaim);
    await tocsin.post('/api/resume');
    finishClaim();
    expect((await tocsin.ended(run_id)).status).toBe('completed');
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

  test('a message describes the incident as it is stored, also if its event came before an operation', async () => {
    await start([read('look')]);
    const { id, run_id } = await fire(a);
    await tocsin.ended(run_id);
    await changeIncident(tocsin.app.service, id, (change) => {
      emit(change, { kind: 'joined', alerts: [], rose: false, isAnew: false });
      skipRun(change, 'queue_full');
    });
    const { messages } = await tocsin.get(`/api/incidents/${id}`);
    expect(messages.find(({ kind }) => kind === 'joined').text).toMatch(/queue is full/);
  });

  test('a transaction that is rolled back leaves no run in the count of the queue', async () => {
    await start([read('look')], { runs: { max_queued: 2 } });
    const first = await fire(a);
    await tocsin.ended(first.run_id);
    await tocsin.post('/api/pause');
    const { service } = tocsin.app;
    const queueAndFail = async (change) => {
      await queueRun(change, service.pipelines.named('fix'), 'someone');
      throw new Error('rolled back');
    };
    for (let tries = 0; tries < 2; tries++)
      await expect(changeIncident(service, first.id, queueAndFail)).rejects.toThrow('rolled back');

    const receipts = [];
    for (const n of ['1', '2', '3']) receipts.push(...(await tocsin.send(group(n, [firing({ n })]))));
    expect(receipts.map(({ run_id }) => run_id !== null)).toEqual([true, true, false]);
  });

  test('each use case checks the person itself, whichever way they came', async () => {
    await start([ask()], { alertmanager: { url: `${target.url}/am/` }, approvals: { approvers: ['U0ONCALL'] } });
    const { service } = tocsin.app;
    const [member, approver] = ['U0OTHER', 'U0ONCALL'].map((id) => ({ id, ids: [id] }));
    const { id } = await fire(a);
    const refused = await Promise.allSettled([
      acknowledge(service, id, { ...member, isGuest: true }),
      rerun(service, id, member),
      silence(service, id, member),
      cancel(service, 'any', approver),
      startByHand(service, { pipeline: 'fix', labels: a, annotations: {} }, approver),
      pause(service, approver),
      resume(service, approver),
    ]);
    expect(refused.map(({ reason }) => reason?.kind)).toEqual(Array(7).fill('forbidden'));
    expect(await acknowledge(service, id, member)).toMatchObject({ acknowledged_by: 'U0OTHER' });
  });

  test('a silence covers the alerts that fire, and no other service', async () => {
    await start([read('look')], { alertmanager: { url: `${target.url}/am/` }, approvals: { approvers: ['U0ONCALL'] } });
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
