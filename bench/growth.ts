// What 100,000 marked runs do to the time of a request, and what as many runs or 10,000 waiting approvals do to memory.
// Give `requests` or `memory` for only that part. DATABASE=postgres starts a PostgreSQL for it.
import { clientOf } from '../test/support/client.js';
import { startPostgres } from '../test/support/postgres.js';
import { scratch } from '../test/support/scratch.js';
import { createSite } from '../test/support/site.js';
import { until } from '../test/support/until.js';
import { median, millisecondsOf, printTable, signIn, startBuilt } from './measure.js';
import { copyToPastDays } from './past-days.js';
import { CALLS_A_RUN, distinctBody, siteFor, startInstantGateway, TRIAGE } from './workload.js';

const RUNS = Number(process.env.RUNS ?? 100_000);
const ROUNDS = Number(process.env.ROUNDS ?? 101);
const APPROVALS = 10_000;
const WAVE = 2000;
const DAYS = 365;
/** It is filled in fifths. */
const RUNS_A_DAY = 5 * Math.ceil(RUNS / DAYS / 5);
const PATHS = [
  '/api/runs',
  '/api/incidents?status=open',
  '/api/runs?status=failed&pipeline=triage',
  '/api/approvals',
  '/api/report',
];
const PAGES = [
  '/',
  '/incidents',
  '/runs',
  '/marks',
  '/marks?pipeline=triage',
  '/pipelines',
  '/pipelines/triage',
  '/report',
  '/report?from=2000-01-01',
  '/status',
];

const only = process.argv[2];
if (only && only !== 'requests' && only !== 'memory') throw new Error('give `requests`, `memory` or nothing');
const postgres = process.env.DATABASE === 'postgres' ? await startPostgres() : null;

async function startSite(pipeline) {
  const gateway = await startInstantGateway();
  const folder = scratch();
  const url = postgres?.createDatabase() ?? `sqlite:${folder.dir}/tocsin.db`;
  const site = createSite(siteFor(gateway, { triage: pipeline }, { database: { url } }));
  const running = { server: await startBuilt(site) };
  const client = clientOf(() => running.server.url);
  const isIdle = async () => {
    const { runs } = await client.get('/api/status');
    return runs.queued + runs.running === 0;
  };
  return Object.assign(running, {
    settle: () => until('the queue to empty', isIdle, 60_000),
    /** Resolves to the memory after each fifth. */
    async fill(count) {
      const memory = [];
      const wave = Math.min(WAVE, count / 5);
      for (let done = wave; done <= count; done += wave) {
        const calls = gateway.count + wave * CALLS_A_RUN;
        await running.server.sendAll(Array.from({ length: wave }, () => distinctBody()));
        await gateway.reached(calls);
        await running.settle();
        if (done % (count / 5) === 0) memory.push(running.server.memory());
      }
      return memory;
    },
    client,
    async mark(run, isRight) {
      const { status, body } = await client.post(`/api/runs/${run}/marks`, { verdict: isRight ? 'right' : 'wrong' });
      if (status !== 200) throw new Error(body.error);
    },
    async markAll() {
      for (const [index, { id }] of (await client.all('runs')).entries()) await running.mark(id, index % 10 > 0);
    },
    /** Each is restarted before it is timed, or the one that has done the most would have the warmest compiler. */
    async restart(whileStopped) {
      await running.server.stop();
      await whileStopped(url);
      running.server = await startBuilt(site);
    },
    async close() {
      await running.server.stop();
      await gateway.close();
      site.remove();
      folder.remove();
    },
  });
}

async function measureRequests() {
  const sites = [await startSite(TRIAGE), await startSite(TRIAGE), await startSite(TRIAGE)];
  const [, small, large] = sites;
  for (const site of [small, large]) {
    await site.fill(RUNS_A_DAY);
    await site.markAll();
  }
  for (const site of sites) {
    await site.restart((url) => site === large && copyToPastDays(url, DAYS - 1));
    site.session = await signIn(site.server);
    site.run = (await site.client.get('/api/runs?limit=1')).items[0]?.id;
  }
  let marks = 0;
  const requests = [
    ...[...PATHS, '/metrics', ...PAGES].map((path) => [path, ({ server, session }) => server.get(path, session)]),
    ['/runs/:id', ({ server, session, run }) => server.get(`/runs/${run}`, session)],
    // By turns, so that each site's verdict changes every time.
    ['POST /api/runs/:id/marks', (site) => site.mark(site.run, marks++ % 4 < 2)],
    ['POST /webhook', ({ server }) => server.send(distinctBody())],
  ];
  const rows = [];
  for (const [name, request] of requests) {
    const took = sites.map(() => []);
    for (let time = 0; time < ROUNDS; time++) {
      for (const [index, site] of sites.entries()) {
        if (name.includes(':id') && !site.run) continue;
        took[index].push(await millisecondsOf(() => request(site)));
        if (name === 'POST /webhook') await site.settle();
      }
    }
    const [none, few, many] = took.map(median);
    rows.push([name, none ?? '', few, many, none ? many / none : '', many / few]);
  }
  await Promise.all(sites.map((site) => site.close()));
  const columns = ['Empty', `${RUNS_A_DAY} marked runs`, `${RUNS_A_DAY * DAYS}`, 'Ratio to empty', `To ${RUNS_A_DAY}`];
  printTable(`Milliseconds a request, medians of ${ROUNDS}`, [['Request', ...columns], ...rows]);
}

async function measureMemory() {
  const large = await startSite(TRIAGE);
  const overRuns = await large.fill(RUNS);
  await large.close();
  const waiting = await startSite({
    ...TRIAGE,
    steps: [...TRIAGE.steps, { name: 'ask', executor: 'human', prompt_template: 'Go?' }],
  });
  const overApprovals = await waiting.fill(APPROVALS);
  const pending = /^tocsin_approvals_pending (\d+)/m.exec(await waiting.server.get('/metrics'))[1];
  await waiting.close();
  printTable('Resident memory in MiB, under load', [
    ['After', '20%', '40%', '60%', '80%', '100%'],
    [`${RUNS} runs`, ...overRuns],
    [`${pending} waiting approvals`, ...overApprovals],
  ]);
}

if (!only || only === 'requests') await measureRequests();
if (!only || only === 'memory') await measureMemory();
await postgres?.close();
