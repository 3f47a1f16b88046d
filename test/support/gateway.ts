import { once } from 'node:events';
import { WebSocketServer } from 'ws';

const CONFIDENT = { confidence: 0.9, summary: 'looks fine' };

/**
 * A scripted agent gateway on a free loopback port.
 *
 *     const gateway = await startGateway({ token, answer: (call) => ({ confidence: 0.9, summary: call.agent }) });
 *
 * `answer(call)` returns or resolves to the agent's text, or an object that is sent as JSON. If it throws, the call
 * fails after `accepted`. A call has `agent`, `message`, `sessionKey`, `model`, `thinkingLevel`, `traceparent`,
 * `socket` (a number), `answered` and `cancelled`, and these:
 *
 *     return call.hold()              wait, until `call.release(answer)` or until the client hangs up
 *     call.tool(name, input, result)  report a tool call
 *     call.drop()                     cut the socket
 *     call.reply(payload)             send any payload under this call's id; `call.send(text)` sends raw text
 *
 * `refuse(call)` may return a message, which is sent instead of `accepted`. `answer`, `refuse` and `token` can be
 * replaced on the returned object. `port` lets a gateway come back at the same address, and `record: false` keeps
 * `calls` empty for long load tests (`count` still counts).
 */
export async function startGateway({
  token = undefined,
  answer = (_call) => CONFIDENT,
  refuse = (_call) => undefined,
  port = 0,
  record = true,
} = {}) {
  const server = new WebSocketServer({ host: '127.0.0.1', port, path: '/rpc', maxPayload: 16 * 1024 * 1024 });
  await once(server, 'listening');
  const gateway = {
    port: server.address().port,
    url: `ws://127.0.0.1:${server.address().port}/rpc`,
    token,
    answer,
    refuse,
    /** The calls that were accepted, in order. */
    calls: [],
    count: 0,
    /** Requests that came on a busy socket, and so were never answered. */
    discarded: 0,
    connections: 0,
    /** The sockets that have a call. */
    busy: new Set(),
    get running() {
      return gateway.busy.size;
    },
    mostAtOnce: 0,
    openSockets: () => server.clients.size,
    callsTo: (agent) => gateway.calls.filter((call) => call.agent === agent),
    dropSockets() {
      for (const socket of server.clients) socket.terminate();
    },
    /** The open sockets stay open but hear nothing more, as behind a firewall that forgot them. */
    freezeSockets() {
      for (const socket of server.clients) socket.pause();
    },
    async close() {
      gateway.dropSockets();
      await new Promise((resolve) => server.close(resolve));
    },
  };
  server.on('connection', (socket) => serve(gateway, socket, record));
  return gateway;
}

function serve(gateway, socket, record) {
  const number = ++gateway.connections;
  let signedIn = false;
  let current = null;
  const succeed = (id, payload) => socket.send(JSON.stringify({ type: 'res', id, ok: true, payload }));
  const fail = (id, message) => socket.send(JSON.stringify({ type: 'res', id, ok: false, error: { message } }));

  async function run(id, params) {
    const { agentId: agent, ...rest } = params;
    const call = new GatewayCall({ agent, ...rest, socket: number }, socket, (payload) => succeed(id, payload));
    const prefix = `agent:${agent}:`;
    const refusal = String(params.sessionKey).startsWith(prefix)
      ? gateway.refuse(call)
      : `sessionKey must start with '${prefix}', got: ${params.sessionKey}`;
    if (refusal) return fail(id, refusal);

    current = call;
    if (record) gateway.calls.push(call);
    if (gateway.busy.add(socket).size > gateway.mostAtOnce) {
      // A call is cancelled by its close frame. The `close` event comes later, perhaps after the client's next call.
      const open = [...gateway.busy].filter((each) => each.readyState === each.OPEN);
      gateway.mostAtOnce = Math.max(gateway.mostAtOnce, open.length);
    }
    succeed(id, { status: 'accepted', runId: `run-${++gateway.count}` });
    try {
      const text = await call.play(gateway.answer);
      if (!call.cancelled) call.finish(text);
    } catch (error) {
      fail(id, error.message);
    }
    gateway.busy.delete(socket);
    current = null;
  }

  socket.on('message', (data) => {
    if (current) return void gateway.discarded++;
    let request;
    try {
      request = JSON.parse(data);
    } catch {
      return socket.terminate();
    }
    const { id, method, params } = request;
    if (signedIn) return method === 'agent' ? run(id, params) : fail(id, `unknown method: ${method}`);
    if (method !== 'connect') return fail(id, 'not authenticated');
    signedIn = gateway.token === undefined || params?.auth?.token === gateway.token;
    return signedIn ? succeed(id, { protocol: 3 }) : fail(id, 'invalid operator token');
  });
  socket.on('error', () => socket.close());
  socket.on('close', () => {
    if (!current) return;
    gateway.busy.delete(socket);
    current.cancel();
  });
  socket.send(JSON.stringify({ type: 'event', event: 'challenge', payload: { nonce: `nonce-${number}` } }));
}

/** What an agent was asked, with the means to keep it waiting. */
export class ScriptedCall {
  answered = false;
  cancelled = false;
  #release = (_answer) => undefined;

  constructor(fields) {
    Object.assign(this, fields);
  }

  hold() {
    return new Promise((resolve) => (this.#release = resolve));
  }

  release(answer = CONFIDENT) {
    this.#release(answer);
  }

  cancel() {
    this.cancelled = true;
    this.release();
  }

  /** The text that `answer` gives for this call. */
  async play(answer = (_call) => CONFIDENT) {
    const said = await answer(this);
    return typeof said === 'string' ? said : JSON.stringify(said);
  }
}

class GatewayCall extends ScriptedCall {
  #socket;
  #reply;
  #trace = [];

  constructor(fields, socket, reply) {
    super(fields);
    this.#socket = socket;
    this.#reply = reply;
  }

  tool(name, input, content, isError = false) {
    for (const event of [
      { type: 'tool_call', name, input },
      { type: 'tool_result', name, content: this.#reported(content), is_error: isError },
    ]) {
      this.#trace.push(event);
      this.#reply({ status: 'trace_event', event });
    }
  }

  #reported(content) {
    return typeof content === 'string' ? content.slice(0, this.traceToolResultMax || 3000) : content;
  }

  drop() {
    this.#socket.terminate();
  }

  reply(payload) {
    this.#reply(payload);
  }

  send(text) {
    this.#socket.send(text);
  }

  finish(text) {
    const usage = { input_tokens: 20, output_tokens: 10 };
    const meta = {
      durationMs: 1,
      aborted: false,
      agentMeta: { provider: 'test', model: this.model ?? 'scripted', usage },
    };
    const trace = [...this.#trace, { type: 'text', content: text }];
    this.answered = true;
    this.#reply({ status: 'ok', result: { payloads: [{ text, mediaUrl: null }], meta, trace } });
  }
}
