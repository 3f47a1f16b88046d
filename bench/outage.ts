// What `correlate` costs in a storm that is all one outage, on the built server: CPU time for each incident, from firing to resolved.
import { firing, group, resolved } from '../test/support/alerts.js';
import { startPostgres } from '../test/support/postgres.js';
import { createSite } from '../test/support/site.js';
import { startSlack } from '../test/support/slack.js';
import { startTarget } from '../test/support/target.js';
import { until } from '../test/support/until.js';
import { millisecondsOf, printTable, startBuilt } from './measure.js';

const SIZES = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1000, 10_000];
const PATIENCE_MS = 900_000;
const bodies = (size, make) =>
  Array.from({ length: size }, (_, n) =>
    JSON.stringify(group(`g${n}`, [make({ alertname: 'Down', cluster: 'eu', host: `h${n}` })])),
  );

async function measure(database, size, correlate) {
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
      ...database,
      correlate,
      slack: { ...slack.config, mention: ['S0ONCALL'] },
      notifications: { escalate: page, resolved: page },
    },
  });
  const server = await startBuilt(site);
  try {
    const before = server.cpuMs();
    const ms = await millisecondsOf(async () => {
      await server.sendAll(bodies(size, firing));
      await until('each page', () => pager.requests.length >= size, PATIENCE_MS);
      await server.sendAll(bodies(size, resolved));
      await until('the resolves', () => pager.requests.length >= size + (correlate ? 1 : size), PATIENCE_MS);
    });
    return { cpu: (server.cpuMs() - before) / size, seconds: ms / 1000 };
  } finally {
    await server.stop();
    await Promise.all([slack.close(), pager.close()]);
    site.remove();
  }
}

const postgres = await startPostgres();
const rows = [];
for (const [name, database] of [
  ['SQLite', () => ({})],
  ['PostgreSQL', () => ({ database: { url: postgres.createDatabase() } })],
]) {
  for (const size of SIZES) {
    const [apart, joined] = [
      await measure(database(), size),
      await measure(database(), size, { by: ['cluster'], within_seconds: 3600 }),
    ];
    const figures = [apart.cpu, joined.cpu, joined.cpu / apart.cpu, joined.seconds / apart.seconds];
    rows.push([name, size, ...figures]);
  }
}
await postgres.close();
printTable('One outage', [
  ['Database', 'Incidents', 'CPU ms each, apart', 'In one outage', 'Ratio', 'Ratio of wall time'],
  ...rows,
]);
