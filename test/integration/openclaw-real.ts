import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { ScriptedCall } from '../support/gateway.js';
import { scratch } from '../support/scratch.js';
import { until } from '../support/until.js';

const installer = readFileSync(new URL('../../.ci/install-openclaw', import.meta.url), 'utf8');
const version = /^version=(.+)$/m.exec(installer)[1];
const installed = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'tocsin', `openclaw-${version}`);
const node = join(installed, 'node');
const cli = join(installed, 'node_modules/openclaw/openclaw.mjs');
// OpenClaw pairs with nobody on loopback, so a test of pairing comes as if through a reverse proxy.
const asRemote = { localAddress: '127.0.0.2', headers: { 'x-forwarded-for': '192.0.2.10' } };

/** The real OpenClaw gateway on loopback, with a scripted model behind it. It is driven like the stand-in. */
export async function startRealOpenClaw({ token }) {
  if (!existsSync(join(installed, 'installed')))
    throw new Error(`OpenClaw ${version} is missing. Run .ci/install-openclaw`);
  const openclaw = { token, calls: [], answer: undefined };
  const model = await listen(scriptedModel(openclaw));
  const spare = await listen();
  const { port } = spare.address();
  spare.close();
  const home = scratch({
    'state/openclaw.json': JSON.stringify(settings({ port, token, modelPort: model.address().port })),
    'state/workspace/note.txt': 'disk 98%',
  });

  const env = { PATH: process.env.PATH, HOME: home.dir, OPENCLAW_STATE_DIR: join(home.dir, 'state'), ...OFFLINE };
  const options = { cwd: home.dir, env };
  const approve = (requestId) => promisify(execFile)(node, [cli, 'devices', 'approve', requestId], options);

  let child;
  async function start() {
    let output = '';
    child = spawn(node, [cli, 'gateway'], options);
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (data) => (output += data));
    const isReady = async () => {
      if (child.exitCode !== null) throw new Error(`OpenClaw exited:\n${output}`);
      return /\[gateway\] ready/.test(output);
    };
    await until('OpenClaw to be ready', isReady, 180_000);
  }
  async function kill() {
    if (child.kill('SIGKILL')) await once(child, 'exit');
  }
  async function close() {
    await kill();
    model.close().closeAllConnections();
    home.remove();
  }

  try {
    await start();
  } catch (error) {
    await close();
    throw error;
  }
  return Object.assign(openclaw, {
    port,
    url: `ws://127.0.0.1:${port}`,
    approve,
    asRemote,
    restart: () => kill().then(start),
    close,
  });
}

async function listen(handler = undefined) {
  const server = createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

/** Speaks OpenAI's streamed chat completions. A turn that uses a tool spans two requests. */
function scriptedModel(openclaw) {
  const awaitingResult = new Map();
  let toolCalls = 0;
  return async (request, response) => {
    const { model, messages, reasoning_effort } = await json(request);
    const result = messages.findLast(({ tool_call_id }) => awaitingResult.has(tool_call_id));
    if (result) {
      awaitingResult.get(result.tool_call_id)(response);
      awaitingResult.delete(result.tool_call_id);
      return;
    }
    const said = messages.filter(({ role }) => role === 'user').flatMap(({ content }) => content);
    const call = new ScriptedCall({
      message: said.map((part) => part.text ?? part).join('\n'),
      model: `mock/${model}`,
      thinkingLevel: reasoning_effort,
      traceparent: request.headers.traceparent,
      stopReason: 'stop',
      async tool(name, input) {
        const id = `call${++toolCalls}`;
        const tool_calls = [{ index: 0, id, type: 'function', function: { name, arguments: JSON.stringify(input) } }];
        stream(response, { tool_calls }, 'tool_calls');
        response = await new Promise((resolve) => awaitingResult.set(id, resolve));
      },
    });
    openclaw.calls.push(call);
    response.on('close', () => response.writableEnded || call.cancel());
    try {
      const content = await call.play(openclaw.answer);
      stream(response, { content }, call.stopReason);
      call.answered = !call.cancelled;
    } catch ({ status, message }) {
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ error: { message } }));
    }
  };
}

function stream(response, delta, finish_reason) {
  const chunks = [
    { choices: [{ index: 0, delta: { role: 'assistant', ...delta } }] },
    { choices: [{ index: 0, delta: {}, finish_reason }] },
    { choices: [], usage: { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120 } },
  ];
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end([...chunks.map((chunk) => JSON.stringify(chunk)), '[DONE]'].map((data) => `data: ${data}\n\n`).join(''));
}

const OFFLINE = {
  NO_COLOR: '1',
  DO_NOT_TRACK: '1',
  OPENCLAW_OFFLINE: '1',
  OPENCLAW_DISABLE_BONJOUR: '1',
  OPENCLAW_SKIP_CHANNELS: '1',
  OPENCLAW_NO_RESPAWN: '1',
  OPENCLAW_NO_AUTO_UPDATE: '1',
  OPENCLAW_EXEC_SHELL_SNAPSHOT: '0',
};

/** One agent with one tool, and nothing that reaches out or works in the background. */
function settings({ port, token, modelPort }) {
  const off = { enabled: false };
  const models = [
    { id: 'm1', name: 'm1' },
    { id: 'm2', name: 'm2', reasoning: true, compat: { supportsReasoningEffort: true } },
  ];
  const mock = { baseUrl: `http://127.0.0.1:${modelPort}/v1`, apiKey: 'x', api: 'openai-completions', models };
  return {
    gateway: {
      mode: 'local',
      bind: 'loopback',
      port,
      auth: { mode: 'token', token },
      controlUi: off,
      trustedProxies: [asRemote.localAddress],
    },
    models: { mode: 'replace', catalogRefresh: off, providers: { mock } },
    agents: {
      defaults: { model: 'mock/m1', utilityModel: '', heartbeat: { every: '0m' }, skipBootstrap: true },
      entries: { triage: {} },
    },
    tools: { allow: ['read'] },
    logging: { file: 'gateway.log' },
    update: { checkOnStart: false },
    discovery: { mdns: { mode: 'off' } },
    skills: { workshop: { autonomous: { mode: 'off' } } },
    memory: { search: off },
    telemetry: off,
    browser: off,
    cron: off,
    plugins: off,
  };
}
