import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, expect, test } from '@jest/globals';
import { LIMITS } from '../../../src/base/limits.js';
import { useTool } from '../../support/provider.js';
import { until } from '../../support/until.js';
import { inTurn, isAlive, KEY, startAgent } from './rig.js';

const OPERATOR = { tools: ['ops/*', 'ops/exec'], write_tools: ['ops/restart'] };
const APPROVED = { sideEffect: true, mayWrite: true };
const start = (options) => startAgent({ stdio: true, ...options });
const together = (...replies) => ({ tools: replies.flatMap(({ tools }) => tools) });

describe('which tools an agent gets', () => {
  test('a write tool is for an approved task alone, even under a star, and restating needs no server', async () => {
    const { ask, fail, provider, pids } = await start({ agent: OPERATOR });
    await ask({ ...APPROVED, purpose: 'restate', isRestating: true });
    expect(pids()).toEqual([]);
    for (const call of [{}, { sideEffect: true }, { ...APPROVED, purpose: 'verify' }]) await ask(call);
    await fail(APPROVED);
    expect(provider.requests.map(({ tools }) => [tools.length, tools.includes('ops__restart')])).toEqual([
      [0, false],
      [6, false],
      [6, false],
      [6, false],
      [7, true],
    ]);
  });

  test('names that a provider would refuse or confuse each reach their own tool', async () => {
    const script = (request) => inTurn(together(...request.tools.map((name) => useTool(name))))(request);
    const { ask } = await start({ agent: OPERATOR, script });
    const { toolCalls } = await ask();
    expect(new Set(toolCalls.map(({ name }) => name)).size).toBe(6);
    for (const { name, result } of toolCalls) expect(`ops/${result}`).toBe(`${name} done`);
  });

  test('what was not offered, or makes no sense, is refused and recorded, and the model is told', async () => {
    const names = ['ops__restart', 'ops__exec', 'constructor', '__proto__'];
    const calls = [...names.map((name) => useTool(name)), useTool('ops__logs', '{"pod'), useTool('ops__logs', '[]')];
    const { ask, provider, done } = await start({
      type: 'openai_compatible',
      agent: { ...OPERATOR, tools: ['ops/logs'] },
      script: inTurn(together(...calls)),
    });
    const { toolCalls } = await ask();
    expect(toolCalls.map(({ name }) => name).sort()).toEqual([...names, 'ops/logs', 'ops/logs'].sort());
    for (const call of toolCalls)
      expect(call).toMatchObject({ is_error: true, result: expect.stringMatching(/^refused/) });
    expect(provider.requests[1].results[0]).toMatch(/unavailable tool 'ops__restart'/);
    expect(done()).toEqual([]);
  });

  test('a misspelt write tool is an error, since the star would hand the real one out', async () => {
    const { fail, provider, executor } = await start({ agent: { ...OPERATOR, write_tools: ['ops/restrat'] } });
    const message = 'agents.triage.write_tools lists ops/restrat, which that MCP server lacks; did you mean "restart"?';
    expect(await fail()).toMatchObject({ message, failure: { isRetryable: false, notSent: true } });
    expect(await executor.probe()).toMatchObject({ state: 'down', detail: message });
    expect(provider.requests).toEqual([]);
  });
});

describe('tool results', () => {
  test('are masked, then cut to fit, for the model and the record alike', async () => {
    const text = `user=ada@example.com key ${KEY} card 4111-1111 `;
    const { ask, provider } = await start({
      agent: OPERATOR,
      redact: { labels: ['user'], patterns: ['\\d{4}-\\d{4}'] },
      script: inTurn(
        useTool('ops__logs', { text, then: 'refuse' }),
        together(...Array(12).fill(useTool('ops__logs', { text, times: 5000 }))),
      ),
    });
    const { toolCalls } = await ask();
    const { results } = provider.requests.at(-1);
    expect(toolCalls.map(({ result }) => result).sort()).toEqual([...results].sort());
    expect(toolCalls[0]).toMatchObject({ is_error: true, result: 'user=[redacted] key [redacted] card [redacted] ' });
    expect(JSON.stringify(toolCalls)).not.toMatch(/ada@|sk-|4111/);
    for (const result of results.slice(1)) expect(result).toMatch(`of ${text.length * 5000} characters`);
    expect(Math.max(...results.map(({ length }) => length))).toBeLessThan(LIMITS.toolResultChars + 200);
    expect(results.join('').length).toBeLessThan(LIMITS.toolResultsChars + 3 * 2200);
  });
});

