import { once } from 'node:events';
import { createServer } from 'node:http';
import { Socket } from 'node:net';
import { afterEach, describe, expect, jest, test } from '@jest/globals';
import fc from 'fast-check';
import { WebSocket } from 'ws';
import { Network } from '../../src/base/connections.js';
import { silentLog } from '../../src/base/log.js';
import { Masker } from '../../src/base/masker.js';
import { VirtualClock } from '../../src/base/virtual-clock.js';
import { createGatewayExecutor } from '../../src/executors/gateway/index.js';
import { startGateway } from '../support/gateway.js';
import { until } from '../support/until.js';
import { executorContract, failureOf, makeCall, passTime } from './contract.js';

const token = 'operator-token';

function connect(url, { clock = new VirtualClock(), ...config } = {}) {
  return createGatewayExecutor(
    { url, token, max_concurrency: 10, ...config },
    { clock, log: silentLog, masker: new Masker(), network: new Network({}) },
  );
}

executorContract('gateway', async () => {
  const gateway = await startGateway({ token });
  const answers = {
    answer: () => 'fine',
    hang: (call) => call.hold(),
    failed: () => Promise.reject(new Error('All models exhausted (openai/m): OpenAI HTTP 503: busy')),
    dropped: (call) => call.drop(),
  };
  return {
    executor: connect(gateway.url),
    config: { agent: 'triage' },
    async behave(how) {
      if (how === 'unreachable') await gateway.close();
      else if (how === 'refused') gateway.refuse = () => 'agent not found: triage';
      else gateway.answer = answers[how];
    },
    received: () => gateway.count,
    cancelled: () => gateway.calls.filter((call) => call.cancelled).length,
    close: gateway.close,
  };
});

