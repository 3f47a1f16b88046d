// What `correlate` costs in a storm that is all one outage, on the built server: CPU time for each incident, from firing to resolved,
// and for a read of it meanwhile. The arguments are the sizes. DATABASE=postgres starts a PostgreSQL for it.
import { firing, group, resolved } from '../test/support/alerts.js';
import { startPostgres } from '../test/support/postgres.js';
import { createSite } from '../test/support/site.js';
import { startSlack } from '../test/support/slack.js';
import { startTarget } from '../test/support/target.js';
import { until } from '../test/support/until.js';
import { cpuMeter, printTable, signIn, startBuilt } from './measure.js';

const SIZES = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [300, 1000, 3000, 10_000];
const READS = 50;
const PATIENCE_MS = 900_000;
const bodies = (size, make) =>
  Array.from({ length: size }, (_, n) =>
    JSON.stringify(group(`g${n}`, [make({ alertname: 'Down', cluster: 'eu', host: `h${n}` })])),
  );

const postgres = process.env.DATABASE === 'postgres' ? await startPostgres() : null;

async function measure(size, correlate) {
  const url = postgres?.createDatabase();
  const [slack, pager] = [await startSlack(), await startTarget()];
  const page = { channel: 'webhook', config: { url: pager.url } };
  const site = createSite({
    pipelines: {
      wake: {
        trigger: {},
        steps: [{ end: { name: 'wake', status: 'escalated', reason: '{{ related | length }} others' } }],
      },
    },
    config: {
      ...(url && { database: { url } }),
      correlate,
      slack: { ...slack.config, mention: ['S0ONCALL'] },
      notifications: { escalate: page, resolved: page },
    },
  });
  const server = await startBuilt(site);
  const cpuOf = async (times, work) => {
    const cpuMs = await cpuMeter(server, url);
    await work();
    return (await cpuMs()) / times;
  };
  const cpuOfRead = (path, headers) =>
    cpuOf(READS, async () => {
      for (let read = 0; read < READS; read++) await server.get(path, headers);
    });
  const send = (make, requests) =>
    cpuOf(size, async () => {
      await server.sendAll(bodies(size, make));
      await until('the pager', () => pager.requests.length >= requests, PATIENCE_MS);
    });
  try {
    const toPage = await send(firing, size);
    const [{ id }] = JSON.parse(await server.get('/api/incidents?limit=1')).items;
    const session = await signIn(server);
    const reads = [
      await cpuOfRead(`/api/incidents/${id}`),
      await cpuOfRead(`/incidents/${id}`, session),
      await cpuOfRead('/', session),
    ];
    return [toPage, await send(resolved, size + (correlate ? 1 : size)), ...reads];
  } finally {
    await server.stop();
    await Promise.all([slack.close(), pager.close()]);
    site.remove();
  }
}

const rows = [[`${SIZES[0]}, apart`, ...(await measure(SIZES[0]))]];
for (const size of SIZES)
  rows.push([String(size), ...(await measure(size, { by: ['cluster'], within_seconds: 3600 }))]);
await postgres?.close();
const ratios = (name, [, ...these], [, ...others]) => [name, ...these.map((ms, index) => ms / others[index])];
printTable('One outage, in milliseconds of CPU time', [
  ['Incidents', 'Each, until paged', 'Each, to resolve', 'One from the API', 'Its page', 'Now'],
  ...rows,
  ratios('Joined to apart', rows[1], rows[0]),
  ratios('Largest to smallest', rows.at(-1), rows[1]),
]);
