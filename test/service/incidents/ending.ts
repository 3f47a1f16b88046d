import { describe, expect, test } from '@jest/globals';
import { outboxBacklog } from '../../../src/store/queries/outbox.js';
import { dropOldIncidents } from '../../../src/store/queries/retention.js';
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
  play,
  start,
  statuses,
  tocsin,
  told,
} from './rig.js';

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
      'repeat',
    ]);
    const [{ id, status }] = await tocsin.all('incidents');
    expect(status).toBe('open');
    expect(await statuses(id)).toEqual({ digest: 'unreported', mailer: 'resolved' });
  });

  test('absence counts only in the group that last listed the alert', async () => {
    await start();
    const { id } = await openAndFinish(group('one', [firing(a), firing(b)]));
    await tocsin.send(group('two', [firing(a)]));
    expect(await statuses(id)).toEqual({ a: 'firing', b: 'firing' });
    expect(await decisions(group('one', [resolved(b)]))).toEqual(['repeat']);
    expect(await statuses(id)).toEqual({ a: 'firing', b: 'resolved' });
    expect(await decisions(group('two', [firing({ ...a, service: 'c' })]))).toEqual(['repeat', 'opened']);
    expect(await statuses(id)).toEqual({ a: 'unreported', b: 'resolved' });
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
    holdCalls();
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
  test('keeps an incident with an unsent message, and goes on to those behind it', async () => {
    await start();
    const ids = [];
    for (const labels of [a, b]) {
      ids.push((await openAndFinish(group(labels.service, [firing(labels)]))).id);
      await tocsin.send(group(labels.service, [resolved(labels)]));
      tocsin.clock.advance(1000);
    }
    const { store } = tocsin.app.service;
    await tocsin.eventually('the messages', async () => (await outboxBacklog(store, {})).depth === 0);
    await store.write((tx) => tx.execute(`update outbox set status = 'pending' where incident_id = '${ids[0]}'`, []));
    await store.write((tx) => dropOldIncidents(tx, tocsin.clock.now(), 1));
    expect((await tocsin.all('incidents')).map(({ id }) => id)).toEqual([ids[0]]);
  });

  test("of a few seconds does not wait for the usual minute's round", async () => {
    await start({ config: { retention_days: 5 / 86_400 } });
    await openAndFinish(group('g', [firing(a)]));
    await tocsin.send(group('g', [resolved(a)]));
    const closedAt = tocsin.clock.now();
    tocsin.clock.advance(6000);
    await tocsin.eventually('retention', async () => (await tocsin.all('incidents')).length === 0);
    expect(tocsin.clock.now() - closedAt).toBeLessThan(MINUTE);
  });
});

describe('the queue', () => {
  test('serves higher severities first, and when it is full says so, or makes room for a critical alert', async () => {
    await start({ config: { runs: { max_concurrency: 1, max_queued: 4 } } });
    holdCalls();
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
    const extra = await send('extra', 'error');
    expect(extra).toMatchObject({ decision: 'opened', run_id: null });
    expect(await told(extra.id, /queue/i)).not.toEqual([]);
    const urgent = ['u1', 'u2', 'u3', 'u4'];
    for (const service of urgent) queued.push(await send(service, 'critical'));
    expect((await send('too-many', 'critical')).run_id).toBeNull();
    letGo();
    await Promise.all(queued.map(({ run_id }) => tocsin.ended(run_id)));
    expect(asked).toEqual([
      'first of 1',
      'top of 1',
      ...urgent.map((service) => `${service} of 1`),
      'risen of 2',
      'odd of 1',
      'low of 1',
    ]);
  });
});
