// Replicas on PostgreSQL: how they share a backlog, how soon they take over, and what a run costs the database.
import { setTimeout as delay } from 'node:timers/promises';
import { clientOf } from '../test/support/client.js';
import { startGateway } from '../test/support/gateway.js';
import { sqlOn, startPostgres } from '../test/support/postgres.js';
import { createSite } from '../test/support/site.js';
import { startTocsin } from '../test/support/tocsin.js';
import { until } from '../test/support/until.js';
import { median, millisecondsOf, printTable, startBuilt } from './measure.js';
import { CALLS_A_RUN, distinctBody, siteFor, startInstantGateway } from './workload.js';

const ROUNDS = Number(process.env.ROUNDS ?? 3);
const [BACKLOG, RUNS_AT_ONCE, AGENT_MS] = [120, 10, 1000];
const STORM = 3000;
const SURE = { confidence: 0.9, summary: 'fine' };
const step = (name) => ({ name, executor: 'gateway', executor_config: { agent: name }, prompt_template: 'Look.' });
const SLOW = { slow: { trigger: {}, steps: [step('first'), step('second')] } };

const postgres = await startPostgres();

/** `work` gets a site on a new database, and `keep`, which takes what must be closed afterwards. */
async function withSite(gateway, pipelines, config, work) {
  const url = postgres.createDatabase();
  const site = createSite(siteFor(gateway, pipelines, { database: { url }, ...config }));
  const parts = [gateway];
  try {
    return await work(site, (part) => (parts.push(part), part), url);
  } finally {
    await Promise.all(parts.map((part) => part.close()));
    site.remove();
  }
}

async function allEnded(client, count) {
  const has = async (status) => (await client.get(`/api/runs?status=${status}&limit=1`)).items.length > 0;
  while ((await has('queued')) || (await has('running'))) await delay(50);
  const completed = (await client.all('runs', 'status=completed')).length;
  if (completed !== count) throw new Error(`${completed} of ${count} runs completed`);
}

async function backlogSeconds(count) {
  const gateway = await startGateway({ token: 'bench-token', answer: () => delay(AGENT_MS, SURE) });
  return withSite(gateway, SLOW, { runs: { max_concurrency: RUNS_AT_ONCE } }, async (site, keep) => {
    const [replica] = await Promise.all(Array.from({ length: count }, () => startTocsin({ site }).then(keep)));
    await replica.post('/api/pause');
    for (let run = 0; run < BACKLOG; run++) await replica.send(distinctBody());
    return (await millisecondsOf(() => replica.post('/api/resume').then(() => allEnded(replica, BACKLOG)))) / 1000;
  });
}

/** Until the last of a replica's runs has called its agent again. */
async function takeoverSeconds(signal) {
  const gateway = await startGateway({ token: 'bench-token', answer: (call) => call.hold() });
  return withSite(gateway, SLOW, { server: { shutdown_grace_seconds: 0 } }, async (site, keep) => {
    const doomed = keep(await startTocsin({ site }));
    for (let run = 0; run < RUNS_AT_ONCE; run++) await doomed.send(distinctBody());
    await until('every run to begin', () => gateway.count === RUNS_AT_ONCE);
    keep(await startTocsin({ site }));
    doomed.signal(signal);
    return (await millisecondsOf(() => until('a takeover', () => gateway.count === 2 * RUNS_AT_ONCE, 60_000))) / 1000;
  });
}

const COUNTERS = `select (select sum(n_tup_ins + n_tup_upd + n_tup_del) from pg_stat_user_tables where schemaname = 'public') as own,
  (select sum(n_tup_ins + n_tup_upd + n_tup_del) from pg_stat_user_tables where schemaname = 'bullmq') as queue,
  txid_current() as commits, (pg_current_wal_lsn() - '0/0') / 1024 as wal,
  (select sum(pg_total_relation_size(relid)) / 1024 from pg_stat_user_tables where schemaname = 'public') as kept`;

/** The workload of storm.ts. Resolves to runs and acknowledgements a second. */
async function ratesOf(server, gateway) {
  const bodies = Array.from({ length: STORM }, () => distinctBody());
  let acksMs;
  const ms = await millisecondsOf(async () => {
    acksMs = await millisecondsOf(() => server.sendAll(bodies));
    await gateway.reached(STORM * CALLS_A_RUN);
  });
  return [(STORM * 1000) / ms, (STORM * 1000) / acksMs];
}

async function runsOnSqlite() {
  const gateway = await startInstantGateway();
  const site = createSite(siteFor(gateway));
  const server = await startBuilt(site);
  const [runs] = await ratesOf(server, gateway);
  await server.stop();
  await gateway.close();
  site.remove();
  return runs;
}

async function storm() {
  const onSqlite = await runsOnSqlite();
  const gateway = await startInstantGateway();
  return withSite(gateway, undefined, {}, async (site, _keep, url) => {
    const server = await startBuilt(site);
    const [before] = await sqlOn(url, COUNTERS);
    const [runs, acks] = await ratesOf(server, gateway);
    await allEnded(
      clientOf(() => server.url),
      STORM,
    );
    const memory = server.peakMemory();
    await server.stop();
    await sqlOn(url, 'vacuum full journal');
    const [after] = await sqlOn(url, COUNTERS);
    const costs = ['commits', 'own', 'queue', 'wal', 'kept'].map((name) => (after[name] - before[name]) / STORM);
    return [runs, runs / onSqlite, acks, memory, ...costs];
  });
}

async function medians(measure) {
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) rounds.push([await measure()].flat());
  return rounds[0].map((_, index) => median(rounds.map((round) => round[index])));
}

const PARTS = {
  async backlog() {
    const [one, three] = await medians(async () => [await backlogSeconds(1), await backlogSeconds(3)]);
    return [
      [`Backlog of ${BACKLOG} runs, one replica (s)`, one],
      ['The same, three replicas (s)', three],
      ['Times as fast (target: at least 2.5)', one / three],
    ];
  },
  async takeover() {
    const rows = [];
    for (const signal of ['SIGKILL', 'SIGSTOP', 'SIGTERM']) {
      rows.push([
        `Takeover after ${signal} (s; target: at most 15)`,
        ...(await medians(() => takeoverSeconds(signal))),
      ]);
    }
    return rows;
  },
  async storm() {
    const names = [
      `Runs a second, storm of ${STORM}, one replica`,
      "Of SQLite's (target: at least 0.6)",
      'Acknowledgements a second in that storm',
    ];
    names.push('Memory, peak (MiB)', 'Commits a run', "Rows written a run, tocsin's", "Rows written a run, BullMQ's");
    names.push('Write-ahead log a run (KiB)', 'Kept a run (KiB)');
    return (await medians(storm)).map((value, index) => [names[index], value]);
  },
};

try {
  const rows = [];
  for (const part of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS))
    rows.push(...(await PARTS[part]()));
  printTable(`PostgreSQL, medians of ${ROUNDS}`, [['Measure', 'Value'], ...rows]);
} finally {
  await postgres.close();
}
