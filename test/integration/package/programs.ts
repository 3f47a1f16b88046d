// Real programs for the tests of the package, the image and deploy/.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { until } from '../../support/until.js';

export function deployTool(name) {
  const path = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'tocsin/deploy-tools/bin', name);
  if (!existsSync(path)) throw new Error(`this test needs ${name}: bash .ci/install-deploy-tools`);
  return path;
}

/** This user's environment, without what `npm run` adds for the checkout. */
export const userEnv = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_|^NODE_ENV$|^INIT_CWD$/.test(name))),
  PATH: process.env.PATH.split(':')
    .filter((dir) => !dir.endsWith('node_modules/.bin'))
    .join(':'),
  NPM_CONFIG_PREFER_OFFLINE: 'true',
  NPM_CONFIG_AUDIT: 'false',
  NPM_CONFIG_UPDATE_NOTIFIER: 'false',
};

/** Starts a program, by default with nothing of the test's environment but PATH. */
export function start(command, args, { env = { PATH: userEnv.PATH }, input = '', ...options } = {}) {
  const child = spawn(command, args, { env, ...options });
  const program = {
    stdout: '',
    stderr: '',
    exited: once(child, 'close').then(([code]) => code),
    /** Resolves to the exit code. */
    close(signal = 'SIGKILL') {
      child.kill(signal);
      return program.exited;
    },
    /** Like `until`, but a probe may reject, and it gives up when the program ends. */
    until: (what, probe) =>
      until(
        what,
        () => {
          if (child.exitCode !== null) throw new Error(`${command} ended:\n${program.stdout}${program.stderr}`);
          return probe().catch(() => false);
        },
        60_000,
      ),
  };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (text) => (program[name] += text));
  child.stdin.end(input || undefined);
  return program;
}

/** Resolves to what it printed, and rejects with that if it fails. */
export async function run(command, args, options = {}) {
  const program = start(command, args, options);
  const code = await program.exited;
  if (code !== 0) throw new Error(`${command} ${args.join(' ')} gave ${code}:\n${program.stdout}${program.stderr}`);
  return program.stdout;
}
