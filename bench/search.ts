// Searches 100,000 incidents, each with a run and some with several alerts. DATABASE=postgres starts a PostgreSQL for it.
import { setTimeout as sleep } from 'node:timers/promises';
import { firing, group } from '../test/support/alerts.js';
import { startPostgres } from '../test/support/postgres.js';
import { scratch } from '../test/support/scratch.js';
import { createSite } from '../test/support/site.js';
import { cpuMeter, median, millisecondsOf, printTable, startBuilt } from './measure.js';
import { copyToPastDays, openReader } from './past-days.js';
import { siteFor, startInstantGateway, TRIAGE } from './workload.js';

const DAYS = 100;
const A_DAY = Math.ceil(Number(process.env.INCIDENTS ?? 100_000) / DAYS);
const ROUNDS = Number(process.env.ROUNDS ?? 11);
/** Stands in each alert for what no other has. A copy gets the end of its own key there. */
const OWN = 'XXXXXXXX';

function bodyOf(n) {
  const service = `service-${n % 200}`;
  const alerts = Array.from({ length: n % 10 === 0 ? 6 : 1 }, (_, replica) => {
    const pod = `${service}-${n.toString(36)}${replica}-${OWN}`;
    const labels = {
      alertname: ['KubePodCrashLooping', 'HighErrorRate', 'DiskFilling', 'HighLatency'][n % 4],
      severity: n % 7 === 0 ? 'critical' : 'warning',
      namespace: `team-${n % 20}`,
      cluster: n % 2 ? 'europe' : 'america',
      job: 'kube-state-metrics',
      instance: `10.0.${n % 250}.${replica}:8080`,
      service,
      pod,
    };
    const description = `Pod ${pod} has been unhealthy for more than 15 minutes; the value is ${n}.${OWN} now.`;
    return firing(labels, { annotations: { summary: `${labels.alertname} on ${service}`, description } });
  });
  return JSON.stringify(group(`search-${n}`, alerts));
}

const postgres = process.env.DATABASE === 'postgres' ? await startPostgres() : null;
const gateway = await startInstantGateway();
const folder = scratch();
const url = postgres?.createDatabase() ?? `sqlite:${folder.dir}/tocsin.db`;
const triage = { ...TRIAGE, steps: TRIAGE.steps.slice(0, 1) };
const site = createSite(siteFor(gateway, { triage }, { database: { url }, retention_days: 2 * DAYS }));

let server = await startBuilt(site);
const list = async (path) => JSON.parse(await server.get(`/api/${path}`)).items;
await server.sendAll(Array.from({ length: A_DAY }, (_, n) => bodyOf(n)));
while ((await list('runs?status=queued')).length + (await list('runs?status=running')).length > 0) await sleep(100);
await server.stop();
const own = (column, key) => `replace(${column}, '${OWN}', cast(ago as text) || substr(${key}, 27, 6))`;
await copyToPastDays(url, DAYS - 1, {
  incidents: { headline: own('headline', 'group_key') },
  alerts: { alert: own('alert', 'key') },
  runs: {},
});

server = await startBuilt(site);
const reader = await openReader(url);
let longestWait = 0;
const indexingMs = await millisecondsOf(async () => {
  while ((await reader.execute('select id from incidents where unindexed > 0 limit 1', [])).rows.length > 0) {
    longestWait = Math.max(longestWait, await millisecondsOf(() => server.get('/healthz')));
    await sleep(20);
  }
});
const indexingCpuMs = server.cpuMs();

const day = (ago) => new Date(Date.now() - ago * 86_400_000).toISOString().slice(0, 10);
const [old] = await list(`incidents?limit=1&until=${day(DAYS - 5)}`);
const [{ labels }] = JSON.parse(await server.get(`/api/incidents/${old.id}`)).alerts;
const SEARCHES = [
  ['A common word', { q: 'unhealthy' }],
  ['A word of one old incident', { q: labels.pod }],
  ['An absent word', { q: 'zebra' }],
  ['An absent word, like many', { q: 'service-17-zz' }],
  ['Two common words, never together', { q: 'europe america' }],
  ['A label of 1 in 200', { matcher: 'service="service-17"' }],
  ['A label of one old incident', { matcher: `pod="${labels.pod}"` }],
  ['A regex that many fit', { matcher: 'pod=~"service-1.*"' }],
  ['A regex that none of 200 values fits', { matcher: 'service=~"s.*z"' }],
  ['A regex that no pod fits', { matcher: 'pod=~".*-[x-z]{4}"' }],
  ['A negative that many fit', { matcher: 'cluster!="europe"' }],
  ['A negative that none fits', { matcher: 'job!="kube-state-metrics"' }],
  ['A negative regex that no pod fits', { matcher: 'pod!~"service-.*"' }],
  ['Severity, on one old day', { severity: 'critical', since: day(60), until: day(59) }],
  ['All together', { q: 'crashloop', matcher: 'namespace=~"team-1.*",cluster!="europe"', severity: 'critical' }],
];
const rows = [];
for (const [name, query] of SEARCHES) {
  const cells = [];
  for (const table of ['incidents', 'runs']) {
    const path = `${table}?${new URLSearchParams(query)}`;
    const [took, cpuMs] = [[], await cpuMeter(server, url)];
    for (let round = 0; round < ROUNDS; round++) took.push(await millisecondsOf(() => server.get(`/api/${path}`)));
    cells.push((await list(path)).length, median(took), (await cpuMs()) / (ROUNDS + 1));
  }
  rows.push([name, ...cells]);
}
printTable(`Milliseconds to search ${A_DAY * DAYS} incidents, medians of ${ROUNDS}`, [
  ['Search', 'Incidents found', 'Time', 'CPU', 'Runs found', 'Time', 'CPU'],
  ...rows,
]);
printTable('Indexing them all, as after an upgrade', [
  ['Seconds', "Of tocsin's CPU", 'Longest wait for /healthz, ms'],
  [indexingMs / 1000, indexingCpuMs / 1000, longestWait],
]);

await reader.close();
await server.stop();
await gateway.close();
site.remove();
folder.remove();
await postgres?.close();
