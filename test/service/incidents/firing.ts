import { describe, expect, test } from '@jest/globals';
import { firing, group, payload, resolved } from '../../support/alerts.js';
import { until } from '../../support/until.js';
import {
  a,
  asked,
  b,
  decisions,
  holdCalls,
  incident,
  letGo,
  MINUTE,
  openAndFinish,
  pipeline,
  play,
  runCount,
  start,
  tocsin,
  told,
} from './rig.js';

describe('what arrives', () => {
  test('each alert of a group is routed on its own labels, and one that matches nothing is still posted', async () => {
    await start({
      pipelines: {
        hot: pipeline({ match: { severity: 'critical' } }),
        warm: pipeline({ match: { severity: 'warning' } }),
      },
    });
    const receipts = await tocsin.send(payload('alertmanager/06-group-fourth-joins'));
    const byPipeline = Object.fromEntries(receipts.map((receipt) => [receipt.pipeline, receipt]));
    expect(Object.keys(byPipeline).sort()).toEqual(['hot', 'null', 'warm']);
    expect(byPipeline.null).toMatchObject({ decision: 'opened', run_id: null });
    expect(await told(byPipeline.null.id, /no pipeline/i)).not.toEqual([]);
    await Promise.all([byPipeline.hot, byPipeline.warm].map(({ run_id }) => tocsin.ended(run_id)));
    expect(asked.sort()).toEqual(['cart of 2', 'checkout of 1']);
  });

  test('any label can route', async () => {
    await start({ pipelines: { any: pipeline({}), shop: pipeline({ match: { product: 'storefront' } }) } });
    expect(await tocsin.send(payload('field/07-route-on-alert-label'))).toMatchObject([{ pipeline: 'shop' }]);
  });

  test('missing labels, unknown fields, a relative link and empty matches cost nothing', async () => {
    await start();
    for (const name of [
      '01-relative-generator-url',
      '02-missing-labels',
      '03-unknown-fields',
      '15-legacy-empty-matches',
    ]) {
      const [{ run_id }] = await tocsin.send(payload(`field/${name}`));
      expect((await tocsin.ended(run_id)).status).toBe('completed');
    }
  });

  test('an unreadable alert is kept raw and reported, and the rest of its group runs', async () => {
    await start();
    const [good, odd] = await tocsin.send(group('g', [firing(a), { labels: 'oops' }]));
    expect(good).toMatchObject({ pipeline: 'any', run_id: expect.any(String) });
    expect(await incident(odd.id)).toMatchObject({
      pipeline: null,
      no_run: 'unreadable',
      alerts: [{ annotations: { raw: '{"labels":"oops"}' } }],
    });
  });

  test.each([
    ['a repeat', ['alertmanager/01-single-firing', 'alertmanager/02-single-repeat']],
    ['an HA twin', ['alertmanager/18-ha-duplicate.1', 'alertmanager/18-ha-duplicate.2']],
    [
      'a twin that disagrees on the start',
      ['alertmanager/19-ha-startsat-differs.1', 'alertmanager/19-ha-startsat-differs.2'],
    ],
    ['a twin after an outage', ['field/14-ha-duplicate.1', 'field/14-ha-duplicate.2']],
    [
      'a second receiver',
      ['alertmanager/17-same-groupkey-two-receivers.1', 'alertmanager/17-same-groupkey-two-receivers.2'],
    ],
  ])('%s starts no second run, even at the same instant', async (_, names) => {
    await start();
    const receipts = (await Promise.all([...names, ...names].map((name) => tocsin.send(payload(name))))).flat();
    expect(receipts.map(({ decision }) => decision).sort()).toEqual(['opened', 'repeat', 'repeat', 'repeat']);
    expect(new Set(receipts.map(({ id }) => id)).size).toBe(1);
    expect(await tocsin.all('runs')).toHaveLength(1);
  });

  test("another Grafana org's alert is another incident", async () => {
    await start();
    expect(await play('grafana/01-firing', 'grafana/09-other-org-same-groupkey', 'grafana/02-resolved')).toEqual([
      'opened',
      'opened',
      'resolved',
    ]);
    expect(await play('grafana/12-legacy-alerting', 'grafana/12-legacy-alerting', 'grafana/13-legacy-ok')).toEqual([
      'opened',
      'repeat',
      'resolved',
    ]);
  });

  test('bodies that name no group do not resolve each other', async () => {
    await start();
    for (const labels of [a, b]) expect(await decisions({ alerts: [{ labels }] })).toEqual(['opened']);
    for (const service of ['c', 'd']) {
      expect(await decisions({ groupKey: '', groupLabels: {}, alerts: [{ labels: { service } }] })).toEqual(['opened']);
    }
    expect(await tocsin.all('incidents', 'status=open')).toHaveLength(4);
  });

  test('an ignored alert is dropped', async () => {
    await start({ config: { ignore: ['alertname =~ "Watchdog|InfoInhibitor"'] } });
    expect(await tocsin.send(group('g', [firing({ alertname: 'Watchdog' })]))).toEqual([
      { id: null, pipeline: null, decision: 'ignored', run_id: null },
    ]);
    expect(await tocsin.all('incidents')).toEqual([]);
  });
});

