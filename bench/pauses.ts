// Alerts under as many pauses for maintenance as there may be, with a 256 MB heap. ONLY is a pattern for the rows to run.
import { clientOf } from '../test/support/client.js';
import { createSite } from '../test/support/site.js';
import { until } from '../test/support/until.js';
import { longestWait, printTable, startBuilt } from './measure.js';
import { SMALL_HEAP, times } from './small-heap.js';
import { CALLS_A_RUN, distinctBody, largestBody, siteFor, startInstantGateway } from './workload.js';

const ONLY = new RegExp(process.env.ONLY ?? '');
const STORM = 1000;
const gateway = await startInstantGateway();
const largest = largestBody('firing');

/** Each gives the matchers of the pauses to ask for. None covers the storm, and each a little of the large group. */
const PAUSES = {
  None: [],
  '200, by value': times(200, (n) => [`pod="worker-${n}"`]),
  '200, by regex': times(200, (n) => [`pod=~"(db|worker)-${n}7.?"`]),
  '200, by a regex that begins with .*': times(200, (n) => [`pod=~".*-${n}7.?"`]),
  '200, by a regex of 5,000 parts': times(200, (n) => [`pod=~"${n}${'.{990}'.repeat(5)}"`]),
};

const rows = [['Pauses', 'Taken', `CPU for ${STORM} runs (ms)`, 'For 50,000 alerts', 'Longest stall', 'Peak (MiB)']];
for (const [name, pauses] of Object.entries(PAUSES).filter(([name]) => ONLY.test(name))) {
  const site = createSite(siteFor(gateway));
  const server = await startBuilt(site, SMALL_HEAP);
  const client = clientOf(() => server.url);
  const cpuOf = async (send) => {
    const before = server.cpuMs();
    await send();
    await until('the runs to end', async () => (await client.get('/api/runs?limit=1')).items[0].finished_at);
    return server.cpuMs() - before;
  };
  try {
    let taken = 0;
    for (const matchers of pauses) if ((await client.post('/api/pause', { matchers })).status < 300) taken++;
    const storm = await cpuOf(() =>
      Promise.all([
        gateway.reached(gateway.count + STORM * CALLS_A_RUN),
        server.sendAll(times(STORM, () => distinctBody())),
      ]),
    );
    let large;
    const stall = await longestWait(
      () => server.get('/healthz'),
      async () => (large = await cpuOf(() => server.send(largest))),
    );
    rows.push([name, taken, storm, large, stall, server.peakMemory()]);
  } catch (error) {
    rows.push([name, `FAILED: ${error.message}`, '', '', '', '']);
    process.exitCode = 1;
  }
  await server.stop();
  site.remove();
}
await gateway.close();
printTable('Under pauses', rows);
