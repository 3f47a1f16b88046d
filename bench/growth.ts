// What 100,000 stored runs, and 10,000 waiting approvals, do to memory and to the time of a request.
import { clientOf, OPERATOR_TOKEN } from '../test/support/client.js';
import { createSite } from '../test/support/site.js';
import { until } from '../test/support/until.js';
import { median, millisecondsOf, printTable, startBuilt } from './measure.js';
import { CALLS_A_RUN, distinctBody, siteFor, startInstantGateway, TRIAGE } from './workload.js';

const RUNS = Number(process.env.RUNS ?? 100_000);
const APPROVALS = 10_000;
const WAVE = 2000;

async function startSite(pipeline) {
  const gateway = await startInstantGateway();
  const site = createSite(siteFor(gateway, { triage: pipeline }));
  const running = { server: await startBuilt(site) };
  const isIdle = async () => {
    const { runs } = await clientOf(() => running.server.url).get('/api/status');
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
    async restart() {
      await running.server.stop();
      running.server = await startBuilt(site);
    },
    async close() {
      await running.server.stop();
      await gateway.close();
      site.remove();
    },
  });
}

async function signIn({ url }) {
  const body = new URLSearchParams({ token: OPERATOR_TOKEN });
  const reply = await fetch(`${url}/sign-in`, { method: 'POST', body, headers: { origin: url }, redirect: 'manual' });
  return { cookie: reply.headers.getSetCookie()[0].split(';')[0] };
}

const [small, large] = [await startSite(TRIAGE), await startSite(TRIAGE)];
await small.fill(100);
const overRuns = await large.fill(RUNS);
// Otherwise the large one would have the warmer compiler.
for (const site of [small, large]) {
  await site.restart();
  site.session = await signIn(site.server);
}

const PATHS = ['/api/runs', '/api/incidents?status=open', '/api/runs?status=failed&pipeline=triage', '/api/approvals'];
const PAGES = ['/', '/incidents', '/runs', '/pipelines', '/pipelines/triage', '/status'];
const requests = [
  ...[...PATHS, '/metrics', ...PAGES].map((path) => [path, ({ server, session }) => server.get(path, session)]),
  ['POST /webhook', ({ server }) => server.send(distinctBody())],
];
const rows = [];
for (const [name, request] of requests) {
  const took = [[], []];
  for (let time = 0; time < 101; time++) {
    for (const [index, site] of [small, large].entries()) {
      took[index].push(await millisecondsOf(() => request(site)));
      await site.settle();
    }
  }
  const [few, many] = took.map(median);
  rows.push([name, few, many, many / few]);
}
await Promise.all([small.close(), large.close()]);
printTable('Milliseconds a request, medians of 101', [['Request', '100 runs', `${RUNS} runs`, 'Ratio'], ...rows]);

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
