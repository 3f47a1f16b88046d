// What models, tool servers, sources and a sign-in provider may answer, at and far past the limits, with a 256 MB heap.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { gzipSync } from 'node:zlib';
import { group, firing } from '../test/support/alerts.js';
import { kubeconfigOf } from '../test/support/kubernetes.js';
import { app } from '../test/support/kubernetes-objects.js';
import { createSite } from '../test/support/site.js';
import { MIB, outcomeOf, times, tryCases } from './small-heap.js';

/** Gives a reply's text or pieces, or `{ gzip }`. */
let reply;
const peer = createServer(async (request, response) => {
  const sent = await text(request);
  const body = reply(new URL(request.url, url), sent && JSON.parse(sent));
  if (body === null) return response.writeHead(sent ? 202 : 405).end();
  response.writeHead(200, { 'content-type': 'application/json', ...(body.gzip && { 'content-encoding': 'gzip' }) });
  // tocsin hangs up on what is too long.
  await Promise.allSettled([pipeline(Readable.from(body.gzip ?? body), response)]);
});
await once(peer.listen(0, '127.0.0.1'), 'listening');
const url = `http://127.0.0.1:${peer.address().port}`;

const LINE = 'GET /cart/17 503 upstream connect error, reset before headers\\n';
const fill = (piece, mib) => piece.repeat((mib * MIB) / piece.length);
const prose = (mib) => `"${fill(LINE, mib)}"`;
const dense = (mib) => `[${fill('{},', mib)}{}]`;
const endless = (start) => [start, ...Array(1024).fill(fill(' ', 1))];
const bomb = { gzip: Buffer.concat([gzipSync('{"a":"'), ...Array(400).fill(gzipSync(fill('x', 1)))]) };

/** An MCP server on stdio that passes each line on to the peer. */
const RELAY = `require('readline').createInterface({ input: process.stdin }).on('line', async (body) => {
  const reply = await fetch('${url}/mcp', { method: 'POST', body });
  if (reply.status !== 200) return;
  for await (const piece of reply.body) await new Promise((written) => process.stdout.write(piece, written));
  process.stdout.write('\\n');
});
process.stdout.on('error', () => process.exit());
process.stdin.on('end', () => process.exit());`;

const oneStep = (executor, executor_config, more) => ({
  steps: [{ name: 'ask', executor, executor_config, timeout_seconds: 60, ...more }],
});
const tool = (name, input) => oneStep('tool', { tool: name, input });
const site = createSite({
  files: { 'config/kubeconfig': kubeconfigOf({ server: url, 'insecure-skip-tls-verify': true }) },
  config: {
    server: { public_url: 'http://127.0.0.1' },
    auth: {
      senders: [{ name: 'prometheus', token: 'test-sender-token' }],
      operators: [{ name: 'oncall', token: 'test-operator-token' }],
      oidc: { issuer: url, client_id: 'tocsin', client_secret: 'made-up-secret', roles: { admin: ['sre'] } },
    },
    alertmanager: { url },
    providers: { main: { type: 'openai_compatible', base_url: `${url}/v1`, api_key: 'made-up-key' } },
    agents: { triage: { model: 'main/any', instructions: 'Triage.', tools: ['http/read'], max_turns: 3 } },
    mcp_servers: {
      http: { url: `${url}/mcp`, read_only: true },
      stdio: { command: process.execPath, args: ['-e', RELAY], read_only: true },
    },
    sources: { prometheus: { url }, kubernetes: { kubeconfig: 'kubeconfig' }, runbooks: { allow: [`${url}/`] } },
  },
  pipelines: {
    model: oneStep('agent', { agent: 'triage' }, { prompt_template: 'Why?' }),
    http: tool('http/read', {}),
    stdio: tool('stdio/read', {}),
    prometheus: tool('prometheus/query', { query: 'up' }),
    get: tool('kubernetes/get', { kind: 'Pod', namespace: 'shop' }),
    inspect: tool('kubernetes/inspect', { namespace: 'shop' }),
    acting: { trigger: { match: { team: 'acting' } }, ...oneStep('http', { method: 'POST', url }) },
    runbook: tool('runbooks/read', { url: `${url}/runbook` }),
  },
});

const running = (name, answer) => (client, server) => ((reply = answer), outcomeOf(client, server, name));

const atOnce = (count, provoke) => async (client, server) =>
  (await Promise.all(times(count, () => provoke(client, server)))).find((said) => !DONE.test(said)) ?? 'completed';

const mcp =
  (result) =>
  (_, { id, method, params }) => {
    if (id === undefined) return null;
    const start = `{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":`;
    if (method === 'tools/call') return result(start);
    const tools = [{ name: 'read', inputSchema: { type: 'object' } }];
    const hello = { capabilities: { tools: {} }, serverInfo: { name: 'peer', version: '1' } };
    return `${start}${JSON.stringify(method === 'initialize' ? { ...params, ...hello } : { tools })}}`;
  };
const saying = (said, more = '') => mcp((start) => `${start}{"content":[{"type":"text","text":${said}}]${more}}}`);
const model = (answer) => (at, sent) => (at.pathname === '/mcp' ? saying('"fine"')(at, sent) : answer(sent));
const chat = (message) => `{"choices":[{"finish_reason":"stop","message":{"role":"assistant",${message}}}]}`;
const ANSWER = `"content":${JSON.stringify('{"confidence":1,"summary":"fine"}')}`;
const calling = (count, input) =>
  model(({ messages, tools }) => {
    const call = (n) => ({
      id: `c${n}`,
      type: 'function',
      function: { name: tools[0].function.name, arguments: input },
    });
    return chat(messages.length > 2 || !tools ? ANSWER : `"tool_calls":${JSON.stringify(times(count, call))}`);
  });
