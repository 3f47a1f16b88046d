// The built server beside the baseline, from outside, with default settings and durable writes.
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { clientOf } from '../test/support/client.js';
import { createSite } from '../test/support/site.js';
import { until } from '../test/support/until.js';
import { median, millisecondsOf, printTable, startBuilt, startServer } from './measure.js';
import { CALLS_A_RUN, distinctBody, siteFor, startInstantGateway } from './workload.js';

const ROUNDS = Number(process.env.ROUNDS ?? 5);
const STORM = 3000;
const ALONE = 200;
const REPEATS = 10_000;

async function measure(start, check) {
  const gateway = await startInstantGateway();
  const site = createSite(siteFor(gateway));
  const server = await start(site, gateway);
  try {
    await delay(1000);
    const idle = server.memory();

    const bodies = Array.from({ length: STORM }, () => distinctBody());
    let acksMs;
    const stormMs = await millisecondsOf(async () => {
      acksMs = await millisecondsOf(() => server.sendAll(bodies));
      await gateway.reached(STORM * CALLS_A_RUN);
    });
    const peak = server.peakMemory();

    const alone = [];
    for (let run = 0; run < ALONE; run++) {
      await delay(10);
      const [body, calls] = [distinctBody(), gateway.count + CALLS_A_RUN];
      alone.push(await millisecondsOf(() => Promise.all([gateway.reached(calls), server.send(body)])));
    }
    await check(server);

    const repeats = Array(REPEATS).fill(distinctBody({ receiver: 'repeats' }));
    const repeatsMs = await millisecondsOf(() => server.sendAll(repeats));
    const perSecond = (count, ms) => (count * 1000) / ms;
    return [
      perSecond(STORM, stormMs),
      perSecond(STORM, acksMs),
      perSecond(REPEATS, repeatsMs),
      median(alone),
      server.startMs,
      idle,
      peak,
    ];
  } finally {
    await server.stop();
    await gateway.close();
    site.remove();
  }
}

const allCompleted = (server) =>
  until(
    'every run to complete',
    async () => (await clientOf(() => server.url).all('runs', 'status=completed')).length === STORM + ALONE,
  );
const startBaseline = (site, gateway) =>
  startServer(['.build/bench/baseline.js', join(site.dir, 'baseline.db'), gateway.url]);

const [ours, theirs] = [[], []];
for (let round = 0; round < ROUNDS; round++) {
  theirs.push(await measure(startBaseline, () => undefined));
  ours.push(await measure((site) => startBuilt(site), allCompleted));
}

const MEASURES = [
  [`Runs a second, storm of ${STORM}`, 'at least 0.4', (ratio) => ratio >= 0.4],
  ['Acknowledgements a second in that storm', 'at least 0.7', (ratio) => ratio >= 0.7],
  ['Repeats of one alert a second', 'at least 0.75', (ratio) => ratio >= 0.75],
  ['Webhook to last agent call, one run alone (ms)', 'at most 1.5', (ratio) => ratio <= 1.5],
  ['Start to ready (ms)', 'at most 3', (ratio) => ratio <= 3],
  ['Memory, idle (MiB)', 'at most 110 MiB', (_, value) => value <= 110],
  ['Memory, peak in the storm (MiB)', 'at most 250 MiB', (_, value) => value <= 250],
];
printTable(`Medians of ${ROUNDS}`, [
  ['Measure', 'tocsin', 'Baseline', 'Ratio', 'Target', ''],
  ...MEASURES.map(([name, target, isMet], index) => {
    const [value, limit] = [ours, theirs].map((rounds) => median(rounds.map((round) => round[index])));
    return [name, value, limit, value / limit, target, isMet(value / limit, value) ? 'met' : 'MISSED'];
  }),
]);
