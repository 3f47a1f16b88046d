// The built server with a 256 MB heap, and a table of what it says to input at and past its limits.
import { existsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { clientOf } from '../test/support/client.js';
import { millisecondsOf, printTable, startBuilt } from './measure.js';

export const SMALL_HEAP = ['--max-old-space-size=256'];
export const MIB = 1024 * 1024;
export const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));

const GIVE_UP_MS = 30_000;
const gaveUp = () => delay(GIVE_UP_MS, `no outcome in ${GIVE_UP_MS} ms`, { ref: false });
const ONLY = new RegExp(process.env.ONLY ?? '');

/**
 * Each case is `[name, provoke, wanted]`. `provoke(client, server)` gives what tocsin says, which must fit `wanted`.
 * A case that fails may have ended the server, so the next one gets another. ONLY is a pattern for the cases to run.
 */
export async function tryCases(title, site, cases) {
  const rows = [['Input', 'ms', 'CPU (ms)', 'Peak so far (MiB)', 'What tocsin says']];
  let server;
  const client = clientOf(() => server.url);
  for (const [name, provoke, wanted] of cases.filter(([name]) => ONLY.test(name))) {
    server ??= await startBuilt(site, SMALL_HEAP);
    try {
      let said;
      const cpuMs = server.cpuMs();
      const ms = await millisecondsOf(async () => (said = await Promise.race([provoke(client, server), gaveUp()])));
      if (!wanted.test(said)) throw new Error(said);
      rows.push([name, ms, server.cpuMs() - cpuMs, server.peakMemory(), wanted.exec(said)[0]]);
    } catch (error) {
      rows.push([name, '', '', '', `FAILED: ${error.message.slice(0, 300)}`]);
      process.exitCode = 1;
      // One that is busy would not hear a gentler signal.
      if (existsSync(`/proc/${server.pid}`)) process.kill(server.pid, 'SIGKILL');
      await server.stop();
      server = undefined;
    }
  }
  await server?.stop();
  site.remove();
  printTable(title, rows);
}

/** Runs a pipeline by hand, and gives its status and why it ended so. */
export async function outcomeOf(client, server, pipeline) {
  const { id } = (await client.post('/api/runs', { pipeline })).body;
  for (;;) {
    const { items } = JSON.parse(await server.get('/api/runs'));
    const { finished_at, status, ended_by } = items.find((run) => run.id === id);
    if (finished_at) return `${status} ${ended_by?.reason ?? ''}`;
    await delay(50);
  }
}
