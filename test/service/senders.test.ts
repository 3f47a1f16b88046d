import { createHmac } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { request } from 'node:http';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { summaryOf } from '../../src/alerts/alert.js';
import { BadBody, bodyOf, readBody, readJson } from '../../src/alerts/body.js';
import { fingerprintOf } from '../../src/alerts/fingerprint.js';
import { severityRank } from '../../src/alerts/severity.js';
import { LIMITS } from '../../src/base/limits.js';
import { VirtualClock } from '../../src/base/virtual-clock.js';
import { firing, group, payload } from '../support/alerts.js';
import { startService } from '../support/app.js';
import { OPERATOR_TOKEN, SENDER_TOKEN } from '../support/client.js';

const NOW = Date.UTC(2027, 0, 2);
const read = (name) => bodyOf(readJson(payload(name)), NOW);
const namesIn = (dir) => readdirSync(`test/payloads/${dir}`).map((file) => `${dir}/${file.replace(/\.json$/, '')}`);

describe('bodies', () => {
  const unified = ['alertmanager', 'grafana', 'field'].flatMap(namesIn).filter((name) => !/legacy|custom/.test(name));

  test.each(unified)('%s keeps every alert, with its own status', (name) => {
    const sent = JSON.parse(payload(name));
    const body = read(name);
    expect(body.source).toBe(sent.version === '1' ? 'grafana' : 'alertmanager');
    expect(body.truncated).toBe(sent.truncatedAlerts > 0);
    expect(body.alerts).toMatchObject(
      sent.alerts.map(({ status, labels, annotations, fingerprint }) => ({
        firing: status === 'firing',
        endsAt: status === 'firing' ? null : expect.any(Number),
        unreadable: false,
        alert: { labels, annotations, fingerprint },
      })),
    );
  });

  test("our fingerprints are Alertmanager's", () => {
    const alerts = namesIn('alertmanager').flatMap((name) => JSON.parse(payload(name)).alerts);
    expect(alerts.map(({ labels }) => fingerprintOf(labels))).toEqual(alerts.map(({ fingerprint }) => fingerprint));
  });

  test('times are instants, and links are absolute', () => {
    expect(read('alertmanager/15-no-alertname-offset-time').alerts[0].alert.starts_at).toBe('2026-03-01T04:30:00.123Z');
    expect(Object.keys(read('field/01-relative-generator-url').alerts[0].alert.links)).toEqual(['silence']);
    const [{ alert }] = read('grafana/01-firing').alerts;
    expect(alert.values).toEqual({ B: 2.31, C: 1 });
    expect(Object.keys(alert.links)).toEqual(['source', 'dashboard', 'panel', 'silence', 'image']);
    expect(read('grafana/07-nan-values-null').alerts[0].alert.values).toEqual({});
  });

  test('an alert with no name and no text still has a summary', () => {
    expect(summaryOf(read('alertmanager/15-no-alertname-offset-time').alerts[0].alert)).toBe(
      'service=ledger, team=api',
    );
  });

  test('legacy Grafana gives one alert a rule, also with no matches', () => {
    const [alerting, ok, empty] = [
      'grafana/12-legacy-alerting',
      'grafana/13-legacy-ok',
      'field/15-legacy-empty-matches',
    ].map((name) => read(name).alerts[0]);
    expect(alerting.alert.labels).toEqual({ alertname: 'Cart latency', service: 'cart', severity: 'critical' });
    expect(alerting.alert.values).toEqual({ 'cart p95': 2.31, 'overall p95': 1.9 });
    expect([alerting.firing, ok.firing, empty.firing]).toEqual([true, false, true]);
    expect(ok.alert.fingerprint).toBe(alerting.alert.fingerprint);
  });

  test('numbers as text, and a padded state, mean the same', () => {
    const legacy = (more) => bodyOf({ ruleName: 'Slow', state: 'alerting', ...more }, 0).alerts[0];
    expect(legacy({ ruleId: '7' }).alert.fingerprint).toBe(legacy({ ruleId: 7 }).alert.fingerprint);
    expect(legacy({ ruleId: '0' }).alert.fingerprint).not.toBe(
      legacy({ ruleId: '0', ruleName: 'B' }).alert.fingerprint,
    );
    expect(legacy({ state: ' OK ' }).firing).toBe(false);
    const listed = { labels: {}, status: 'resolved ', values: { A: '2.31', B: 'n/a', C: '' } };
    const [{ firing, alert }] = bodyOf({ alerts: [listed] }, 0).alerts;
    expect([firing, alert.values]).toEqual([false, { A: 2.31 }]);
  });

  test.each([
    [0, ['critical', 'CRIT', 'P1', 'page', 'Sev-1']],
    [1, ['error', 'High']],
    [2, ['warn', 'Warning', 'purple', 'constructor', '', undefined]],
    [3, ['info', 'none']],
  ])('rank %i', (rank, names) => expect(names.map(severityRank)).toEqual(names.map(() => rank)));

  test('whatever stands in the list, each entry comes out as one storable alert', () => {
    const odd = fc.jsonValue({ maxDepth: 3 });
    const fields = ['labels', 'annotations', 'status', 'startsAt', 'endsAt', 'fingerprint', 'values', 'generatorURL'];
    const entry = fc.oneof(odd, fc.record(Object.fromEntries(fields.map((name) => [name, odd])), { requiredKeys: [] }));
    fc.assert(
      fc.property(fc.array(entry), (alerts) => {
        const body = bodyOf(JSON.parse(JSON.stringify({ alerts })), NOW);
        expect(body.alerts).toHaveLength(alerts.length);
        for (const { alert } of body.alerts) {
          expect(summaryOf(alert).trim()).not.toBe('');
          expect(Date.parse(alert.starts_at)).toBeGreaterThan(0);
          expect(Object.values({ ...alert.labels, ...alert.annotations }).every((v) => typeof v === 'string')).toBe(
            true,
          );
        }
      }),
      { seed: 7, numRuns: 200 },
    );
  });

  test('a body so dense that it would fill the heap is refused unparsed', async () => {
    const dense = Buffer.from(`{"alerts": [], "other": [${'{},'.repeat(LIMITS.jsonValues / 2)}{}]}`);
    await expect(readBody(dense, NOW)).rejects.toThrow(/more than 1500000 values/);
  });

  test('any bytes are read or refused, never thrown on', async () => {
    await fc.assert(
      fc.asyncProperty(fc.oneof(fc.json(), fc.string()), async (text) => {
        let outcome;
        try {
          outcome = (await readBody(Buffer.from(text), NOW)).alerts;
        } catch (error) {
          outcome = error;
        }
        expect(Array.isArray(outcome) || outcome instanceof BadBody).toBe(true);
      }),
      { seed: 7, numRuns: 200 },
    );
  });
});

