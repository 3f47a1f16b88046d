import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { clientOf } from './client.js';
import { createSite } from './site.js';
import { until } from './until.js';

export const BIN = resolve('dist/cli/main.js');

/** Runs the built command with nothing of the test's own environment but PATH. */
function launch(args, { cwd, env = {}, nodeArgs = [] }) {
  const child = spawn(process.execPath, [...nodeArgs, BIN, ...args], { cwd, env: { PATH: process.env.PATH, ...env } });
  const run = { child, stdout: '', stderr: '', exited: once(child, 'close').then(([code]) => code) };
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (run[name] += text));
  return run;
}

/** Resolves to `{code, stdout, stderr}`. */
export async function runCommand(args, options = {}) {
  const run = launch(args, options);
  run.child.stdin.end(options.input);
  const code = await run.exited;
  return { code, stdout: run.stdout, stderr: run.stderr };
}

/** The built `tocsin serve` in a site of its own (see createSite), or in `site`, with a client for it. */
export async function startTocsin({ env, nodeArgs, site: given, ...contents } = {}) {
  const site = given ?? createSite(contents);
  let run;
  const tocsin = {
    ...clientOf(() => tocsin.url),
    site,
    url: '',
    output: () => run.stdout + run.stderr,
    pid: () => run.child.pid,
    signal: (name) => run.child.kill(name),
    /** Starts it again, on the same files and a new port. */
    async start() {
      run = launch(['serve', '--config', site.configFile], { cwd: site.dir, env, nodeArgs });
      [, tocsin.url] = await until('tocsin to listen', () => {
        if (run.child.exitCode !== null) throw new Error(`tocsin did not start:\n${tocsin.output()}`);
        return /listening on (http:[^\s"]+)/.exec(run.stdout);
      });
    },
    /** Resolves to the exit code. */
    kill(signal = 'SIGKILL') {
      run.child.kill(signal);
      return run.exited;
    },
    async close() {
      await tocsin.kill();
      if (!given) site.remove();
    },
  };
  await tocsin.start().catch(async (error) => {
    await tocsin.close();
    throw error;
  });
  return tocsin;
}
