// One built server, with a small heap, a clock of its own and a supervisor.
import { execFileSync } from 'node:child_process';
import { requireProgram } from '../support/programs.js';
import { steppedClock } from '../support/stepped-clock.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';

const LONGEST_STOP_MS = 45_000;

export async function startReplica(site, record) {
  const clock = steppedClock();
  const replica = await startTocsin({
    site,
    env: clock.env,
    nodeArgs: [...clock.nodeArgs, '--max-old-space-size=256'],
  });
  const { close } = replica;
  const started = () =>
    replica.start().then(
      () => true,
      () => replica.kill().then(() => (record.keepLog(replica.output()), false)),
    );
  return Object.assign(replica, {
    clock,
    isUp: true,
    /** Stops it, and notes what it should never have done. */
    async stop(signal) {
      replica.isUp = false;
      const hadDied = !replica.signal(0);
      const tooLate = setTimeout(() => replica.signal('SIGKILL'), LONGEST_STOP_MS);
      const code = await replica.kill(signal);
      clearTimeout(tooLate);
      const output = replica.output();
      if (hadDied || code !== (signal === 'SIGKILL' ? null : 0))
        record.oddities.push(`a replica ${hadDied ? 'died' : 'exited'} with ${code}: ${output.slice(-2000)}`);
      record.oddities.push(...(output.match(/^.*(?:a run broke|unhandled|out of memory|"status":500).*$/gm) ?? []));
      record.keepLog(output);
    },
    async restart(signal, whileDown = () => undefined) {
      await replica.stop(signal);
      whileDown();
      // It does not start while the database is away.
      await until('a replica to start', started, 600_000);
      replica.isUp = true;
    },
    close: () => close().finally(clock.remove),
  });
}

/** The files of a process with a size limit of 0 take no more writes, like those on a full disk. */
export function limitFileSize(replica, bytes) {
  execFileSync(requireProgram('prlimit', 'util-linux'), [`--pid=${replica.pid()}`, `--fsize=${bytes}:`]);
}
