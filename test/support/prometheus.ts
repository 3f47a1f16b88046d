import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { stringify } from 'yaml';
import { freePort, requireProgram } from './programs.js';
import { scratch } from './scratch.js';
import { until } from './until.js';

/** A real Prometheus that holds `history`, a list of `{name, labels, points: [[seconds, value]]}`, and runs `config`. */
export async function startPrometheus({ history = [], config = {}, files = {}, flags = [] } = {}) {
  const folder = scratch({ 'prometheus.yml': stringify(config), ...files });
  const [data, samples] = ['data', 'history.txt'].map((name) => join(folder.dir, name));
  for (const { name, labels, points } of history) {
    const pairs = Object.entries(labels).map(([label, value]) => `${label}=${JSON.stringify(value)}`);
    appendFileSync(samples, points.map(([time, value]) => `${name}{${pairs}} ${value} ${time}\n`).join(''));
  }
  if (history.length > 0) {
    appendFileSync(samples, '# EOF\n');
    const args = ['tsdb', 'create-blocks-from', 'openmetrics', '--max-block-duration=162h', samples, data];
    await promisify(execFile)(requireProgram('promtool', 'prometheus'), args);
  }
  const address = `127.0.0.1:${await freePort()}`;
  const child = spawn(
    requireProgram('prometheus', 'prometheus'),
    ['--config.file=prometheus.yml', `--web.listen-address=${address}`, `--storage.tsdb.path=${data}`, ...flags],
    { cwd: folder.dir, stdio: ['ignore', 'ignore', 'pipe'] },
  );
  const exited = once(child, 'close');
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  const close = async () => {
    child.kill('SIGKILL');
    await exited;
    folder.remove();
  };
  await until('Prometheus', () => {
    if (child.exitCode !== null) throw new Error(`Prometheus ended:\n${log}`);
    return log.includes('Server is ready to receive web requests');
  }).catch(async (error) => {
    await close();
    throw error;
  });
  return { url: `http://${address}`, close };
}
