import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { afterEach } from '@jest/globals';
import { systemClock } from '../../../src/base/clock.js';
import { Network } from '../../../src/base/connections.js';
import { silentLog } from '../../../src/base/log.js';
import { Masker } from '../../../src/base/masker.js';
import { createRedactor } from '../../../src/config/redact.js';
import { configSchema } from '../../../src/config/schema.js';
import { MemoryJournal } from '../../../src/engine/memory-journal.js';
import { startPass } from '../../../src/engine/pass.js';
import { createAgentExecutor } from '../../../src/executors/agent/index.js';
import { answer, startProvider } from '../../support/provider.js';
import { scratch } from '../../support/scratch.js';
import { failureOf, makeCall } from '../contract.js';
import { opsMethods } from './ops-methods.mjs';

export const KEY = 'sk-test-0123456789';
export const PROTOCOLS = ['anthropic', 'openai_compatible'];

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const REFERENCE = path('../../../node_modules/@modelcontextprotocol/server-everything/dist/index.js');
export const referenceOverStdio = { command: process.execPath, args: [REFERENCE, 'stdio'] };

const cleanups = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

// Left alone, the reference server listens on every interface, and cannot say which port it was given.
const ON_LOOPBACK = `import { Server } from 'node:net';
  const { listen } = Server.prototype;
  Server.prototype.listen = function (port) {
    return listen.call(this, Number(port), '127.0.0.1', () => process.send(this.address().port));
  };`;

export async function referenceOverHttp(port = 0) {
  const args = ['--import', `data:text/javascript,${encodeURIComponent(ON_LOOPBACK)}`, REFERENCE, 'streamableHttp'];
  const child = spawn(process.execPath, args, { env: { PORT: `${port}` }, stdio: ['ignore', 'pipe', 'ignore', 'ipc'] });
  const exited = once(child, 'exit');
  const server = { printed: '', kill: () => (child.kill('SIGKILL'), exited) };
  child.stdout.on('data', (chunk) => (server.printed += chunk));
  cleanups.push(server.kill);
  [server.port] = await once(child, 'message');
  return Object.assign(server, { url: `http://127.0.0.1:${server.port}/mcp` });
}

/** In this process, since starting one takes longer than most tests do. */
async function opsOverHttp(flags, log) {
  const answer = opsMethods(flags, (line) => appendFileSync(log, `${line}\n`));
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const reply = answer(await json(request));
    response.writeHead(reply ? 200 : 202, { 'content-type': 'application/json' }).end(reply);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanups.push(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/mcp` };
}

/** A model that gives these replies in turn, each once the tools before it have answered, and then a good answer. */
export function inTurn(...replies) {
  return ({ body }) => replies[body.messages.filter(({ role }) => role === 'assistant').length] ?? answer();
}

/** The executor with one agent, `triage`, on a stand-in provider, `main`. The server `ops` is there for the listing. */
export async function startAgent({
  script,
  type = 'anthropic',
  agent,
  provider: main,
  clock,
  caches,
  args = [],
  stdio = false,
  ...settings
} = {}) {
  const provider = await startProvider(script, { key: KEY, caches });
  const files = scratch({ 'ops.log': '' });
  const config = configSchema.parse({
    ...settings,
    providers: {
      main: { type, api_key: KEY, base_url: provider.url, ...(typeof main === 'function' ? main(provider.url) : main) },
      ...settings.providers,
    },
    agents: { triage: { model: 'main/some-model', ...agent } },
    mcp_servers: settings.mcp_servers ?? {
      ops: stdio
        ? { command: process.execPath, args: [path('ops-server.mjs'), 'ops.log', ...args] }
        : await opsOverHttp(args, `${files.dir}/ops.log`),
    },
  });
  const masker = new Masker(createRedactor(config.redact).text);
  masker.add(KEY);
  const executor = createAgentExecutor(
    { ...config, file: `${files.dir}/tocsin.yaml` },
    { clock: clock ?? systemClock, log: silentLog, masker, network: new Network({}) },
  );
  cleanups.push(files.remove, provider.close, executor.close);

  async function ask(overrides) {
    const call = makeCall({ config: { agent: 'triage' }, ...overrides });
    const release = await executor.acquire(call);
    return executor.call(call).finally(release);
  }
  const noted = () => readFileSync(`${files.dir}/ops.log`, 'utf8').split('\n').filter(Boolean);
  return {
    executor,
    provider,
    masker,
    ask,
    fail: (overrides) => failureOf(ask(overrides)),
    /** What the `ops` server was asked to do, and the processes that it has been. */
    done: () => noted().filter((line) => !line.startsWith('started')),
    pids: () => noted().flatMap((line) => (line.startsWith('started') ? [Number(line.slice(8))] : [])),
  };
}

/** Runs a pipeline on that executor. */
export async function run(pipeline, { executor, masker }, { severity = 'warning', clock = systemClock } = {}) {
  const starts_at = '2027-01-01T00:00:00Z';
  const alerts = [{ fingerprint: 'f1', labels: { severity }, annotations: {}, starts_at, values: {}, links: {} }];
  const input = { id: 'run-1', incident_id: null, started_by: 'test', started_at: clock.now(), mode: 'live' };
  const host = {
    clock,
    masker,
    journal: new MemoryJournal(),
    executors: new Map([['agent', executor]]),
    env: {},
    stepTimeoutSeconds: 600,
    parkAfterMs: Infinity,
  };
  return (await startPass(pipeline, { ...input, source: 'manual', alerts, lead: 0 }, host).outcome).result;
}

export function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Real time, a hundred times as fast, for waits that real sockets take part in. */
export function fastClock() {
  const now = () => performance.now() * 100;
  return { now, monotonic: now, after: (ms, callback) => systemClock.after(ms / 100, callback) };
}
