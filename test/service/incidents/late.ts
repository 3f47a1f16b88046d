import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { firingAlerts } from '../../../src/store/queries/incidents.js';
import { startAlertmanager } from '../../support/alertmanager.js';
import { firing, group, resolved } from '../../support/alerts.js';
import { OPERATOR_TOKEN, SENDER_TOKEN } from '../../support/client.js';
import { a, b, decisions, incident, MINUTE, openAndFinish, pipeline, start, statuses, tocsin, told } from './rig.js';

const at = (minutes = 0) => new Date(tocsin.clock.now() + minutes * MINUTE).toISOString();
const stored = (id) => firingAlerts(tocsin.app.service.store, id);
const inDoubt = async (id) => (await stored(id)).some(({ doubted_at }) => doubted_at !== null);
const hasStatus = (id, status, stepMs) =>
  tocsin.eventually(`the incident to be ${status}`, async () => (await incident(id)).status === status, stepMs);

/** An outage of `a` that began ten minutes ago and has just ended, and the two bodies that told of it. */
async function pastOutage(more = {}) {
  const startsAt = at(-10);
  const fires = group('g', [firing(a, { startsAt })], more);
  const ends = group('g', [resolved(a, { startsAt, endsAt: at(-1) })], more);
  const { id } = await openAndFinish(fires);
  await tocsin.send(ends);
  return { id, fires, ends };
}

test('an alert that was posted with only an end resolves early, and a copy of that resolve is stale', async () => {
  await start();
  const ends = group('g', [resolved(a, { startsAt: at(), endsAt: at() })]);
  await openAndFinish(group('g', [firing(a, { startsAt: at(5) })]));
  tocsin.clock.advance(6 * MINUTE);
  expect(await decisions(ends)).toEqual(['resolved']);
  expect(await decisions(group('g', [firing(a, { startsAt: at(5) })]))).toEqual(['reopened']);
  expect(await decisions(ends)).toEqual(['ignored']);
});

describe('a body that may be late', () => {
  test('is in doubt until another comes over a minute later, after which the old resolve is stale', async () => {
    await start();
    const { id, fires, ends } = await pastOutage();
    tocsin.clock.advance(5 * MINUTE);
    expect([await decisions(fires), await inDoubt(id)]).toEqual([['reopened'], true]);
    tocsin.clock.advance(MINUTE);
    expect([await decisions(fires), await inDoubt(id)]).toEqual([['repeat'], true]);
    tocsin.clock.advance(1);
    expect([await decisions(fires), await inDoubt(id)]).toEqual([['repeat'], false]);
    expect([await decisions(fires), await inDoubt(id)]).toEqual([['repeat'], false]);
    expect(await decisions(ends)).toEqual(['ignored']);
    expect(await decisions(group('g', [resolved(a, { endsAt: at() })]))).toEqual(['resolved']);
  });

  test("is in doubt with a twin's slightly later start, and not with a start after the resolve", async () => {
    await start();
    const { id, ends } = await pastOutage();
    await tocsin.send(group('g', [firing(a, { startsAt: at(-9) })]));
    expect(await inDoubt(id)).toBe(true);
    expect(await decisions(ends)).toEqual(['resolved']);
    await tocsin.send(group('g', [firing(a, { startsAt: at() })]));
    expect(await inDoubt(id)).toBe(false);
  });

  test('with no times is in doubt only within a minute of the resolve', async () => {
    await start();
    const send = async (state) => (await tocsin.send({ ruleId: 7, ruleName: 'Down', state }))[0].id;
    const doubts = [];
    for (const minutes of [0.5, 2]) {
      await send('ok');
      tocsin.clock.advance(minutes * MINUTE);
      doubts.push(await inDoubt(await send('alerting')));
    }
    expect(doubts).toEqual([true, false]);
  });

  test.each([
    ['repeats a resolve', [resolved(a)]],
    ['fires what has resolved', [firing(a)]],
  ])('and %s hides no alert that came since', async (_, late) => {
    await start();
    const { id } = await openAndFinish(group('g', [firing(a)]));
    await tocsin.send(group('g', [resolved(a), firing(b)]));
    await tocsin.send(group('g', late));
    expect([(await incident(id)).status, (await statuses(id)).b]).toEqual(['open', 'firing']);
  });

  test('hides none either when its resolve is of an alert that no incident held', async () => {
    await start();
    const { id } = await openAndFinish(group('g', [resolved(a), firing(b)]));
    await tocsin.send(group('g', [resolved(a)]));
    expect(await statuses(id)).toEqual({ b: 'firing' });
  });

  test('is no longer doubted for a resolve that came over a day ago and belonged to no incident', async () => {
    await start();
    const ends = { startsAt: at(-10), endsAt: at(-1) };
    await tocsin.send(group('g', [resolved(a, ends), resolved(b, ends)]));
    const [{ id }] = await tocsin.send(group('1', [firing(a, ends)]));
    expect(await inDoubt(id)).toBe(true);
    const remembered = async () => (await tocsin.app.service.store.execute('select key from resolves', [])).rows.length;
    await tocsin.eventually('the resolves to be dropped', async () => (await remembered()) === 0, 600 * MINUTE);
    expect(await inDoubt((await tocsin.send(group('2', [firing(b, ends)])))[0].id)).toBe(false);
  });
});

