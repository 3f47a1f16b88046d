// Large tool results and answers, through the built service, with Node's own limit on the heap and with a small one.
// An argument names another build. ONLY is a pattern for the rows to run.
import { randomInt, randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { clientOf } from '../test/support/client.js';
import { startGateway } from '../test/support/gateway.js';
import { createSite } from '../test/support/site.js';
import { printTable, startServer } from './measure.js';
import { SMALL_HEAP } from './small-heap.js';
import { distinctBody, TRIAGE } from './workload.js';

const [command = 'dist/cli/main.js'] = process.argv.slice(2);
const HEAPS = { default: [], '256 MB': SMALL_HEAP };
const ONLY = new RegExp(process.env.ONLY ?? '');
const TARGET_MIB = 300;
const KIB = 1024;
const RUNS = 64;
const SERVICES = ['checkout', 'cart', 'search', 'auth', 'ledger'];
const ONE_STEP = { trigger: {}, steps: TRIAGE.steps.slice(0, 1) };

/** Agents think before they answer, so every call in flight has all its results by then. */
const THINKING_MS = 1000;

/** A log whose lines differ, as real ones do. */
function text(length, arrow = '->') {
  const line = (_, n) =>
    `${new Date(n * 7919).toISOString()} GET /cart/${randomInt(1e6)} ${arrow} 503 upstream connect error trace=${randomUUID()}\n`;
  return Array.from({ length: length / 100 }, line)
    .join('')
    .slice(0, length);
}

const rows = [['Work', 'Runs that completed', 'CPU seconds', 'Peak memory (MiB)', `At most ${TARGET_MIB}`]];

/** `answer(call)` gives the fields of each answer beyond the usual ones. */
async function measure(work, pipeline, runs, answer) {
  for (const [heap, nodeArgs] of Object.entries(HEAPS)) {
    const name = `${work}; heap: ${heap}`;
    if (ONLY.test(name)) await measureWith(nodeArgs, name, pipeline, runs, answer);
  }
}

async function measureWith(nodeArgs, name, pipeline, runs, answer) {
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
  const server = await startServer([...nodeArgs, command, 'serve', '--config', site.configFile]);
  const client = clientOf(() => server.url);
  try {
    let ended = [];
    await server.sendAll(Array.from({ length: runs }, () => distinctBody()));
    while (ended.length < runs) {
      await delay(100);
      ended = (await client.all('runs')).filter(({ finished_at }) => finished_at);
    }
    const completed = ended.filter(({ status }) => status === 'completed').length;
    const reasons = new Set(ended.flatMap(({ ended_by }) => ended_by?.reason.slice(0, 200) ?? []));
    for (const reason of reasons) console.log(`${name}: ${reason}`);
    if (completed < runs) process.exitCode = 1;
    const peak = server.peakMemory();
    rows.push([
      name,
      `${completed} of ${runs}`,
      server.cpuMs() / 1000,
      peak,
      completed === runs && peak <= TARGET_MIB ? 'met' : 'MISSED',
    ]);
  } catch (error) {
    rows.push([name, `the service was lost (${error.message})`, '', '', '']);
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
for (const [where, arrow, field] of [
  ['as its summary', undefined, 'summary'],
  ['as its summary, not in Latin-1', '→', 'summary'],
  ['in a field of its own', undefined, 'details'],
]) {
  const [result, answer] = [text(32 * KIB, arrow), text(100 * KIB, arrow)];
  await measure(
    `${RUNS} runs of 10 calls, each with ten 32 KB results and 100 KB ${where}`,
    TRIAGE,
    RUNS,
    async (call) => {
      for (let n = 0; n < 10; n++) {
        call.tool('logs', { n }, result);
        // Or the stand-in would be too busy to greet new sockets.
        await delay(0);
      }
      await delay(THINKING_MS);
      return { [field]: answer };
    },
  );
}
printTable('Memory', rows);
