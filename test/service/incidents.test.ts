import { afterEach, describe, expect, test } from '@jest/globals';
import { firing, group, payload, resolved } from '../support/alerts.js';
import { startService } from '../support/app.js';
import { until } from '../support/until.js';

const MINUTE = 60_000;
const a = { alertname: 'Down', service: 'a' };
const b = { alertname: 'Down', service: 'b' };
const pipeline = (trigger, more = {}) => ({
  trigger,
  steps: [
    {
      name: 'look',
      executor: 'gateway',
      executor_config: { agent: 'x' },
      prompt_template: '{{ labels.service }} of {{ alerts | length }}',
    },
  ],
  ...more,
});

let tocsin;
let asked;
/** While this is a list, calls wait in it. */
let held;

async function start({ pipelines = { any: pipeline({}) }, ...options } = {}) {
  [asked, held] = [[], null];
  const gateway = async ({ prompt }) => {
    asked.push(prompt);
    if (held) await new Promise((resolve) => held.push(resolve));
    return { confidence: 0.9, summary: 'fine' };
  };
  tocsin = await startService({ pipelines, executors: { gateway }, ...options });
}
function letGo() {
  const waiting = held ?? [];
  held = null;
  for (const resolve of waiting) resolve();
}
afterEach(() => (letGo(), tocsin.close()));

const decisions = async (body) => (await tocsin.send(body)).map(({ decision }) => decision);
const play = async (...names) => {
  const all = [];
  for (const name of names) all.push(...(await decisions(payload(name))));
  return all;
};
const incident = (id) => tocsin.get(`/api/incidents/${id}`);
const statuses = async (id) =>
  Object.fromEntries(
    (await incident(id)).alerts.map((alert) => [alert.labels.service ?? alert.labels.instance, alert.status]),
  );
const told = async (id, pattern) => (await incident(id)).messages.filter(({ text }) => pattern.test(text));
async function openAndFinish(body) {
  const [receipt] = await tocsin.send(body);
  await tocsin.ended(receipt.run_id);
  return receipt;
}
const runCount = (id, count) =>
  tocsin.eventually(
    `${count} ended runs`,
    async () => (await incident(id)).runs.filter((run) => run.finished_at).length === count,
  );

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
    held = [];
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