describe('news', () => {
  test('one follow-up run covers all newcomers, no sooner than rerun_after_seconds', async () => {
    await start();
    const { id } = await openAndFinish(group('g', [firing({ ...a, severity: 'critical' })]));
    const alerts = [firing({ ...a, severity: 'critical' }), firing(b)];
    expect(await tocsin.send(group('g', alerts))).toMatchObject([{ id, decision: 'joined', run_id: null }]);
    expect(await decisions(group('g', [...alerts, firing({ ...b, service: 'c', severity: 'info' })]))).toEqual([
      'joined',
    ]);
    tocsin.clock.advance(5 * MINUTE - 1);
    expect(await decisions(group('g', [...alerts, firing({ ...b, service: 'c', severity: 'info' })]))).toEqual([
      'repeat',
    ]);
    expect((await incident(id)).runs).toHaveLength(1);
    await runCount(id, 2);
    // The follow-up is about what is new.
    expect(asked).toEqual(['a of 1', 'b of 3']);
  });

  test('the follow-up waits for the current run', async () => {
    await start({ config: { incidents: { rerun_after_seconds: 0 } } });
    holdCalls();
    const [{ id }] = await tocsin.send(group('g', [firing(a)]));
    await until('the first call', () => asked.length === 1);
    expect(await tocsin.send(group('g', [firing(a), firing(b)]))).toMatchObject([{ decision: 'joined', run_id: null }]);
    letGo();
    await runCount(id, 2);
  });

  test('a much later start is a new episode whose resolve was never sent', async () => {
    await start();
    await openAndFinish(group('g', [firing(a)]));
    tocsin.clock.advance(10 * MINUTE);
    expect(await decisions(group('g', [firing(a, { startsAt: '2027-01-01T00:05:00Z' })]))).toEqual(['repeat']);
    expect(await tocsin.send(group('g', [firing(a, { startsAt: '2027-01-01T00:10:01Z' })]))).toMatchObject([
      { decision: 'joined', run_id: expect.any(String) },
    ]);
  });

  test('a repeat reminds a silent thread, until someone acknowledges', async () => {
    await start();
    const { id } = await openAndFinish(group('g', [firing(a)]));
    const repeatAfter = async (minutes) => {
      tocsin.clock.advance(minutes * MINUTE);
      await tocsin.send(group('g', [firing(a)]));
      return (await told(id, /still firing/i)).length;
    };
    expect([await repeatAfter(59), await repeatAfter(1), await repeatAfter(30)]).toEqual([0, 1, 1]);
    expect((await tocsin.post(`/api/incidents/${id}/acknowledge`)).body.acknowledged_by).toBe('operator:oncall');
    expect(await repeatAfter(120)).toBe(1);
  });

  test('an unattended incident escalates again after a reopening, since its page has been resolved', async () => {
    await start({ pipelines: { any: pipeline({}, { escalate_after_seconds: 60 }) } });
    for (const times of [1, 2]) {
      const [{ id }] = await tocsin.send(group('g', [firing(a)]));
      tocsin.clock.advance(MINUTE);
      await tocsin.eventually('the escalation', async () => (await told(id, /^Escalated/)).length === times);
      expect(await decisions(group('g', [resolved(a)]))).toEqual(['resolved']);
    }
  });

  test('an unattended incident escalates once, and an acknowledged one does not', async () => {
    const notifications = { escalate: { channel: 'log', template: 'PAGE {{ labels.service }}' } };
    await start({ pipelines: { any: pipeline({}, { escalate_after_seconds: 60, notifications }) } });
    const [alone, watched] = [
      await openAndFinish(group('1', [firing(a)])),
      await openAndFinish(group('2', [firing(b)])),
    ];
    await tocsin.post(`/api/incidents/${watched.id}/acknowledge`);
    tocsin.clock.advance(MINUTE);
    await tocsin.eventually('the page', async () => (await told(alone.id, /PAGE a/)).length > 0);
    await tocsin.eventually('expiry', async () => (await incident(watched.id)).status === 'expired', 600 * MINUTE);
    expect([await told(alone.id, /PAGE/), await told(watched.id, /PAGE/)].map((list) => list.length)).toEqual([1, 0]);
  });
});
