// What other servers answer, and what a graph plots. test/integration/prometheus-source.test.ts has a real Prometheus.
import { describe, expect, test } from '@jest/globals';
import { fingerprintOf } from '../../src/alerts/fingerprint.js';
import { queryIn } from '../../src/alerts/link-query.js';
import { Network } from '../../src/base/connections.js';
import { Masker } from '../../src/base/masker.js';
import { NotServed } from '../../src/executors/errors.js';
import { takeSlot } from '../../src/executors/sources/prometheus/changes/slots.js';
import { conditionsOf } from '../../src/executors/sources/prometheus/graph/conditions.js';
import { ownSeries } from '../../src/executors/sources/prometheus/graph/own-series.js';
import { drawGraph } from '../../src/executors/sources/prometheus/graph/svg.js';
import { createSource } from '../../src/executors/sources/prometheus/index.js';
import { startTarget } from '../support/target.js';
import { use } from '../support/use.js';

const vector = (...result) => ({ status: 'success', data: { resultType: 'vector', result } });
const healthy = vector({ metric: { job: 'api' }, value: [1, '0.01'] });

async function query(reply, { path = '', headers = {}, range = undefined } = {}) {
  const server = await use(startTarget(() => reply));
  const deps = { clock: { now: () => 3_600_000 }, masker: new Masker(), network: new Network({}) };
  const { tools } = createSource({ url: server.url + path, headers }, deps);
  const { data, text } = await tools.query({ query: 'a + b', range }, { signal: new AbortController().signal });
  return { data, text, request: server.requests[0] };
}

describe('query', () => {
  test.each([
    ['/prometheus/', '/prometheus/api/v1/query?query=a%20%2B%20b&'],
    ['/select/7/prometheus?extra_label=team=a', '/select/7/prometheus/api/v1/query?extra_label=team=a&query='],
    ['/api/v1', '/api/v1/query?query='],
  ])('keeps the prefix and the parameters of %s, and sends the tenant', async (path, start) => {
    const { request } = await query({ body: healthy }, { path, headers: { 'X-Scope-OrgID': 'shop' } });
    expect([request.url.slice(0, start.length), request.headers['x-scope-orgid']]).toEqual([start, 'shop']);
  });

  test.each([
    ["Thanos's warning", { ...healthy, warnings: ['store 10.0.0.7 is unreachable'] }, 'is unreachable'],
    ["VictoriaMetrics's flag", { ...healthy, isPartial: true }, 'partial'],
    ['no series', vector(), 'no data'],
    ['a null result', { status: 'success', data: { resultType: 'vector', result: null } }, 'no data'],
    ['NaN', vector(...healthy.data.result, { metric: {}, value: [1, 'NaN'] }), 'NaN'],
    ['infinity', vector({ metric: {}, value: [1, '-Inf'] }), 'infinite'],
  ])('gives no figure to compare after %s', async (_, body, why) => {
    const { data } = await query({ body });
    expect(data.inconclusive).toContain(why);
    expect([data.value, data.min, data.max]).toEqual([undefined, undefined, undefined]);
  });

  test.each([
    ['0.9999612', '0.999961'],
    ['0.9995', '0.9995'],
    ['99.95', '99.95'],
    ['0.9999999999999999', '1'],
    ['0.91234', '0.912'],
    ['9.9912', '9.99'],
  ])('spells %s as %s', async (value, spelled) => {
    const { data } = await query({ body: vector({ metric: {}, value: [1, value] }) });
    expect(data.summary).toBe(`a + b is ${spelled}.`);
  });

  test.each([
    ['no data after 00:55 UTC', (time) => (time <= 3300 ? '1' : null)],
    ['no data before 00:59 UTC', (time) => (time >= 3540 ? '1' : null)],
    ['no data before 00:59 UTC', (time) => (time >= 3540 ? '1' : 'NaN')],
    ['no data at 12 points', (time) => (time >= 3300 && time < 3360 ? null : '1')],
  ])('says that a series has %s', async (lack, valueAt) => {
    const times = Array.from({ length: 121 }, (_, index) => 3000 + index * 5);
    const series = (pod, at) => ({ metric: { pod }, values: times.map((t) => [t, at(t)]).filter(([, v]) => v) });
    const result = [series('a', valueAt), series('b', () => '1')];
    const body = { status: 'success', data: { resultType: 'matrix', result } };
    const { data, text } = await query({ body }, { range: '10m' });
    expect(data.summary).toContain('Data is missing for part of that time in 1 of them.');
    expect(text).toContain(`{pod=a} 1 (min 1, max 1), ${lack}\n`);
    expect(text).toContain('{pod=b} 1 (min 1, max 1)\n');
  });

  test('takes a hint about the query for no lack of data', async () => {
    const body = { ...healthy, isPartial: false, warnings: ['PromQL info: metric might not be a counter'] };
    expect((await query({ body })).data).toMatchObject({ value: 0.01, min: 0.01, max: 0.01, count: 1 });
  });

  test("reads a native histogram's sum and count", async () => {
    const { data } = await query({ body: vector({ metric: {}, histogram: [1, { count: '4', sum: '2' }] }) });
    expect(data.series.map(({ value }) => value)).toEqual([4, 2]);
  });

  test.each([
    [{ status: 401, body: 'no org id' }, 'no org id'],
    [{ status: 422, body: { status: 'error', error: 'err-mimir-max-series-per-query' } }, 'max-series'],
    [{ body: '<h1>Sign in</h1>' }, 'not from a Prometheus query API'],
    [{ body: vector({ metric: { id: 'x'.repeat(5_000_000) } }) }, 'ask for fewer series'],
  ])('says why it failed (%#)', (reply, why) => expect(query(reply)).rejects.toThrow(why));
});

