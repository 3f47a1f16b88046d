// Scores prometheus/changes on recorded incidents, through a real Prometheus. docs/prometheus.md describes the data.
import { startPrometheus } from '../test/support/prometheus.js';
import { median, printTable } from './measure.js';
import { builtSource, halfOf, readRecorded } from './recorded.js';

const { lines, truth } = readRecorded('bench:changes');
// Every case is moved so that it ends at the same moment, and a label keeps them apart.
const END = Math.floor(Date.now() / 1000) - 3600;
const cases = lines
  .map((line) => JSON.parse(line))
  .map(({ id, alert_at, now, start, step, series, calls }) => ({
    id,
    step,
    calls,
    at: alert_at + END - now,
    series: series.map(({ metric, service, values }) => ({
      name: metric.replace(/\W/g, '_'),
      labels: { case: id, service },
      points: values.map((value, index) => [start + index * step + END - now, value]).filter(([, v]) => v !== null),
    })),
  }));

/** The plain rule: a service scores as its series whose mean moved furthest, in units of its earlier spread. */
function plainRule({ series, at, step }) {
  const scores = new Map();
  for (const { labels, points } of series) {
    const side = (isAfter) => points.filter(([time]) => time > at - step === isAfter).map(([, value]) => value);
    const [before, after] = [side(false).sort((a, b) => a - b), side(true)];
    if (before.length === 0 || after.length === 0) continue;
    const quartile = (n) => {
      const place = ((before.length - 1) * n) / 4;
      return before[Math.floor(place)] * (1 - (place % 1)) + before[Math.ceil(place)] * (place % 1);
    };
    const peak = Math.max(...points.map(([, value]) => Math.abs(value)));
    const spread = Math.max(quartile(3) - quartile(1), Math.abs(quartile(2)) / 20, peak / 100);
    const shift = Math.abs(after.reduce((sum, value) => sum + value) / after.length - quartile(2)) / spread || 0;
    scores.set(labels.service, Math.max(scores.get(labels.service) ?? 0, shift));
  }
  return [...scores].map(([name, score]) => ({ name, score }));
}

/** Ties count against. */
function placeOf(culprit, suspects) {
  const found = suspects.find(({ name }) => name === culprit);
  return found ? suspects.filter(({ score }) => score >= found.score).length : Infinity;
}

const prometheus = await startPrometheus({ history: cases.flatMap(({ series }) => series) });
const results = [];
try {
  const { tools } = await builtSource('prometheus', { url: prometheus.url, headers: {} });
  for (const each of cases) {
    const [at, until] = [each.at, END].map((seconds) => new Date(seconds * 1000).toISOString());
    const ask = async (calls) => {
      const input = { selector: `{case="${each.id}"}`, by: 'service', at, until, calls };
      return (await tools.changes(input, { signal: AbortSignal.timeout(60_000), labels: {} })).data.suspects;
    };
    const began = performance.now();
    const withCalls = await ask(each.calls);
    const ms = performance.now() - began;
    const { set, service } = truth[each.id];
    const places = [plainRule(each), withCalls, await ask(undefined)].map((suspects) => placeOf(service, suspects));
    results.push({ groups: [set, halfOf(each.id), 'All'], places, ms });
  }
} finally {
  await prometheus.close();
}

const names = [0, 1, 2].flatMap((kind) => [...new Set(results.map(({ groups }) => groups[kind]))].sort());
printTable('The culprit first / in the top three', [
  ['Cases', 'Count', 'Plain rule', '`changes`', 'Without `calls`', 'Median (ms)'],
  ...names.map((name) => {
    const own = results.filter(({ groups }) => groups.includes(name));
    const share = (way, top) => (own.filter(({ places }) => places[way] <= top).length / own.length).toFixed(2);
    const shares = [0, 1, 2].map((way) => `${share(way, 1)} / ${share(way, 3)}`);
    return [name, String(own.length), ...shares, median(own.map(({ ms }) => ms))];
  }),
]);