describe('gateway', () => {
  let gateway, executor, clock;
  async function start(options = {}, config = {}) {
    gateway = await startGateway({ token, ...options });
    clock = new VirtualClock();
    executor = connect(gateway.url, { clock, ...config });
  }
  afterEach(async () => {
    await executor.close();
    await until('every socket to close', () => gateway.openSockets() === 0);
    await gateway.close();
  });
  async function ask({ config = {}, ...rest } = {}) {
    const call = makeCall({ config: { agent: 'triage', ...config }, ...rest });
    const release = await executor.acquire(call);
    return executor.call(call).finally(release);
  }
  const graph = { name: 'query', input: { q: 'up' }, result: '0', is_error: false };

  test('a long result is there whole for its quotes, whether or not the answer comes with the trace again', async () => {
    const log = 'a line of the log\n'.repeat(2000);
    const withTrace = (call) => (call.tool('logs', {}, log), 'fine');
    const without = (call) => {
      call.tool('logs', {}, log);
      call.reply({ status: 'ok', result: { payloads: [{ text: 'fine' }] } });
      return call.hold();
    };
    const isWhole = async () => {
      const { toolCalls, uncutToolCalls } = await ask();
      expect(toolCalls[0].result).toContain('cut to fit');
      return uncutToolCalls()[0].result === log;
    };
    await start({ answer: withTrace });
    expect([await isWhole(), await isWhole()]).toEqual([true, true]);
    await executor.close();
    executor = connect(gateway.url);
    gateway.answer = without;
    expect(await isWhole()).toBe(true);
    gateway.calls.at(-1).release();
    expect(await isWhole()).toBe(true);
  });

  test('ws:// carries no token to a public address, unless the config allows it', async () => {
    await start();
    // The socket stays on loopback, and only reports another peer.
    const address = jest.spyOn(Socket.prototype, '_getpeername').mockReturnValue({ address: '203.0.113.7' });
    const allowed = connect(gateway.url, { allow_plaintext: true });
    const sent = jest.spyOn(WebSocket.prototype, 'send');
    try {
      expect(await failureOf(ask())).toMatchObject({
        message: expect.stringContaining('executors.gateway.allow_plaintext'),
        failure: { isRetryable: false, notSent: true },
      });
      expect(sent.mock.calls.join()).not.toContain(token);
      expect(await allowed.probe()).toMatchObject({ state: 'up' });
      expect(sent.mock.calls.join()).toContain(token);
      for (const near of ['10.1.2.3', '::ffff:172.20.0.2', 'fd00::1']) {
        address.mockReturnValue({ address: near });
        expect(await executor.probe()).toMatchObject({ state: 'up' });
      }
    } finally {
      jest.restoreAllMocks();
    }
  });

  test("sends a step's settings, and records what the agent did", async () => {
    await start({ answer: (call) => (call.tool('query', { q: 'up' }, '0'), 'down') });
    const config = { model: 'big', thinking_level: 'high', session_key: 'checkout' };
    expect(await ask({ config, traceparent: '00-ab-cd-01', prompt: '日本\0?' })).toEqual({
      answer: 'down',
      model: 'test/big',
      usage: { input_tokens: 20, output_tokens: 10 },
      toolCalls: [graph],
    });
    await ask({ config: { session_key: 'agent:triage:checkout', model: '' } });
    await ask();
    await ask();
    const [first, second, ...defaults] = gateway.calls;
    const sessionKey = 'agent:triage:checkout';
    expect(first).toMatchObject({ message: '日本\0?', sessionKey, thinkingLevel: 'high', traceparent: '00-ab-cd-01' });
    expect([second.sessionKey, second.model]).toEqual([sessionKey, undefined]);
    expect(defaults[0].sessionKey).not.toBe(defaults[1].sessionKey);
  });

  test.each([[{ agent: '' }], [{ agent: undefined }], [{ model: ['a'] }]])('refuses the config %j', async (config) => {
    await start();
    const error = await failureOf(ask({ config }));
    expect(error.message).toContain(`executor_config.${Object.keys(config)[0]}`);
    expect([error.failure, gateway.connections]).toEqual([{ isRetryable: false, notSent: true }, 0]);
  });

  test('a storm shares a few sockets, one call at a time on each, most severe first', async () => {
    await start({ answer: async (call) => call.message }, { max_concurrency: 3 });
    const prompts = Array.from({ length: 60 }, (_, index) => `alert ${index}`);
    const replies = await Promise.all(prompts.map((prompt, index) => ask({ prompt, rank: index === 59 ? 0 : 2 })));
    expect(replies.map(({ answer }) => answer)).toEqual(prompts);
    expect(gateway).toMatchObject({ connections: 3, discarded: 0 });
    expect(gateway.calls.findIndex((call) => call.message === 'alert 59')).toBeLessThan(6);
  });

  test('the probe names the cause and the cure, and never the token', async () => {
    await start({ token: 'another' });
    expect(executor.health().state).toBe('unknown');
    expect(await executor.probe()).toMatchObject({
      state: 'down',
      detail: expect.stringMatching(/invalid operator token.*executors.gateway.token to its invoke token/),
    });
    expect((await failureOf(ask())).failure).toEqual({ isRetryable: false, notSent: true });
    gateway.token = token;
    expect((await executor.probe()).state).toBe('up');
    const lost = await connect(`${gateway.url.replace('//', '//bot:hunter2@')}-wrong?key=s3cr3t`).probe();
    expect(lost.detail).toMatch(/400.*executors.gateway.url/);
    expect(lost.detail).not.toMatch(/hunter2|s3cr3t/);
  });

  test('comes back with a gateway that restarted', async () => {
    await start();
    await ask();
    await gateway.close();
    expect((await failureOf(ask({ sideEffect: true }))).failure).toMatchObject({ isRetryable: true, notSent: true });
    expect(executor.health().detail).toContain('ECONNREFUSED');
    gateway = await startGateway({ token, port: gateway.port });
    await ask();
    expect(executor.health().state).toBe('up');
  });

  test('a stale socket costs a read nothing', async () => {
    await start();
    await Promise.all([ask(), ask()]);
    gateway.dropSockets();
    await ask();
    expect(gateway.count).toBe(3);
  });

  test('a silently dead socket is never given a side effect, and a read moves off it', async () => {
    await start();
    await Promise.all([ask(), ask()]);
    gateway.freezeSockets();
    const read = ask();
    await ask({ sideEffect: true });
    for (let beat = 0; beat < 5; beat++) clock.advance(10_000);
    await read;
    expect(gateway.count).toBe(4);
    gateway.dropSockets();
  });

  test('a long call lives while pings are answered, and fails, unrepeated, once they are not', async () => {
    await start();
    await ask();
    gateway.answer = (call) => (call.tool('query', { q: 'up' }, '0'), call.hold());
    let error;
    void failureOf(ask()).then((failure) => (error = failure));
    await until('the call', () => gateway.count === 2);
    for (let beat = 0; beat < 12; beat++) {
      clock.advance(10_000);
      // A round trip on another socket gives the pong time to arrive.
      await executor.probe();
    }
    expect(error).toBeUndefined();
    gateway.freezeSockets();
    await passTime(clock, 'the call to fail', () => error, 10_000);
    expect(error).toMatchObject({
      message: expect.stringContaining('silent for 40 s'),
      failure: { notSent: false, toolCalls: [graph] },
    });
    expect(gateway.count).toBe(2);
    gateway.dropSockets();
  });

  test('a handshake that hangs is given up, by the clock or by the signal', async () => {
    await start();
    const sockets = [];
    const mute = createServer().on('upgrade', (_request, socket) => sockets.push(socket));
    await once(mute.listen(0, '127.0.0.1'), 'listening');
    executor = connect(`ws://127.0.0.1:${mute.address().port}`, { clock });
    const controller = new AbortController();
    const [cancelled, hung] = [failureOf(ask({ signal: controller.signal })), failureOf(ask())];
    await until('both dials', () => sockets.length === 2);
    controller.abort(new Error('timed out'));
    expect((await cancelled).failure.notSent).toBe(true);
    clock.advance(10_000);
    expect(await hung).toMatchObject({ message: expect.stringContaining('no handshake'), failure: { notSent: true } });
    for (const socket of sockets) socket.destroy();
    mute.close();
  });

  test("a provider's rate limit is a wait for a read, and an unknown outcome for a side effect", async () => {
    const limited = () => Promise.reject(new Error('All models exhausted (openai/m): OpenAI HTTP 429: slow down'));
    await start({ answer: limited });
    expect((await failureOf(ask({ sideEffect: true }))).failure.notSent).toBe(false);
    gateway.answer = () => (gateway.count < 4 ? limited() : 'at last');
    let waits = 0;
    const reply = ask({ waiting: (wait) => (waits++, wait) });
    await passTime(clock, 'the last try', () => gateway.count === 4);
    expect([(await reply).answer, waits]).toEqual(['at last', 2]);
  });

  test.each([
    ['All models exhausted (openai/m): OpenAI HTTP 401: bad key', false],
    ['All models exhausted (openai/m): OpenAI HTTP 500: request 429 failed', true],
    ["All models exhausted (anthropic/m): Anthropic API error: Error code: 401 - {'type': 'error'}", false],
    ['All models exhausted (anthropic/m): Anthropic API error: Error code: 413 - too large', false],
    ['All models exhausted (anthropic/m): Anthropic API error: Error code: 529 - overloaded', true],
    ['All models exhausted (openai/m): OpenAI HTTP 429: {"code": "insufficient_quota"}', false],
    ['All models exhausted (openai/m): OpenAI HTTP 403: see the page on rate limits', false],
    ['All models exhausted (openai/m): OpenAI HTTP 502: upstream said HTTP 404', true],
    ['max iterations exceeded: 429', true],
  ])('%j is no rate limit; retryable: %s', async (message, isRetryable) => {
    await start({ answer: (call) => (call.tool('query', { q: 'up' }, '0'), Promise.reject(new Error(message))) });
    expect((await failureOf(ask())).failure).toEqual({ isRetryable, notSent: false, toolCalls: [graph] });
  });

  test('the last line of a long result reaches the record', async () => {
    const log = `starting\n${'GET / 200\n'.repeat(9000)}FATAL: oom`;
    await start({ answer: (call) => (call.tool('logs', {}, log), 'done') });
    expect((await ask()).toolCalls[0].result).toMatch(/^starting\n[^]{8000,8300}FATAL: oom$/);
  });

  test('a refusal that may pass can be retried, even in a side effect', async () => {
    await start({ refuse: () => 'too busy, try later' });
    expect((await failureOf(ask({ sideEffect: true }))).failure).toMatchObject({ isRetryable: true, notSent: true });
  });

  test('tool calls can be read while the call is in flight', async () => {
    await start({ answer: (call) => (call.tool('query', { q: 'up' }, '0'), call.hold()) });
    let soFar;
    const failing = failureOf(ask({ trackWork: (read) => (soFar = read) }));
    await until('the tool call', () => soFar?.().toolCalls[0]?.result === '0');
    gateway.dropSockets();
    expect((await failing).failure.toolCalls).toEqual(soFar().toolCalls);
  });

  test('a prompt that the gateway finds too large was surely not run', async () => {
    await start();
    const error = await failureOf(ask({ prompt: 'a'.repeat(17 * 1024 * 1024), sideEffect: true }));
    expect(error).toMatchObject({
      message: expect.stringContaining('size'),
      failure: { isRetryable: false, notSent: true },
    });
  });

  const aborted = { payloads: [{ text: 'half' }], meta: { aborted: true, agentMeta: { usage: { input_tokens: 7 } } } };
  test.each([
    [
      'an aborted run',
      (call) => call.reply({ status: 'ok', result: aborted }),
      /stopped before/,
      { usage: { input_tokens: 7 } },
    ],
    ['a result with no text', (call) => call.reply({ status: 'ok', result: { payloads: 3 } }), /no text/, {}],
    ['an unknown status', (call) => call.reply({ status: 'maybe' }), /not understood.*maybe/, {}],
    ['a frame that is not JSON', (call) => call.send('<html>'), /not usable JSON/, {}],
    ['a frame that is no object', (call) => call.send('null'), /not a JSON object/, {}],
    ['a frame nested too deeply', (call) => call.send('['.repeat(100_000)), /nested more than/, {}],
  ])('%s is an error with its cause', async (_, misbehave, cause, work) => {
    await start({ answer: (call) => (misbehave(call), call.hold()) });
    const error = await failureOf(ask());
    expect(error).toMatchObject({ message: expect.stringMatching(cause), failure: { notSent: false, ...work } });
  });

  test('junk anywhere in a reply gives an answer or a clear error', async () => {
    await start();
    const junk = fc.jsonValue({ maxDepth: 2 });
    const shaped = (fields) => fc.oneof(junk, fc.record(fields), fc.record(fields));
    const event = shaped({
      type: fc.constantFrom('tool_call', 'tool_result', 'tool_denied'),
      name: junk,
      content: junk,
    });
    const meta = shaped({ agentMeta: shaped({ model: junk, provider: junk, usage: shaped({ input_tokens: junk }) }) });
    const result = shaped({ payloads: fc.array(shaped({ text: junk })), trace: fc.array(event), meta });
    const survives = async (event, result) => {
      gateway.answer = (call) => {
        call.reply({ status: 'trace_event', event });
        call.reply({ status: 'ok', result });
        return 'never read';
      };
      const outcome = await ask().then(
        ({ answer }) => typeof answer,
        ({ name }) => name,
      );
      expect(['string', 'CallError']).toContain(outcome);
    };
    await fc.assert(fc.asyncProperty(event, result, survives), { seed: 5, numRuns: 100 });
  });
});
