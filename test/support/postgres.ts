import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import pg from 'pg';
import { freePort, requireProgram } from './programs.js';
import { scratch } from './scratch.js';
import { until } from './until.js';

const DEBIAN = '/usr/lib/postgresql';
export const PASSWORD = 'test-database-password';

/** One of PostgreSQL's programs. Debian keeps them out of PATH. */
function postgresProgram(name) {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];
  const folders = versions.map((version) => join(DEBIAN, version, 'bin'));
  return join(dirname(realpathSync(requireProgram('initdb', 'postgresql', folders))), name);
}

/** PostgreSQL refuses to run as root. */
function serverAccount() {
  const id = (flag) => Number(execFileSync('id', [flag, 'nobody']));
  return process.getuid() === 0 ? { uid: id('-u'), gid: id('-g') } : {};
}

/** Runs SQL on a connection of its own, and resolves to the rows. */
export async function sqlOn(url, text, values = undefined) {
  const client = new pg.Client(url).on('error', () => undefined);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** A real PostgreSQL in a temporary folder, on a free loopback port. `settings` are as in postgresql.conf. */
export async function startPostgres(settings = {}) {
  const folder = scratch({ password: PASSWORD });
  const account = serverAccount();
  if (account.uid) chownSync(folder.dir, account.uid, account.gid);
  const options = { ...account, cwd: folder.dir };
  const init = ['-D', 'data', '-U', 'tocsin', '-A', 'md5', '--pwfile=password', '-E', 'UTF8', '--no-locale', '-N'];
  execFileSync(postgresProgram('initdb'), init, { ...options, stdio: 'pipe' });
  const port = await freePort();
  const all = { port, listen_addresses: '127.0.0.1', unix_socket_directories: '', ...settings };
  const args = ['-D', 'data', ...Object.entries(all).flatMap(([name, value]) => ['-c', `${name}=${value}`])];
  let server;
  let exited;
  let databases = 0;
  const stopAtExit = () => server.kill('SIGQUIT');
  const postgres = {
    url: `postgres://tocsin:${PASSWORD}@127.0.0.1:${port}/postgres`,
    log: '',
    /** Gives the URL of a new, empty database. */
    createDatabase(flags = []) {
      const name = `test_${++databases}`;
      execFileSync(postgresProgram('createdb'), [`--maintenance-db=${postgres.url}`, ...flags, name]);
      return new URL(name, postgres.url).href;
    },
    async start() {
      server = spawn(postgresProgram('postgres'), args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
      exited = once(server, 'exit');
      server.stderr.on('data', (text) => (postgres.log = (postgres.log + text).slice(-100_000)));
      const answers = () => {
        if (server.exitCode !== null) throw new Error(`PostgreSQL did not start:\n${postgres.log}`);
        return sqlOn(postgres.url, 'select 1').catch(() => false);
      };
      await until('PostgreSQL to answer', answers, 60_000);
    },
    /** `crash` skips the checkpoint, so the next start has to recover. */
    async stop(how = 'fast') {
      server.kill(how === 'crash' ? 'SIGQUIT' : 'SIGINT');
      await exited;
    },
    /** SIGSTOP makes a server that hangs with its sockets open, and SIGCONT wakes it. */
    signal(name) {
      server.kill(name);
      const children = readFileSync(`/proc/${server.pid}/task/${server.pid}/children`, 'utf8').match(/\d+/g) ?? [];
      for (const pid of children) if (existsSync(`/proc/${pid}`)) process.kill(Number(pid), name);
    },
    async close() {
      process.off('exit', stopAtExit);
      await postgres.stop('crash');
      folder.remove();
    },
  };
  process.on('exit', stopAtExit);
  await postgres.start();
  return postgres;
}