describe('the webhook', () => {
  const SIGNED_AT = 1789374640;
  const body = payload('grafana/01-firing');
  let tocsin;
  const post = (options) => tocsin.request('POST', '/webhook', { body, ...options });
  const senderOf = async (response) => (await tocsin.get(`/api/incidents/${response.body.incidents[0].id}`)).sender;

  beforeAll(async () => {
    const senders = [
      { name: 'prometheus', token: SENDER_TOKEN },
      { name: 'signed', hmac_secret: 'example-secret' },
      { name: 'stamped', hmac_secret: 'other-secret', signature_header: 'X-Sig', timestamp_header: 'X-At' },
    ];
    const auth = { senders, operators: [{ name: 'oncall', token: OPERATOR_TOKEN }] };
    const config = { auth, server: { max_body_bytes: 500_000 } };
    tocsin = await startService({ config, clock: new VirtualClock(SIGNED_AT * 1000) });
  });
  afterAll(() => tocsin.close());

  test('nothing is open, and neither token does the job of the other', async () => {
    const refused = [
      post({}),
      post({ token: 'wrong' }),
      post({ token: OPERATOR_TOKEN }),
      ...['/api/runs', '/api/incidents', '/api/approvals', '/api/runs/x', '/api/nothing'].flatMap((path) => [
        tocsin.request('GET', path),
        tocsin.request('GET', path, { token: SENDER_TOKEN }),
      ]),
      tocsin.post('/api/pause', undefined, SENDER_TOKEN),
    ];
    for (const response of await Promise.all(refused)) {
      expect(response).toMatchObject({ status: 401, body: { error: expect.stringContaining('token') } });
    }
    expect((await tocsin.get('/api/incidents')).items).toEqual([]);
  });

  test('a stranger is refused before the body is read', async () => {
    const headers = { 'content-length': 400_000 };
    const status = await new Promise((resolve) => {
      const sending = request(`${tocsin.app.url}/webhook`, { method: 'POST', headers }, ({ statusCode }) => {
        sending.destroy();
        resolve(statusCode);
      });
      sending.write('{');
    });
    expect(status).toBe(401);
  });

  test('basic authentication takes the token as its password, and PUT works', async () => {
    const headers = { authorization: `Basic ${btoa(`anyone:${SENDER_TOKEN}`)}` };
    const response = await tocsin.request('PUT', '/webhook', { body, headers });
    expect(response.status).toBe(202);
    expect(await senderOf(response)).toBe('prometheus');
  });

  test("Grafana's signature covers the exact bytes", async () => {
    const headers = {
      'x-grafana-alerting-signature': 'aff13bb0d1e0b4069344813eab3398f2e01b1024b9466d7d4a36366f5972a78f',
    };
    expect(await senderOf(await post({ headers }))).toBe('signed');
    expect((await post({ headers, body: `${body} ` })).status).toBe(401);
  });

  test('a signed timestamp must be fresh', async () => {
    const signed = (at) => {
      const signature = createHmac('sha256', 'other-secret').update(`${at}:`).update(body).digest('hex');
      return { 'x-at': String(at), 'x-sig': signature };
    };
    expect(await senderOf(await post({ headers: signed(SIGNED_AT) }))).toBe('stamped');
    expect((await post({ headers: signed(SIGNED_AT - 301) })).body.error).toMatch(/timestamp/);
    expect((await post({ headers: { ...signed(SIGNED_AT), 'x-at': String(SIGNED_AT + 1) } })).status).toBe(401);
  });

  test.each([
    ['', 400, /empty/],
    ['{"alerts": [', 400, /JSON/],
    ['[]', 400, /not a JSON object/],
    ['{"alerts": 3}', 400, /not a list/],
    [payload('grafana/11-custom-payload').toString(), 400, /unknown shape.*headline.*custom payload/],
    [`{"alerts": ${'['.repeat(1000)}`, 400, /nested more than 64/],
    [`{"alerts": [${'0,'.repeat(LIMITS.alertsPerBody)}0]}`, 400, /the limit is 50000/],
    [' '.repeat(500_001), 413, /limit of 500000 bytes/],
  ])('bad body %# is refused with its cause', async (text, status, cause) => {
    expect(await post({ token: SENDER_TOKEN, body: text })).toMatchObject({
      status,
      body: { error: expect.stringMatching(cause) },
    });
  });

  test('a GET, as after a redirect, is not taken for a delivery', async () => {
    expect((await tocsin.request('GET', '/webhook', { token: SENDER_TOKEN })).status).toBe(405);
  });

  test('a body of 300 alerts, and one with a byte order mark, are taken whole', async () => {
    const [{ id }] = await tocsin.send(Buffer.concat([Buffer.from('\uFEFF'), payload('field/11-body-over-100kb')]));
    expect((await tocsin.get(`/api/incidents/${id}`)).alerts).toHaveLength(300);
  });

  test('any label survives', async () => {
    const labels = JSON.parse('{"__proto__": "a", "constructor": "b", "alertname": "nul\\u0000\\ud800 延迟 🔥"}');
    const [{ id }] = await tocsin.send(group('odd\u0000', [firing(labels, { fingerprint: 'x\u0000' })]));
    const { alerts, title } = await tocsin.get(`/api/incidents/${id}`);
    expect(Object.entries(alerts[0].labels)).toEqual(Object.entries(labels));
    expect(title).toBe(labels.alertname);
  });
});
