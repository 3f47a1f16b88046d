import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { Pool } from 'undici';
import { OPERATOR_TOKEN, SENDER_TOKEN } from '../test/support/client.js';
import { sqlOn } from '../test/support/postgres.js';

export const SENDERS = 32;
const ASK_EVERY_MS = 5;

export function median(numbers) {
  return numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];
}

export async function millisecondsOf(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export async function medianOf(times, work) {
  const took = [];
  for (let time = 0; time < times; time++) took.push(await millisecondsOf(work));
  return median(took);
}

/** The longest that `ask` takes until `work` is done. */
export async function longestWait(ask, work) {
  let [longest, isDone] = [0, false];
  const working = work().finally(() => (isDone = true));
  while (!isDone) {
    longest = Math.max(longest, await millisecondsOf(ask));
    await delay(ASK_EVERY_MS);
  }
  await working;
  return longest;
}

/** The kernel counts user and system time in hundredths of a second. */
export function cpuMsOf(pid) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ').slice(13, 15).map(Number);
  return 10 * (user + system);
}

/**
 * Gives a function that tells the CPU time since now of a server, and of the PostgreSQL processes that serve it at `url`.
 * Unlike the time taken, other work hardly changes it.
 */
export async function cpuMeter(server, url = '') {
  const serving = 'select pid from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()';
  const read = async () => {
    const pids = url.startsWith('postgres') ? (await sqlOn(url, serving)).map(({ pid }) => pid) : [];
    return new Map([server.pid, ...pids].filter((pid) => existsSync(`/proc/${pid}`)).map((pid) => [pid, cpuMsOf(pid)]));
  };
  const before = await read();
  return async () => [...(await read())].reduce((sum, [pid, ms]) => sum + ms - (before.get(pid) ?? 0), 0);
}

/** The headers of a console session. */
export async function signIn({ url }) {
  const body = new URLSearchParams({ token: OPERATOR_TOKEN });
  const reply = await fetch(`${url}/sign-in`, { method: 'POST', body, headers: { origin: url }, redirect: 'manual' });
  return { cookie: reply.headers.getSetCookie()[0].split(';')[0] };
}

/** Starts a server that prints where it listens, and resolves once it is ready. */
export async function startServer(args, env = {}) {
  const began = performance.now();
  const child = spawn(process.execPath, args, {
    env: { PATH: process.env.PATH, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  const url = await new Promise((resolve, reject) => {
    const look = (chunk) => {
      const found = /listening on (http:[^\s"]+)/.exec(chunk);
      if (found) resolve(found[1], child.stdout.off('data', look).resume());
    };
    child.stdout.on('data', look);
    void exited.then(() => reject(new Error(`${args.join(' ')} did not start`)));
  });
  const pool = new Pool(url, { connections: SENDERS });
  const ask = async (wanted, { token, headers, ...request }) => {
    const reply = await pool.request({
      ...request,
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', ...headers },
    });
    const text = await reply.body.text();
    if (reply.statusCode !== wanted)
      throw new Error(`${request.path} answered ${reply.statusCode}: ${text.slice(0, 300)}`);
    return text;
  };
  const get = (path, headers) => ask(200, { method: 'GET', path, token: OPERATOR_TOKEN, headers });
  const send = (body, wanted = 202) => ask(wanted, { method: 'POST', path: '/webhook', token: SENDER_TOKEN, body });
  await get('/readyz');
  const megabytes = (field) =>
    Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1]) / 1024;
  return {
    url,
    startMs: performance.now() - began,
    get,
    send,
    async sendAll(bodies) {
      const next = bodies.values();
      const sender = async () => {
        for (const body of next) await send(body);
      };
      await Promise.all(Array.from({ length: SENDERS }, sender));
    },
    pid: child.pid,
    cpuMs: () => cpuMsOf(child.pid),
    memory: () => megabytes('VmRSS'),
    peakMemory: () => megabytes('VmHWM'),
    async stop() {
      await pool.close();
      child.kill();
      await exited;
    },
  };
}

export function startBuilt(site, nodeArgs = [], env = {}) {
  return startServer([...nodeArgs, 'dist/cli/main.js', 'serve', '--config', site.configFile], env);
}

export function printTable(title, rows) {
  const show = (cell) => (typeof cell === 'number' ? String(Number(cell.toPrecision(3))) : cell);
  console.log(`\n${title} (${cpus().length} x ${cpus()[0].model}, Node ${process.version})\n`);
  for (const row of rows.toSpliced(
    1,
    0,
    rows[0].map(() => '---'),
  ))
    console.log(`| ${row.map(show).join(' | ')} |`);
}