describe('resolves', () => {
  test('a partial resolve leaves it open; the last one closes it', async () => {
    await start();
    expect(await play(...[1, 2, 3].map((n) => `field/05-repeat-then-partial-resolve.${n}`))).toEqual([
      'opened',
      'repeat',
      'repeat',
    ]);
    const [{ id, status }] = await tocsin.all('incidents');
    expect(status).toBe('open');
    expect((await incident(id)).alerts.map((alert) => alert.status).sort()).toEqual(['firing', 'firing', 'resolved']);
    expect(await tocsin.all('runs')).toHaveLength(1);
    expect(
      await play(
        ...[
          '05-group-three-services',
          '06-group-fourth-joins',
          '07-group-mixed-firing-resolved',
          '08-group-all-resolved',
        ].map((name) => `alertmanager/${name}`),
      ),
    ).toEqual(['opened', 'joined', 'repeat', 'resolved']);
  });

  test('a newcomer is announced by its own name, and heads the incident once the first alert stops', async () => {
    await start();
    const [down, disk] = [
      { ...a, severity: 'critical' },
      { alertname: 'DiskFull', service: 'b', severity: 'warning' },
    ];
    const { id } = await openAndFinish(group('g', [firing(down)]));
    await tocsin.send(group('g', [firing(down), firing(disk)]));
    expect(await told(id, /^1 new alert: DiskFull/)).toHaveLength(1);
    expect((await incident(id)).title).toBe('Down');
    await tocsin.send(group('g', [resolved(down), firing(disk)]));
    expect(await incident(id)).toMatchObject({ title: 'DiskFull', summary: 'DiskFull on b', severity: 'warning' });
  });

  test('an empty list resolves only a group that says it has resolved', async () => {
    await start();
    await openAndFinish(group('g', [firing(a)]));
    expect(await decisions(group('g', [], { status: 'firing' }))).toEqual([]);
    expect(await decisions(group('g', []))).toEqual(['resolved']);
  });

  test('a truncated body resolves nothing, and a whole one then does', async () => {
    await start();
    expect(
      await play('alertmanager/10-truncated-false-resolve.1', 'alertmanager/10-truncated-false-resolve.2'),
    ).toEqual(['opened', 'repeat']);
    const whole = { ...JSON.parse(payload('alertmanager/10-truncated-false-resolve.2')), truncatedAlerts: 0 };
    expect(await decisions(whole)).toEqual(['resolved']);
  });

  test('a silenced alert is no longer reported, not resolved', async () => {
    await start();
    expect(await play(...[1, 2, 3].map((n) => `alertmanager/16-silenced-vanishes.${n}`))).toEqual([
      'opened',
      'repeat',
      'resolved',
    ]);
    const [{ id }] = await tocsin.all('incidents');
    expect(await statuses(id)).toEqual({ digest: 'unreported', mailer: 'resolved' });
  });

  test('absence counts only in the group that last listed the alert', async () => {
    await start();
    const { id } = await openAndFinish(group('one', [firing(a), firing(b)]));
    await tocsin.send(group('two', [firing(a)]));
    expect(await statuses(id)).toEqual({ a: 'firing', b: 'firing' });
    expect(await decisions(group('one', [resolved(b)]))).toEqual(['repeat']);
    expect(await statuses(id)).toEqual({ a: 'firing', b: 'resolved' });
    expect(await decisions(group('two', [firing({ ...a, service: 'c' })]))).toEqual(['resolved', 'opened']);
  });

  test('a resolve for nothing open, or of an earlier episode, is ignored', async () => {
    await start();
    expect(await play('alertmanager/03-single-resolved')).toEqual(['ignored']);
    const { id } = await openAndFinish(group('g', [firing(a), firing(b)]));
    expect(await tocsin.send(group('g', [resolved(a, { endsAt: '2026-12-31T23:00:00Z' })]))).toMatchObject([
      { id, decision: 'ignored' },
    ]);
    expect(await statuses(id)).toEqual({ a: 'firing', b: 'firing' });
  });

  test('a resolve cancels a run that only reads, queued or running', async () => {
    await start({ config: { runs: { max_concurrency: 1 } } });
    held = [];
    const receipts = [...(await tocsin.send(group('1', [firing(a)]))), ...(await tocsin.send(group('2', [firing(b)])))];
    await until('the first call', () => asked.length === 1);
    await tocsin.send(group('2', [resolved(b)]));
    await tocsin.send(group('1', [resolved(a)]));
    for (const { run_id } of receipts) {
      expect(await tocsin.ended(run_id)).toMatchObject({
        status: 'cancelled',
        ended_by: { action: 'cancel', reason: expect.stringContaining('resolved') },
      });
    }
    expect(asked).toHaveLength(1);
    expect((await incident(receipts[0].id)).messages.map(({ kind }) => kind)).toEqual(['card', 'resolved']);
  });

  test('firing soon after reopens the thread, even with the old start; later it is a new incident', async () => {
    await start();
    const [fires, ends, again] = [1, 2, 3].map((n) => payload(`alertmanager/20-expired-then-same-startsat.${n}`));
    const { id } = await openAndFinish(fires);
    await tocsin.send(ends);
    tocsin.clock.advance(14 * MINUTE);
    const [reopened] = await tocsin.send(again);
    expect(reopened).toMatchObject({ id, decision: 'reopened', run_id: expect.any(String) });
    await tocsin.ended(reopened.run_id);
    await tocsin.send(ends);
    tocsin.clock.advance(16 * MINUTE);
    const [fresh] = await tocsin.send(again);
    expect(fresh.decision).toBe('opened');
    expect(fresh.id).not.toBe(id);
  });

  test("a second receiver's late body reopens the alert's own thread", async () => {
    await start();
    const { id } = await openAndFinish(group('one', [firing(a)]));
    await tocsin.send(group('one', [resolved(a)]));
    expect(await tocsin.send(group('two', [firing(a)]))).toMatchObject([{ id, decision: 'reopened' }]);
  });

  test('flapping escalates once, across incidents, and runs start again the next day', async () => {
    await start({ config: { incidents: { max_runs_per_day: 2 } } });
    const flap = async (minutes) => {
      const [receipt] = await tocsin.send(group('g', [firing(a)]));
      if (receipt.run_id) await tocsin.ended(receipt.run_id);
      await tocsin.send(group('g', [resolved(a)]));
      tocsin.clock.advance(minutes * MINUTE);
      return receipt.run_id !== null;
    };
    expect([await flap(6), await flap(20), await flap(6), await flap(24 * 60), await flap(0)]).toEqual([
      true,
      true,
      false,
      false,
      true,
    ]);
    const messages = (await Promise.all((await tocsin.all('incidents')).map(({ id }) => incident(id)))).flatMap(
      (whole) => whole.messages,
    );
    expect(messages.filter(({ kind }) => kind === 'escalation')).toMatchObject([
      { text: expect.stringMatching(/flapping/i) },
    ]);
  });

  test('a quiet incident expires, and retention then removes it and nothing that is open', async () => {
    await start({ config: { retention_days: 1 } });
    const quiet = await openAndFinish(group('1', [firing(a)]));
    const loud = await openAndFinish(group('2', [firing(b)]));
    const passHours = async (hours) => {
      tocsin.clock.advance(hours * 60 * MINUTE);
      await tocsin.send(group('2', [firing(b)]));
    };
    await passHours(13);
    await passHours(13);
    await tocsin.eventually('expiry', async () => (await incident(quiet.id)).status === 'expired');
    expect(await told(quiet.id, /expired/i)).not.toEqual([]);
    await passHours(13);
    await passHours(13);
    await tocsin.eventually('retention', async () => (await tocsin.all('incidents')).length === 1, MINUTE);
    expect((await tocsin.all('runs')).map(({ id }) => id)).toEqual([loud.run_id]);
  });
});

