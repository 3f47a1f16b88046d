import { ScriptedCall } from './gateway.js';

const PARAMS = ['agentId', 'sessionKey', 'message', 'idempotencyKey', 'timeout', 'model', 'thinking'];
const PROVIDER_ERRORS = {
  400: 'LLM request failed: provider rejected the request schema or tool payload.',
  429: '⚠️ API rate limit reached. Please try again later.',
};

const invalid = (message) => ({ error: { code: 'INVALID_REQUEST', message } });

/** What the OpenClaw stand-in does for a client that has signed in. */
export const METHODS = {
  async agent(openclaw, { params, traceparent }, client) {
    const refusal = refuseTurn(openclaw, params, client);
    if (refusal) return client.respond(invalid(refusal));
    const runId = params.idempotencyKey;
    const known = openclaw.runs.get(runId);
    if (known) return client.respond(known.result ?? { payload: { runId, status: 'in_flight' } });

    const sessionKey = params.sessionKey.toLowerCase();
    const run = { runId, sessionKey, owner: client.deviceId };
    openclaw.runs.set(runId, run);
    client.respond({ payload: { runId, sessionKey, status: 'accepted' } });
    run.ended = runTurn(openclaw, run, { ...params, traceparent }, client).then(({ error, ...payload }) => {
      run.result = { error, payload: { runId, ...payload } };
      client.respond(run.result);
    });
  },

  async 'agent.wait'(openclaw, { params: { runId, timeoutMs } }, client) {
    const run = openclaw.runs.get(runId);
    await new Promise((resolve) => {
      setTimeout(resolve, timeoutMs).unref();
      run?.ended.then(resolve);
    });
    const ending = run?.result && { status: run.result.payload.status, endedAt: Date.now() };
    client.respond({ payload: { runId, status: 'timeout', ...ending } });
  },

  'chat.abort'(openclaw, { params: { runId, sessionKey } }, client) {
    const run = openclaw.runs.get(runId);
    if (!run || run.result) return client.respond({ payload: { aborted: false, runIds: [] } });
    if (run.sessionKey !== sessionKey.toLowerCase()) return client.respond(invalid('runId does not match sessionKey'));
    if (run.owner !== client.deviceId && !client.scopes.includes('operator.admin')) {
      return client.respond(invalid('unauthorized'));
    }
    run.call?.cancel();
    client.respond({ payload: { aborted: true, runIds: [runId] } });
  },
};

function refuseTurn({ agents }, params, { scopes }) {
  const unknown = Object.keys(params).find((name) => !PARAMS.includes(name));
  if (unknown) return `invalid agent params: unexpected property '${unknown}'`;
  if (!Number.isInteger(params.timeout)) return 'invalid agent params: timeout must be integer';
  if (agents && !agents.includes(params.agentId)) return `invalid agent params: unknown agent id "${params.agentId}"`;
  if (!params.sessionKey.startsWith(`agent:${params.agentId}:`)) return 'the session key belongs to another agent';
  if (params.model && !scopes.includes('operator.admin')) return 'model overrides are not authorized for this caller';
  if (/^\s*\/new\b/.test(params.message)) return 'missing scope: operator.admin';
  return undefined;
}

async function runTurn(openclaw, run, params, client) {
  const failed = (message) => ({ status: 'error', error: { code: 'UNAVAILABLE', message } });
  const [provider, model] = (params.model ?? 'mock/m1').split('/');
  if (provider === 'unknown') return failed(`Unknown model: ${params.model}.`);
  const tools = [];
  let failures = 0;
  const result = (payloads, meta) => {
    const usage = { input: 100 * (tools.length + 1), output: 20 * (tools.length + 1), cacheRead: 0, cacheWrite: 0 };
    const toolSummary = { calls: tools.length, tools: [...new Set(tools)], failures };
    return { payloads, meta: { agentMeta: { provider, model, usage }, toolSummary, ...meta } };
  };
  const incomplete = (text) => ({
    status: 'error',
    result: result([{ text, isError: true }], { error: { kind: 'incomplete_turn' } }),
  });
  if (openclaw.history.has(run.sessionKey + run.runId)) return incomplete('⚠️ Agent run failed.');

  const call = (run.call = new ScriptedCall({
    agent: params.agentId,
    sessionKey: run.sessionKey,
    message: params.message,
    model: `${provider}/${model}`,
    thinkingLevel: params.thinking,
    traceparent: params.traceparent,
    stopReason: 'stop',
    tool(name, args, text, isError = false) {
      const toolCallId = `call${tools.push(name)}`;
      if (isError) failures++;
      for (const data of [
        { phase: 'start', name, toolCallId, args },
        { phase: 'result', name, toolCallId, isError, result: { content: [{ type: 'text', text }] } },
      ]) {
        const payload = { runId: run.runId, stream: 'tool', data };
        if (client.caps.includes('tool-events')) client.send({ type: 'event', event: 'agent', payload });
      }
    },
  }));
  openclaw.calls.push(call);
  try {
    const text = await call.play(openclaw.answer);
    if (call.cancelled) return { status: 'timeout', summary: 'aborted', stopReason: 'rpc' };
    call.answered = true;
    openclaw.history.add(run.sessionKey + run.runId);
    if (!text) return incomplete("⚠️ Agent couldn't generate a response. Please try again.");
    const notices = call.stopReason === 'length' ? [{ text: '⚠️ Reply truncated.' }] : [];
    return { status: 'ok', result: result([{ text }, ...notices], { stopReason: call.stopReason }) };
  } catch ({ status, message }) {
    return failed(PROVIDER_ERRORS[status] ?? message);
  }
}