const series = (count) => {
  const result = times(count, (n) => ({ metric: { __name__: 'up', pod: `p${n}` }, value: [1, '1'] }));
  return JSON.stringify({ status: 'success', data: { resultType: 'vector', result } });
};

/** Pages of 500 pods without end, each with `kib` of settings. */
function pods(kib) {
  const env = times(kib * 16, (n) => ({ name: `SETTING_NUMBER_${n}`, value: `the value of the setting ${n}` }));
  const pod = JSON.stringify(app('cart', { container: { env } }).find(({ kind }) => kind === 'Pod'));
  return ({ pathname, searchParams }) => {
    if (!pathname.endsWith('/pods')) return '{"items":[]}';
    const page = Number(searchParams.get('continue'));
    const items = times(Number(searchParams.get('limit')), (n) => pod.replace('"name":"', `"name":"p${page}-${n}-`));
    return `{"metadata":{"continue":"${page + 1}"},"items":[${items.join()}]}`;
  };
}

const signingIn = (answer) => async (client) => {
  reply = answer;
  return (await client.request('GET', '/oidc/sign-in')).body;
};
/** A side effect asks Alertmanager whether its alert still fires. */
const asking = (answer) => async (client) => {
  reply = answer;
  const labels = { alertname: `At${Date.now()}`, team: 'acting' };
  const [{ run_id }] = await client.send(group(labels.alertname, [firing(labels)], { externalURL: url }));
  return (await client.ended(run_id)).ended_by?.reason;
};

const [DONE, TOO_LONG, TOO_DENSE] = [
  /^completed/,
  /(over|more than|larger than|size of) [\d,]+ (bytes|MiB)/,
  /more than \d+ values/,
];
await tryCases('Replies at and past the limits', site, [
  [
    'A model: 15 MiB of reasoning',
    running(
      'model',
      model(() => chat(`${ANSWER},"reasoning":${prose(15)}`)),
    ),
    DONE,
  ],
  [
    'A model: an answer of 15 MiB',
    running(
      'model',
      model(() => chat(`"content":${prose(15)}`)),
    ),
    /over \d+ characters/,
  ],
  [
    'A model: 15 MiB of `{},`',
    running(
      'model',
      model(() => chat(`${ANSWER},"x":${dense(15)}`)),
    ),
    TOO_DENSE,
  ],
  [
    'A model: 1 GiB',
    running(
      'model',
      model(() => endless('{')),
    ),
    TOO_LONG,
  ],
  [
    'A model: 400 MiB, compressed',
    running(
      'model',
      model(() => bomb),
    ),
    TOO_LONG,
  ],
  ['A model: 100 tool calls at once', running('model', calling(100, '{}')), DONE],
  ['A model: 50,000 tool calls at once', running('model', calling(50_000, '{}')), /more than \d+ tools/],
  [
    'A model: a tool input of 15 MiB of `{},`',
    running('model', calling(1, `{"a":${dense(15)}}`)),
    /more than \d+ characters/,
  ],
  ...['http', 'stdio'].flatMap((name) => [
    [`MCP on ${name}: 15 MiB of text`, running(name, saying(prose(15))), DONE],
    [`MCP on ${name}: 2 MiB of \`{},\``, running(name, saying('""', `,"structuredContent":{"a":${dense(2)}}`)), DONE],
    [
      `MCP on ${name}: 15 MiB of \`{},\``,
      running(name, saying('""', `,"structuredContent":{"a":${dense(15)}}`)),
      TOO_DENSE,
    ],
    [`MCP on ${name}: 1 GiB`, running(name, mcp(endless)), TOO_LONG],
  ]),
  ['MCP on http: 40 runs at once, with 3 MiB each', atOnce(40, running('http', saying(prose(3)))), DONE],
  ['MCP on http: 40 runs at once, with 15 MiB each', atOnce(40, running('http', saying(prose(15)))), DONE],
  [
    'Prometheus: 40 runs at once, with 60,000 series each',
    atOnce(
      40,
      running('prometheus', () => series(60_000)),
    ),
    DONE,
  ],
  ['Kubernetes: 40 runs at once, inspecting 10,000 pods', atOnce(40, running('inspect', pods(7))), DONE],
  ['Prometheus: 60,000 series', running('prometheus', () => series(60_000)), DONE],
  ['Prometheus: 1 GiB', running('prometheus', () => endless('{')), /fewer series/],
  ['Prometheus: 400 MiB, compressed', running('prometheus', () => bomb), /fewer series/],
  ['Kubernetes: inspect 10,000 pods of 8 KB', running('inspect', pods(7)), DONE],
  ['Kubernetes: inspect 10,000 pods of 40 KB', running('inspect', pods(40)), DONE],
  ['Kubernetes: 60 MiB of `{},`', running('get', () => `{"items":${dense(60)}}`), /more than \d+ (values|bytes)/],
  ['Kubernetes: 1 GiB', running('get', () => endless('{')), TOO_LONG],
  ['Kubernetes: 400 MiB, compressed', running('get', () => bomb), TOO_LONG],
  ['A runbook: 400 MiB, compressed', running('runbook', () => bomb), TOO_LONG],
  ['Alertmanager: 400 MiB, compressed', asking(() => bomb), /Alertmanager has not confirmed/],
  ['The sign-in provider: 1 GiB', signingIn(() => endless('{')), TOO_LONG],
  ['The sign-in provider: 400 MiB, compressed', signingIn(() => bomb), TOO_LONG],
]);
peer.closeAllConnections();
peer.close();
