// What the built command costs before it does any work, and how long the largest body holds up all else.
// Arguments name the parts to run (start, idle, commands, stall); with none, all run. COMMAND names another build.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { startKubernetes } from '../test/support/kubernetes.js';
import { scratch } from '../test/support/scratch.js';
import { createSite } from '../test/support/site.js';
import { startSlack } from '../test/support/slack.js';
import { until } from '../test/support/until.js';
import { longestWait, median, medianOf, millisecondsOf, printTable, startServer } from './measure.js';
import { CALLS_A_RUN, distinctBody, largestBody, siteFor, startInstantGateway, TRIAGE } from './workload.js';

const COMMAND = process.env.COMMAND ?? 'dist/cli/main.js';
const ROUNDS = Number(process.env.ROUNDS ?? 5);
const IDLE_MS = 2000;

const gateway = await startInstantGateway();
const rows = [['Measure', 'tocsin', 'Target', '']];
const note = (name, value, most) =>
  rows.push([name, value, most ? `at most ${most}` : '', most ? (value <= most ? 'met' : 'MISSED') : '']);
const tocsin = (...args) => promisify(execFile)(process.execPath, [COMMAND, ...args], { env: {} });

async function serving(use, { config, argsFor = (site) => [COMMAND, 'serve', '--config', site.configFile] } = {}) {
  const site = createSite(siteFor(gateway, { triage: TRIAGE }, config));
  const server = await startServer(argsFor(site));
  try {
    return await use(server);
  } finally {
    await server.stop();
    site.remove();
  }
}

/** `measure` gives a list of figures; this gives the median of each. */
async function medians(measure) {
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) rounds.push(await measure());
  return rounds[0].map((_, at) => median(rounds.map((figures) => figures[at])));
}

async function start() {
  const times = (server) => [server.startMs, server.cpuMs()];
  const argsFor = (site) => ['.build/bench/baseline.js', join(site.dir, 'baseline.db'), gateway.url];
  const [ms, cpuMs, baselineMs, baselineCpuMs] = await medians(async () => [
    ...(await serving(times)),
    ...(await serving(times, { argsFor })),
  ]);
  note('Start to ready (ms)', ms);
  note("The same, times the baseline's", ms / baselineMs, 3);
  note("Its CPU time, times the baseline's", cpuMs / baselineCpuMs);
}

async function idle() {
  const slack = await startSlack();
  const memoryWith = (config) =>
    serving(
      async (server) => {
        if (config) await until("Slack's socket", () => slack.connected > 0);
        await delay(IDLE_MS);
        return server.memory();
      },
      { config },
    );
  const [without, connected] = await medians(async () => [
    await memoryWith(),
    await memoryWith({ slack: slack.socketConfig }),
  ]);
  await slack.close();
  note('Memory, idle (MiB)', without);
  note('The same, with Slack connected', connected, 110);
}

async function commands() {
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'cart-1', namespace: 'shop' } };
  const cluster = await startKubernetes({ objects: [pod] });
  const site = createSite({ config: { sources: { kubernetes: [{ kubeconfig: cluster.kubeconfig }] } } });
  const input = JSON.stringify({ kind: 'Pod', namespace: 'shop', name: 'cart-1' });
  const call = () => tocsin('tool', 'kubernetes/get', '--input', input, '--config', site.configFile);
  note('`tocsin tool kubernetes/get` (ms)', await medianOf(ROUNDS, call), 300);
  await cluster.close();
  site.remove();

  const starters = scratch();
  await tocsin('init', starters.dir);
  for (const name of ['check', 'test']) {
    const run = () => tocsin(name, '--config', join(starters.dir, 'config/tocsin.yaml'));
    note(`\`tocsin ${name}\` on the starters (ms)`, await medianOf(ROUNDS, run));
  }
  starters.remove();
  note('A bare `node` (ms)', await medianOf(ROUNDS, () => promisify(execFile)(process.execPath, ['-e', ''])));
}

async function stall() {
  const [fires, resolves] = [largestBody('firing'), largestBody('resolved')];
  const [taken, run, repeated, resolved, tookMs, peak] = await medians(() =>
    serving(async (server) => {
      let ms;
      const longestStall = (work) => longestWait(() => server.get('/healthz'), work);
      const calls = gateway.count + CALLS_A_RUN;
      const take = async () => (ms = await millisecondsOf(() => server.send(fires)));
      const end = async () => {
        await gateway.reached(calls);
        await until('the run to end', async () => (await server.get('/api/runs')).includes('"completed"'));
      };
      return [
        await longestStall(take),
        await longestStall(end),
        await longestStall(() => server.send(fires)),
        await longestStall(() => server.send(resolves)),
        ms,
        server.peakMemory(),
      ];
    }),
  );
  note(
    `Longest stall of /healthz while 50,000 alerts in ${Math.round(fires.length / 2 ** 20)} MiB are taken (ms)`,
    taken,
    250,
  );
  note('The same, until their run has ended', run, 250);
  note('The same, for their repeat', repeated, 250);
  note('The same, for their resolve', resolved, 250);
  const critical = distinctBody();
  const [urgent] = await medians(() =>
    serving(async (server) => [
      await longestWait(
        () => server.send(critical),
        () => server.send(fires),
      ),
    ]),
  );
  note("Longest wait for a critical alert's 202 while they are taken (ms)", urgent, 1000);
  note('From sending them to the 202 (ms)', tookMs);
  note('Peak memory over all four (MiB)', peak);
}

const PARTS = { start, idle, commands, stall };
const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
for (const name of wanted) await PARTS[name]();
await gateway.close();
printTable(`Medians of ${ROUNDS}`, rows);