test('in a storm an optional `changes` gives up its place, and a critical one goes first', async () => {
  const take = (rank, isOptional) => takeSlot({ signal: new AbortController().signal, rank, isOptional });
  const running = [await take(2, true), await take(2, true)];
  const outcomes = [];
  const note = (name, wait) =>
    wait.then(
      (release) => (outcomes.push(name), release),
      (error) => void outcomes.push(`${name} ${error instanceof NotServed ? 'skipped' : error}`),
    );
  const needed = note('needed', take(2, false));
  const waits = [1, 2, 3].map(() => note('waited', take(2, true)));
  await note('fifth', take(2, true));
  running.push(await note('critical', take(0, true)));
  const second = note('second critical', take(0, true));
  running.pop()();
  running.push(await second);
  await Promise.all(waits);
  for (const release of running) release();
  (await needed)();
  expect(outcomes).toEqual([
    'fifth skipped',
    'critical',
    'second critical',
    ...Array(3).fill('waited skipped'),
    'needed',
  ]);
});

describe('a graph', () => {
  const expr = 'rate(errors{job="a&b"}[5m]) > 1';
  const explore = (name, value) =>
    `https://grafana.test/explore?orgId=1&${name}=${encodeURIComponent(JSON.stringify(value))}`;
  test.each([
    [`/graph?g0.expr=${encodeURIComponent(expr)}&g0.tab=1`, expr],
    [`http://vm.test/vmui/#/?g0.expr=${encodeURIComponent(expr)}`, expr],
    [explore('panes', { x1: { queries: [{ expr: 'hidden', hide: true }, { expr }] } }), expr],
    [explore('left', { datasource: 'Mimir', queries: [{ expr }] }), expr],
    [explore('left', ['now-1h', 'now', 'Mimir', { expr }]), expr],
    [explore('left', { queries: [{ expr: 'sum(rate({app="cart"}[5m])) > 1' }] }), undefined],
    [explore('panes', { x1: { queries: [null, { expr: 7 }] } }), undefined],
    ['https://grafana.test/explore?left={"queries"', undefined],
    ['https://grafana.test/alerting/grafana/abc/view', undefined],
  ])('finds the query in %s', (link, query) => expect(queryIn(link)).toBe(query));

  test.each([
    ['up == 0', 'up | == 0'],
    ['(a / b > 5 / 100) and on(job) c > 1', 'a / b | > 5 / 100'],
    ['0.9 >= ready unless paused', 'ready | <= 0.9'],
    ['a > on(job) group_left b offset 1h', 'a | > b offset 1h'],
    ['rate(a{path="/x > 1"}[5m]) # > 2\n < -1e3', 'rate(a{path="/x > 1"}[5m]) | < -1e3'],
    ['(a > 1 and b > 1) or c != 2', 'a | > 1; c | != 2'],
    ['count(a > 1)', 'count(a > 1)'],
    ['a > bool 1', 'a > bool 1'],
    ['rollup(a) > 1', 'rollup(a) > 1'],
  ])('of %s plots %s', (written, plotted) => {
    const spell = ({ value, threshold: each }) => (each ? `${value} | ${each.operator} ${each.limit}` : value);
    expect(conditionsOf(written).map(spell).join('; ')).toBe(plotted);
  });

  test("has only the alert's own series, even where a label of it is redacted", () => {
    const all = ['ana', 'bo'].map((user, n) => ({ labels: { __name__: 'a', job: 'api', user }, points: [[1, n]] }));
    const labels = { alertname: 'A', cluster: 'eu', job: 'api', user: 'bo' };
    const alert = { labels: { ...labels, user: '[redacted]' }, fingerprint: fingerprintOf(labels) };
    expect(ownSeries(all, alert)).toEqual([{ labels: { job: 'api', user: '[redacted]' }, points: [[1, 1]] }]);
    expect(ownSeries(all, { labels: { ...labels, user: 'gone' } })).toEqual([]);
  });

  test.each([0, 1, -3, 1e-9, 4e15])('draws a lone sample of %d, and keeps its legend text', (value) => {
    const lines = [{ legend: 'path=</text><script>\u0000', points: [[3600, value]] }];
    const threshold = {
      text: '> 1',
      points: [
        [0, 1],
        [3600, 1],
      ],
    };
    const svg = drawGraph({
      title: 'a < b',
      threshold,
      span: { start: 0, end: 3600, step: 15 },
      began: -9,
      lines,
      note: '',
    });
    expect(svg).not.toMatch(/NaN|Infinity|<script|a < b|\0/);
    expect(svg).toMatch(/d="M700 [\d.]+h0"/);
    expect(svg).toMatch(/d="M60 [\d.]+h0L700 [\d.]+"[^>]*dasharray/);
  });
});
