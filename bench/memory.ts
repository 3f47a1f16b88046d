// Large tool results and answers, through the built service under a small heap. An argument names another build.
import { setTimeout as delay } from 'node:timers/promises';
import { clientOf } from '../test/support/client.js';
import { startGateway } from '../test/support/gateway.js';
import { createSite } from '../test/support/site.js';
import { millisecondsOf, printTable, startServer } from './measure.js';
import { distinctBody, TRIAGE } from './workload.js';

const [command = 'dist/cli/main.js', heap = '256'] = process.argv.slice(2);
const KIB = 1024;
const RUNS = 64;
const SERVICES = ['checkout', 'cart', 'search', 'auth', 'ledger'];
const ONE_STEP = { trigger: {}, steps: TRIAGE.steps.slice(0, 1) };

const text = (length, line = 'GET /cart 503 upstream connect error\n') => ''.padEnd(length, line);
const rows = [['Work', 'Runs that completed', 'Seconds', 'Peak memory (MiB)']];

/** `answer(call)` gives the fields of each answer beyond the usual ones. */
async function measure(name, pipeline, runs, answer) {
  const gateway = await startGateway({
    record: false,
    answer: async (call) => ({
      confidence: 0.9,
      summary: 'Nothing unusual.',
      services: SERVICES,
      ...(await answer(call)),
    }),
  });
  const config = { executors: { gateway: { url: gateway.url, max_concurrency: 5 * RUNS } } };
  const site = createSite({ config, pipelines: { triage: pipeline } });
  const server = await startServer([`--max-old-space-size=${heap}`, command, 'serve', '--config', site.configFile]);
  const client = clientOf(() => server.url);
  try {
    let ended = [];
    const took = await millisecondsOf(async () => {
      await server.sendAll(Array.from({ length: runs }, () => distinctBody()));
      while (ended.length < runs) {
        await delay(100);
        ended = (await client.all('runs')).filter(({ finished_at }) => finished_at);
      }
    });
    const completed = ended.filter(({ status }) => status === 'completed').length;
    const reasons = new Set(ended.flatMap(({ ended_by }) => ended_by?.reason.slice(0, 200) ?? []));
    for (const reason of reasons) console.log(`${name}: ${reason}`);
    if (completed < runs) process.exitCode = 1;
    rows.push([name, `${completed} of ${runs}`, took / 1000, server.peakMemory()]);
  } catch (error) {
    rows.push([name, `the service was lost (${error.message})`, '', '']);
    process.exitCode = 1;
  }
  await Promise.all([server.stop(), gateway.close()]);
  site.remove();
}

await measure('One call with 30 results of 5 MiB', ONE_STEP, 1, (call) => {
  const content = text(5 * KIB * KIB);
  for (let n = 0; n < 30; n++) {
    call.reply({ status: 'trace_event', event: { type: 'tool_call', name: 'logs', input: { n } } });
    call.reply({ status: 'trace_event', event: { type: 'tool_result', name: 'logs', content } });
  }
});
for (const [where, line, field] of [
  ['as its summary', undefined, 'summary'],
  ['as its summary, not in Latin-1', 'GET /cart → 503 upstream connect error\n', 'summary'],
  ['in a field of its own', undefined, 'details'],
]) {
  await measure(
    `${RUNS} runs of 10 calls, each with ten 32 KB results and 100 KB ${where}`,
    TRIAGE,
    RUNS,
    async (call) => {
      for (let n = 0; n < 10; n++) {
        call.tool('logs', { n }, text(32 * KIB, line));
        // Or the stand-in would be too busy to greet new sockets.
        await delay(0);
      }
      return { [field]: text(100 * KIB, line) };
    },
  );
}
printTable(`Memory, with a heap of ${heap} MB`, rows);