describe('an incident whose alerts are no longer reported', () => {
  const notifications = { resolved: { channel: 'log', template: 'CLOSED {{ status }}' } };
  const pipelines = { any: pipeline({}, { notifications, escalate_after_seconds: 1800 }) };
  const critical = { ...a, severity: 'critical' };
  async function silenceOne(labels = a, more = {}) {
    const { id } = await openAndFinish(group('g', [firing(labels), firing(b)], more));
    await tocsin.send(group('g', [resolved(b)], more));
    return id;
  }

  test('says so once, neither reminds nor escalates, and sends `resolved` only when it expires', async () => {
    await start({ pipelines });
    const id = await silenceOne(critical);
    tocsin.clock.advance(120 * MINUTE);
    expect(await decisions(group('g', [resolved(b)]))).toEqual(['repeat']);
    expect(await incident(id)).toMatchObject({ status: 'open', unreported: true });
    await hasStatus(id, 'expired', 120 * MINUTE);
    const { messages } = await incident(id);
    expect(messages.map(({ kind }) => kind)).toEqual(['card', 'ending', 'unreported', 'resolved', 'resolved']);
    expect(await told(id, /CLOSED expired/)).toHaveLength(1);
  });

  test('escalates and resolves as usual once they are reported again', async () => {
    await start({ pipelines });
    const id = await silenceOne();
    tocsin.clock.advance(45 * MINUTE);
    expect(await decisions(group('g', [firing(a)]))).toEqual(['repeat']);
    expect(await incident(id)).toMatchObject({ unreported: false });
    await tocsin.eventually('the escalation', async () => (await told(id, /^Escalated/)).length === 1);
    expect(await decisions(group('g', [resolved(a)]))).toEqual(['resolved']);
  });

  test('loses its acknowledgement and its title to the next alert that fires', async () => {
    await start();
    const id = await silenceOne(critical);
    await tocsin.post(`/api/incidents/${id}/acknowledge`);
    await tocsin.send(group('g', [firing({ alertname: 'DiskFull', severity: 'warning' })]));
    expect(await incident(id)).toMatchObject({ title: 'DiskFull', acknowledged_by: null, unreported: false });
  });

  test('still reminds of another alert that does fire', async () => {
    await start();
    const { id } = await openAndFinish(group('g', [firing(a), firing(b)]));
    tocsin.clock.advance(60 * MINUTE);
    await tocsin.send(group('g', [firing(b)]));
    expect(await told(id, /still firing/i)).toHaveLength(1);
  });

  describe('with alertmanager.url', () => {
    let alertmanager;
    const startAsking = (config = {}) =>
      start({ pipelines, config: { alertmanager: { url: alertmanager.url }, ...config } });
    const listings = () => alertmanager.requests.filter(({ url }) => url.startsWith('/api/v2/alerts')).length;
    /** The answer to a question is stored before the next is asked. */
    const askedTwice = (since = listings()) => tocsin.eventually('two questions', () => listings() >= since + 2, 2000);
    const learnt = (id) =>
      tocsin.eventually('the first answer', async () =>
        (await stored(id)).every((row) => row.held_at ?? row.is_foreign),
      );
    beforeEach(async () => (alertmanager = await startAlertmanager()));
    afterEach(() => alertmanager.close());

    test('stays open while Alertmanager holds them, is down, talks nonsense or has just restarted', async () => {
      await startAsking();
      alertmanager.suppress(a);
      const id = await silenceOne(a, { externalURL: `${alertmanager.url}/` });
      for (const fault of [null, { status: 503 }, { body: { error: 'sign in' } }, { body: [{}] }]) {
        alertmanager.fault = fault;
        await askedTwice();
      }
      const restartedAt = tocsin.clock.now();
      alertmanager.restart(restartedAt);
      alertmanager.fault = null;
      await askedTwice();
      expect(await statuses(id)).toEqual({ a: 'unreported', b: 'resolved' });
      await hasStatus(id, 'resolved', 20_000);
      expect(Date.parse((await incident(id)).closed_at) - restartedAt).toBeGreaterThanOrEqual(5 * MINUTE);
      expect(await told(id, /CLOSED resolved/)).toHaveLength(1);
    });

    const auth = {
      senders: [SENDER_TOKEN, 'another-sender-token'].map((token, n) => ({ name: `cluster-${n}`, token })),
      operators: [{ name: 'oncall', token: OPERATOR_TOKEN }],
    };
    test.each([
      ['another Alertmanager', () => ({ externalURL: 'https://alerts.eu.example.com' }), {}],
      ['one of several that go by the same address', () => ({ externalURL: alertmanager.url }), { auth }],
    ])('does not take the alerts of %s as gone', async (_, more, config) => {
      await startAsking(config);
      const { id } = await openAndFinish(group('g', [firing(a), firing(b)], more()));
      await learnt(id);
      await tocsin.send(group('g', [resolved(b)], more()));
      await hasStatus(id, 'expired', 120 * MINUTE);
      expect(listings()).toBe(1);
    });

    test("never asks about Grafana's", async () => {
      await startAsking();
      await hasStatus(await silenceOne(a, { orgId: 1, externalURL: alertmanager.url }), 'expired', 120 * MINUTE);
      expect(alertmanager.requests).toEqual([]);
    });

    test('finds its own alert though a label is redacted or holds quotes', async () => {
      await startAsking({ redact: { labels: ['customer'] } });
      const odd = { ...a, customer: 'acme', path: 'C:\\"x", y' };
      alertmanager.suppress(odd);
      const id = await silenceOne(odd, { externalURL: alertmanager.url });
      await askedTwice();
      expect((await statuses(id)).a).toBe('unreported');
    });

    const silence = (matcher, from = 0, until = 60) => ({
      matchers: [{ name: 'service', isRegex: false, isEqual: true, ...matcher }],
      startsAt: at(from),
      endsAt: at(until),
    });
    const sendOwn = async (labels) =>
      (await tocsin.send(group('g', [firing(labels)], { externalURL: alertmanager.url })))[0];

    test.each([
      ['escalate_critical_after_seconds', critical, 15],
      ['escalate_after_seconds', a, 30],
    ])('%s calls nobody to a group that has ended under a silence', async (_, labels, minutes) => {
      await startAsking();
      const { id, run_id } = await sendOwn(labels);
      await tocsin.ended(run_id);
      alertmanager.listedSilences = [
        silence({ value: '(?=a)', isRegex: true }),
        silence({ value: '\\w|"', isRegex: true }, 1, 5),
      ];
      tocsin.clock.advance(minutes * MINUTE);
      await hasStatus(id, 'resolved');
      expect(await told(id, /^Escalated/)).toEqual([]);
    });

    test('the end of a pause starts no run for a group that has ended under a silence', async () => {
      await startAsking();
      await tocsin.post('/api/pause', { ends_at: at(10) });
      const { id } = await sendOwn(a);
      alertmanager.listedSilences = [silence({ value: 'b', isEqual: false })];
      tocsin.clock.advance(10 * MINUTE);
      await hasStatus(id, 'resolved');
      expect((await incident(id)).runs).toEqual([]);
    });

    test('a critical alert that Alertmanager lacks escalates if no silence explains that', async () => {
      await startAsking();
      const { id, run_id } = await sendOwn(critical);
      await tocsin.ended(run_id);
      alertmanager.listedSilences = [
        silence({ value: 'b' }),
        silence({ value: 'a' }, -60, -1),
        silence({ value: 'a' }, 60, 120),
      ];
      tocsin.clock.advance(15 * MINUTE);
      await tocsin.eventually('the escalation', async () => (await told(id, /^Escalated/)).length === 1);
      expect(await statuses(id)).toEqual({ a: 'firing' });
    });

    test('once Alertmanager has hung, further timers do not each wait for it', async () => {
      await startAsking();
      const ids = [];
      for (const labels of [critical, { ...critical, service: 'b' }]) {
        alertmanager.fire(labels);
        const [{ id, run_id }] = await tocsin.send(group(labels.service, [firing(labels)]));
        await tocsin.ended(run_id);
        await tocsin.eventually('its listing', async () => (await stored(id))[0].held_at !== null, 0);
        ids.push(id);
        tocsin.clock.advance(5 * MINUTE);
      }
      const escalates = async (id) => {
        tocsin.clock.advance(5 * MINUTE);
        await tocsin.eventually('the escalation', async () => (await told(id, /^Escalated/)).length === 1, 0);
      };
      alertmanager.fault = new Promise(() => undefined);
      await escalates(ids[0]);
      const asked = alertmanager.requests.length;
      await escalates(ids[1]);
      expect(alertmanager.requests).toHaveLength(asked);
    });

    test('settles a doubt either way', async () => {
      await startAsking();
      const { id, fires, ends } = await pastOutage({ externalURL: alertmanager.url });
      expect(await decisions(fires)).toEqual(['reopened']);
      await hasStatus(id, 'resolved', 0);
      alertmanager.fire(a);
      expect(await decisions(fires)).toEqual(['reopened']);
      await tocsin.eventually('the doubt to be lifted', async () => !(await inDoubt(id)), 0);
      expect([await decisions(ends), await statuses(id)]).toEqual([['ignored'], { a: 'firing' }]);
    });
  });
});
