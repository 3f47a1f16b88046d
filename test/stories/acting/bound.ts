import { describe, expect, test } from '@jest/globals';
import { startAlertmanager } from '../../support/alertmanager.js';
import { firing, group, resolved } from '../../support/alerts.js';
import { until } from '../../support/until.js';
import { ask, closing, perService, request, restart, startRig } from './rig.js';

describe('an action', () => {
  test('is withdrawn when its own alert resolves, and the alert that is left gets a run', async () => {
    const { tocsin, report, approvalsOf, approve, actions } = await startRig(
      { Down: [ask(), restart()] },
      { incidents: { rerun_after_seconds: 0.1 } },
    );
    const { run_id } = await report('Down', { fires: [{ service: 'db', severity: 'critical' }, 'cart'] });
    const [forDb] = await approvalsOf(run_id);
    expect(forDb.while_firing).toEqual({ service: 'db' });
    await report('Down', { fires: ['cart'], ended: [{ service: 'db', severity: 'critical' }] });
    expect((await approve(forDb)).status).toBe(409);
    expect((await tocsin.ended(run_id)).status).toBe('stopped');
    expect(await tocsin.pendingApprovals()).toMatchObject([{ while_firing: { service: 'cart' } }]);
    expect(actions()).toEqual([]);
  });

  test('is bound to its item, to what a lookup was about, or with while_firing: false to the incident', async () => {
    const look = request('GET', 'look', '/look/{{ labels.pod }}');
    const { tocsin, report, approvalsOf, approve, actions, hold } = await startRig({
      Items: [ask(), perService([restart('service')])],
      Owner: [look, restart('steps.look.body.owner')],
      Free: [ask({ while_firing: false }), restart()],
    });
    const items = await report('Items', { fires: ['db', 'cart'] });
    const [forAll] = await approvalsOf(items.run_id);
    await report('Items', { fires: ['cart'], ended: ['db'] });
    await approve(forAll);
    expect((await tocsin.ended(items.run_id)).step_statuses).toMatchObject({ each: 'completed', 'each/1': 'stopped' });
    expect(actions()).toEqual(['POST /restart/cart']);

    const lookup = hold('/look/a-1');
    const pods = [{ pod: 'a-1', severity: 'critical' }, { pod: 'b-1' }];
    const owner = await report('Owner', { fires: pods });
    await lookup.reached();
    await report('Owner', { fires: [pods[1]], ended: [pods[0]] });
    lookup.release({ body: { owner: 'a' } });
    expect((await tocsin.ended(owner.run_id)).step_statuses.restart).toBe('stopped');

    const lead = { service: 'db', severity: 'critical' };
    const free = await report('Free', { fires: [lead, 'cart'] });
    const [unbound] = await approvalsOf(free.run_id);
    await report('Free', { fires: ['cart'], ended: [lead] });
    await approve(unbound);
    await tocsin.ended(free.run_id);
    expect(actions()).toEqual(['POST /restart/cart', 'POST /restart/db']);
  });

  test('is sent only if Alertmanager still has its alert, or cannot say and a person approved', async () => {
    const alertmanager = closing(await startAlertmanager());
    const { tocsin, report, approvalsOf, approve, actions, labelsOf } = await startRig(
      { Asked: [ask(), restart()], Unasked: [restart()] },
      { alertmanager: { url: alertmanager.url } },
    );
    const fire = (alertname, service) => {
      alertmanager.fire(labelsOf(alertname, service));
      return report(alertname, { fires: [service], key: service, externalURL: alertmanager.url });
    };
    const approvedAfter = async (service, change) => {
      const { run_id } = await fire('Asked', service);
      const [approval] = await approvalsOf(run_id);
      change(labelsOf('Asked', service));
      await approve(approval);
      return (await tocsin.ended(run_id)).status;
    };
    expect(await approvedAfter('ended', alertmanager.end)).toBe('stopped');
    expect(await approvedAfter('silenced', alertmanager.suppress)).toBe('completed');
    expect(await approvedAfter('unknown', () => (alertmanager.fault = { status: 503 }))).toBe('completed');
    expect((await tocsin.ended((await fire('Unasked', 'alone')).run_id)).ended_by).toMatchObject({
      action: 'escalate',
      reason: expect.stringContaining('Alertmanager has not confirmed'),
    });
    expect(actions()).toEqual(['POST /restart/silenced', 'POST /restart/unknown']);
  });

  test('goes to the alert that is left when only Alertmanager knows that its own has ended', async () => {
    const alertmanager = closing(await startAlertmanager());
    const { tocsin, report, approvalsOf, approve, labelsOf } = await startRig(
      { Down: [ask(), restart()] },
      { alertmanager: { url: alertmanager.url }, incidents: { rerun_after_seconds: 0.1 } },
    );
    const fires = [{ service: 'db', severity: 'critical' }, { service: 'cart', severity: 'error' }, 'mail'];
    for (const alert of fires) alertmanager.fire(labelsOf('Down', alert));
    const { run_id } = await report('Down', { fires, externalURL: alertmanager.url });
    const [forDb] = await approvalsOf(run_id);
    for (const alert of fires.slice(0, 2)) alertmanager.end(labelsOf('Down', alert));
    await approve(forDb);
    expect((await tocsin.ended(run_id)).status).toBe('stopped');
    expect(await tocsin.pendingApprovals()).toMatchObject([{ while_firing: { service: 'mail' } }]);
  });

  test("is not sent for a late body from a sender whose clock is ahead of tocsin's", async () => {
    const { tocsin, actions, labelsOf } = await startRig({ Down: [restart()] });
    const [startsAt, endsAt] = [50, 60].map((minutes) => new Date(Date.now() + minutes * 60_000).toISOString());
    await tocsin.send(group('db', [resolved(labelsOf('Down', 'db'), { startsAt, endsAt })]));
    const [{ run_id }] = await tocsin.send(group('db', [firing(labelsOf('Down', 'db'), { startsAt })]));
    expect((await tocsin.ended(run_id)).status).toBe('escalated');
    expect(actions()).toEqual([]);
  });

  test('is not sent for a late body, unless a person approves', async () => {
    const { tocsin, pager, report, approvalsOf, approve, actions } = await startRig({
      Asked: [ask(), restart()],
      Unasked: [restart()],
    });
    const late = async (alertname) => {
      await report(alertname, { ended: ['db'] });
      return report(alertname, { fires: ['db'] });
    };
    expect((await tocsin.ended((await late('Unasked')).run_id)).status).toBe('escalated');
    await until('the page', () => pager.requests.length === 1);
    expect(actions()).toEqual([]);
    const { run_id } = await late('Asked');
    await approve((await approvalsOf(run_id))[0]);
    expect((await tocsin.ended(run_id)).status).toBe('completed');
  });
});