describe('retention', () => {
  test('of a few seconds is kept to within a second', async () => {
    await start({ config: { retention_days: 5 / 86_400 } });
    await openAndFinish(group('g', [firing(a)]));
    await tocsin.send(group('g', [resolved(a)]));
    tocsin.clock.advance(6000);
    await until('retention', async () => (await tocsin.all('incidents')).length === 0);
  });
});

describe('the queue', () => {
  test('serves higher severities first, and says so when it is full', async () => {
    await start({ config: { runs: { max_concurrency: 1, max_queued: 4 } } });
    held = [];
    const send = async (service, severity) => (await tocsin.send(group(service, [firing({ service, severity })])))[0];
    await send('first', 'info');
    await until('the first call', () => asked.length === 1);
    const queued = [
      await send('low', 'info'),
      await send('odd', 'purple'),
      await send('rising', 'info'),
      await send('top', 'P1'),
    ];
    await tocsin.send(
      group('rising', [
        firing({ service: 'rising', severity: 'info' }),
        firing({ service: 'risen', severity: 'error' }),
      ]),
    );
    const extra = await send('extra', 'critical');
    expect(extra).toMatchObject({ decision: 'opened', run_id: null });
    expect(await told(extra.id, /queue/i)).not.toEqual([]);
    letGo();
    await Promise.all(queued.map(({ run_id }) => tocsin.ended(run_id)));
    expect(asked).toEqual(['first of 1', 'top of 1', 'risen of 2', 'odd of 1', 'low of 1']);
  });
});