describe('when things go wrong between tools', () => {
  test('an action that passes max_turns fails with the work so far, and tools that nobody would read are not run', async () => {
    const { fail, done } = await start({
      agent: { ...OPERATOR, max_turns: 3 },
      script: () => useTool('ops__logs'),
    });
    expect(await fail(APPROVED)).toMatchObject({
      message: expect.stringContaining('agents.triage.max_turns'),
      failure: { usage: { input_tokens: 300, output_tokens: 60 }, toolCalls: [{ name: 'ops/logs' }, {}] },
    });
    expect(done()).toEqual(['logs', 'logs']);
  });

  test("a failure is no sure refusal after the model's first turn, whatever tools ran", async () => {
    const { fail, provider, done } = await start({ agent: OPERATOR });
    for (const tool of ['logs', 'restart']) {
      provider.script = inTurn(useTool(`ops__${tool}`), { status: 400 });
      expect((await fail(APPROVED)).failure).toMatchObject({ notSent: false, toolCalls: [{ name: `ops/${tool}` }] });
    }
    provider.script = () => ({ ...useTool('ops__restart'), finish: 'length' });
    expect((await fail(APPROVED)).failure.notSent).toBe(false);
    expect(done()).toEqual(['logs', 'restart']);
  });

  test('each write waits for a last word from the engine', async () => {
    const script = inTurn(useTool('ops__logs'), together(useTool('ops__restart'), useTool('ops__restart')));
    const { ask, fail, done } = await start({ agent: OPERATOR, script });
    const asked = [];
    const saying = (word) => ({ ...APPROVED, mayStillAct: async () => (asked.push(done().at(-1)), word) });
    await fail(saying(false));
    expect(done()).toEqual(['logs']);
    await ask(saying(true));
    expect(done()).toEqual(['logs', 'logs', 'restart', 'restart']);
    expect(asked).toEqual(['logs', 'logs', 'restart']);
  });

  test('a server that dies under a read is started again, and ends with the executor', async () => {
    const script = inTurn(useTool('ops__logs', { then: 'die' }), useTool('ops__logs', { then: 'chatter' }));
    const { ask, executor, pids, fail } = await start({ agent: OPERATOR, script });
    expect((await ask()).toolCalls).toMatchObject([
      { is_error: true, result: expect.stringContaining('panic: out of memory') },
      { is_error: false, result: 'logs done' },
    ]);
    expect(pids().map(isAlive)).toEqual([false, true]);
    await executor.close();
    expect((await fail()).message).toMatch(/shut down/);
    expect(pids().map(isAlive)).toEqual([false, false]);
  });

  test('a server that dies under a write ends the call: the model gets no chance to do it again', async () => {
    const script = () => together(useTool('ops__restart', { then: 'die' }), useTool('ops__restart'));
    const { fail, done, provider } = await start({ agent: OPERATOR, script });
    expect(await fail(APPROVED)).toMatchObject({
      message: expect.stringContaining('ops/restart was called, and what came of it is unknown'),
      failure: { notSent: false, isRetryable: false, toolCalls: [{ name: 'ops/restart' }] },
    });
    expect(done()).toEqual(['restart']);
    expect(provider.requests).toHaveLength(1);
  });

  test('an action whose every write failed is a failure, whatever the model says of it', async () => {
    const refused = useTool('ops__restart', { then: 'refuse', text: 'forbidden' });
    const { ask, fail, provider } = await start({
      agent: OPERATOR,
      script: inTurn(useTool('ops__logs'), refused),
    });
    expect(await fail(APPROVED)).toMatchObject({
      message: expect.stringMatching(/every write tool call failed \(ops\/restart: .*forbidden/),
      failure: { notSent: false },
    });
    provider.script = inTurn(refused, useTool('ops__restart'));
    expect((await ask(APPROVED)).toolCalls).toHaveLength(2);
  });

  test('an action that called no write tool is not done, whatever the model says of it', async () => {
    const { ask, fail, provider } = await start({ agent: OPERATOR, script: inTurn(useTool('ops__logs')) });
    expect(await fail(APPROVED)).toMatchObject({
      message: expect.stringMatching(/called no write tool, and said: .*The last deploy/),
      failure: { isRetryable: false },
    });
    // A tool with no mark may have done it.
    provider.script = inTurn(useTool('ops__exec'));
    expect((await ask(APPROVED)).toolCalls).toHaveLength(1);
  });

  test('what looks like a credential is hidden from a model that only reads, and a page token is not', async () => {
    const text = 'DB_PASSWORD=hunter2hunter2 {"nextPageToken": "CiAKGjBpNDd2Nmp2Zml2"}';
    const { ask, provider } = await start({ agent: OPERATOR, script: inTurn(useTool('ops__logs', { text })) });
    const hidden = text.replace('hunter2hunter2', '[redacted]');
    expect((await ask()).toolCalls[0].result).toBe(hidden);
    expect(provider.requests.at(-1).results).toEqual([hidden]);
    expect((await ask({ sideEffect: true })).toolCalls[0].result).toBe(text);
  });

  test('a cancel reaches the tool, and leaves the server to the other runs', async () => {
    const script = inTurn(useTool('ops__logs', { then: 'hang' }));
    const { ask, fail, done, pids, provider } = await start({ agent: OPERATOR, script });
    const controller = new AbortController();
    let soFar;
    const failing = fail({ signal: controller.signal, trackWork: (read) => (soFar = read) });
    await until('the tool call', () => done().length === 1);
    expect(soFar()).toMatchObject({ usage: { input_tokens: 100 }, toolCalls: [{ name: 'ops/logs' }] });
    controller.abort(new Error('cancelled by oncall'));
    expect(await failing).toMatchObject({
      message: 'cancelled by oncall',
      failure: { usage: { input_tokens: 100 }, toolCalls: [{ name: 'ops/logs' }] },
    });
    await until('the server to hear of it', () => done().includes('cancelled'));
    provider.script = inTurn();
    await ask();
    expect(pids()).toHaveLength(1);
  });

  test.each([
    [{ command: 'no-such-mcp-server' }, false, /could not be started \(check mcp_servers\.ops\.command\).*ENOENT/],
    [
      { command: process.execPath, args: ['-e', `console.error('no kubeconfig ${KEY}')`] },
      true,
      /kubeconfig \[redacted/,
    ],
  ])('a server that cannot start says why', async (ops, isRetryable, message) => {
    const { fail } = await start({ agent: OPERATOR, mcp_servers: { ops } });
    expect(await fail()).toMatchObject({
      message: expect.stringMatching(message),
      failure: { isRetryable, notSent: true },
    });
  });
});

test('the probe starts each server and counts the tools, asking no model', async () => {
  const { executor, provider } = await start({ agent: OPERATOR });
  expect(await executor.probe()).toMatchObject({
    state: 'up',
    detail: expect.stringContaining('agent triage has 6 tools and 1 write tool'),
  });
  expect(provider.requests).toEqual([]);
});

test.each([
  [401, false, /check mcp_servers\.ops\.headers/],
  [404, false, /check mcp_servers\.ops\.url/],
  [503, true, /HTTP 503/],
])('an HTTP server gets its headers, and its %i is explained', async (status, isRetryable, message) => {
  const sent = [];
  const server = createServer((request, response) => {
    sent.push(request.headers.authorization);
    response.writeHead(status, { connection: 'close' }).end(`no luck with ${request.headers.authorization}`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const ops = { url: `http://127.0.0.1:${server.address().port}/mcp`, headers: { Authorization: `Bearer ${KEY}` } };
  const { fail } = await start({ agent: OPERATOR, mcp_servers: { ops } });
  const error = await fail().finally(() => server.close());
  expect(error).toMatchObject({ message: expect.stringMatching(message), failure: { isRetryable, notSent: true } });
  expect(error.message).not.toContain(KEY);
  expect(sent).toEqual([`Bearer ${KEY}`]);
});
