import { describe, expect, test } from '@jest/globals';
import { firing, group, resolved } from '../../support/alerts.js';
import { OPERATOR_TOKEN } from '../../support/client.js';
import { until } from '../../support/until.js';
import {
  a,
  APPROVE,
  ask,
  b,
  decide,
  fire,
  holdTarget,
  perService,
  read,
  restart,
  SECRET,
  sent,
  start,
  target,
  tocsin,
} from './rig.js';

describe('approvals', () => {
  test('a quorum takes different approvers, and the action is sent once', async () => {
    await start([ask({ approvers: ['U0ONCALL', 'operator:lead'], min_approvals: 2 }), restart()]);
    const { run_id } = await fire(a);
    const [approval] = await tocsin.pendingApprovals();
    expect(approval.previews).toMatchObject([
      { host: new URL(target.url).host, config: { headers: { 'x-key': '${KEY}' } } },
    ]);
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

  test('a withdrawn request keeps its title when another alert takes over the incident', async () => {
    const [first, second] = [
      { ...a, severity: 'critical' },
      { alertname: 'Slow', severity: 'warning' },
    ];
    await start([ask({ while_firing: { service: 'a' } }), restart()]);
    const { id, run_id } = await fire(first, second);
    await tocsin.pendingApprovals();
    await tocsin.send(group('g', [resolved(first), firing(second)]));
    await tocsin.ended(run_id);
    const { title, messages } = await tocsin.get(`/api/incidents/${id}`);
    expect(title).toBe('Slow');
    expect(messages.find(({ kind }) => kind === 'acted').text).toMatch(/Down(?! \(critical)/);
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

  /** Approves while another branch works, as another replica would: this one is not told. */
  async function approveElsewhere() {
    await start([{ parallel: { steps: [read('slow'), { if: { condition: 'true', then: [ask(), read('quick')] } }] } }]);
    tocsin.app.service.wakeUps.decisions.send = () => undefined;
    const release = holdTarget();
    const { run_id } = await fire(a);
    await decide((await tocsin.pendingApprovals())[0]);
    return { run_id, release };
  }

  test("another replica's decision reaches a working run at the next poll", async () => {
    const { release } = await approveElsewhere();
    await until('both reads', () => sent().length === 2 || void tocsin.clock.advance(250));
    release();
    expect(sent()).toEqual(['/slow', '/quick']);
  });

  test('a run that parks before it has polled a decision goes on at once', async () => {
    const { run_id, release } = await approveElsewhere();
    release();
    await until('both reads, while the clock stands still', () => sent().length === 2);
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

  test('after a resolve, a run that has acted goes on reading and escalates at the next one', async () => {
    await start([restart(), read('verify'), restart('scale')]);
    const release = holdTarget();
    const { run_id } = await fire(a);
    await until('the restart', () => sent().length === 1);
    await tocsin.send(group('g', [resolved(a)]));
    release();
    expect(await tocsin.ended(run_id)).toMatchObject({
      status: 'escalated',
      step_statuses: { restart: 'completed', verify: 'completed' },
    });
    expect(sent()).toEqual(['/restart/a', '/verify']);
  });

  test('a secret that the target echoes is stored and shown nowhere', async () => {
    await start([restart()]);
    target.answer = ({ headers }) => ({ body: { echo: headers['x-key'] } });
    const annotations = { summary: `leak ${SECRET} ${OPERATOR_TOKEN}`, [OPERATOR_TOKEN]: 'as a name' };
    const alert = firing(
      { ...a, instance: `key=${SECRET}`, [OPERATOR_TOKEN]: 'as a name' },
      { annotations, values: { [`up{k=${SECRET}}`]: 1 } },
    );
    const [{ id, run_id }] = await tocsin.send(group('g', [alert]));
    const run = await tocsin.ended(run_id);
    expect(target.requests[0].headers['x-key']).toBe(SECRET);
    expect(run.steps[0].output.body).toEqual({ echo: '[redacted]' });
    const shown = JSON.stringify([run, await tocsin.get(`/api/incidents/${id}`), tocsin.logged]);
    expect([SECRET, OPERATOR_TOKEN].filter((secret) => shown.includes(secret))).toEqual([]);
  });
});
