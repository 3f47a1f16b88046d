import { once } from 'node:events';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from '@jest/globals';
import { Network } from '../../../src/base/connections.js';
import { LIMITS } from '../../../src/base/limits.js';
import { hideLookalikes } from '../../../src/base/lookalikes.js';
import { Masker } from '../../../src/base/masker.js';
import { fit } from '../../../src/engine/answers/tool-log.js';
import { agentFetch } from '../../../src/executors/agent/fetch.js';
import { textOf } from '../../../src/executors/agent/tool-result.js';
import { compilePipeline } from '../../../src/pipeline/compile/index.js';
import { answer, useTool } from '../../support/provider.js';
import { until } from '../../support/until.js';
import { fastClock, inTurn, KEY, PROTOCOLS, run, startAgent } from './rig.js';

const READER = { tools: ['ops/logs'], write_tools: ['ops/restart'] };
const APPROVED = { sideEffect: true, mayWrite: true };
const start = (options) => startAgent({ agent: READER, clock: fastClock(), ...options });
const sizeOf = ({ body }) => JSON.stringify(body).length;
/** Reads a log of about 20,000 characters in each turn. */
const readLogs = (turns) =>
  inTurn(...Array.from({ length: turns }, (_, turn) => useTool('ops__logs', { text: `log ${turn} `, times: 3300 })));
const withWindow = (chars, refusal, script) => (request) => (sizeOf(request) > chars ? refusal : script(request));

describe.each(PROTOCOLS)('an investigation on %s', (type) => {
  test('outlasts passing faults on any turn, and runs no tool twice', async () => {
    const faults = [{ status: 500 }, null, { status: 502 }, 'drop', { status: 503 }, null, { status: 504 }];
    const investigate = inTurn(useTool('ops__logs'), useTool('ops__logs', { text: 'more' }));
    const { ask, done } = await start({ type, script: (request) => faults.shift() ?? investigate(request) });
    expect(await ask()).toEqual(expect.objectContaining({ answer: answer().text }));
    expect(faults).toEqual([]);
    expect(done()).toEqual(['logs', 'logs']);
  });

  test('is asked at its last turn for what it has, with no tools and no calls in the history', async () => {
    const script = ({ tools, results }) =>
      tools.length ? { text: 'Looking.', ...useTool('ops__logs', { text: `${results.length}!`, times: 2 }) } : answer();
    const { ask, provider } = await start({
      type,
      script,
      agent: { ...READER, max_turns: 3, instructions: 'Be brief.' },
    });
    expect(await ask()).toMatchObject({
      answer: answer().text,
      cutShort: [expect.stringContaining('agents.triage.max_turns is 3')],
    });
    expect(provider.requests).toHaveLength(3);
    const last = provider.requests[2];
    expect(last).toMatchObject({ system: 'Be brief.', tools: [], results: [], asked: 0 });
    expect(last.prompt).toMatch(/Looking[^]*0!0![^]*1!1![^]*Why is checkout failing\?[^]*no more tools/);
  });

  test.each([
    [2500, { status: 400, message: 'prompt is too long: 9 tokens > 8 maximum' }],
    [8000, { status: 400, message: '输入超出模型上限' }],
    [16_000, { status: 413, message: '' }],
    [16_000, { status: 429, message: 'Request too large for some-model' }],
    [16_000, { status: 500, message: 'Context size has been exceeded.' }],
    [50_000, { status: 500, message: 'the runner has stopped' }],
    [50_000, { text: '{"confid', finish: 'length' }],
  ])('goes on in a window of %i characters that says %j', async (chars, refusal) => {
    const { ask, provider, done } = await start({ type, script: withWindow(chars, refusal, readLogs(4)) });
    const reply = await ask();
    expect(reply).toMatchObject({ answer: answer().text, cutShort: [expect.stringMatching(/had to be shortened/)] });
    expect(done()).toHaveLength(4);
    const { results } = provider.requests.at(-1);
    expect(results[3]).toMatch(/^log 3 [^]*log 3 $/);
    expect(results[0].length).toBeLessThanOrEqual(results[3].length);
    expect(reply.toolCalls.map(({ result }) => result.length)).toEqual(Array(4).fill(19_800));
  });
});

describe('at a limit', () => {
  test('a provider that stays down fails the call, soon if there is no work to lose', async () => {
    const { fail, provider } = await start({ script: () => ({ status: 503 }) });
    expect((await fail()).failure).toMatchObject({ isRetryable: true, notSent: false });
    expect(provider.requests).toHaveLength(3);
    provider.script = inTurn(useTool('ops__logs'), { status: 503 });
    expect((await fail()).message).toMatch(/HTTP 503/);
    expect(provider.requests).toHaveLength(3 + 1 + 6);
  });

  test('a cancel ends the wait before a repeat', async () => {
    const clock = { ...fastClock(), after: () => () => undefined };
    const { fail, provider } = await start({ clock, script: () => ({ status: 500 }) });
    const controller = new AbortController();
    const failing = fail({ signal: controller.signal });
    await until('the request', () => provider.requests.length === 1);
    controller.abort(new Error('cancelled by oncall'));
    expect((await failing).message).toBe('cancelled by oncall');
    expect(provider.requests).toHaveLength(1);
  });

  test('an action outlasts a 500 after its write, which is not sent again', async () => {
    const faults = [null, { status: 500 }];
    const act = inTurn(useTool('ops__restart'));
    const { ask, done } = await start({ script: (request) => faults.shift() ?? act(request) });
    expect((await ask(APPROVED)).answer).toBe(answer().text);
    expect(done()).toEqual(['restart']);
  });

  test.each([
    ['one call', () => ({ a: 1 }), 3],
    ['one call with its keys in any order', (turn) => (turn % 2 ? { a: 1, b: 2 } : { b: 2, a: 1 }), 3],
    ['two calls by turns', (turn) => ({ a: turn % 2 }), 4],
  ])('a model that repeats %s is asked for what it has', async (_, inputAt, calls) => {
    const script = ({ tools, results }) => (tools.length ? useTool('ops__logs', inputAt(results.length)) : answer());
    const { ask, done } = await start({ script });
    expect((await ask()).cutShort).toEqual([expect.stringContaining('kept repeating')]);
    expect(done()).toHaveLength(calls);
  });

  test.each([
    ['nothing', { text: '' }],
    ['only thoughts', { text: '<think>Which log next?</think>' }],
    ['a call that its server could not read', { text: 'Next:', finish: 'MALFORMED_FUNCTION_CALL' }],
    ['a call as text', { text: '<tool_call>{"name": "ops__logs", "arguments": {}}</tool_call>' }],
  ])('a model that gives %s in mid-investigation is asked again, and then for what it has', async (_, slip) => {
    const replies = [useTool('ops__logs'), slip, useTool('ops__logs', { text: 'more' }), answer()];
    const { ask, provider, done } = await start({ type: 'openai_compatible', script: () => replies.shift() });
    expect(await ask()).not.toHaveProperty('cutShort');
    expect(done()).toHaveLength(2);

    provider.script = ({ tools, results }) => (!tools.length ? answer() : results.length ? slip : useTool('ops__logs'));
    expect(await ask()).toMatchObject({ answer: answer().text, cutShort: [expect.stringContaining('neither')] });
    expect(provider.requests).toHaveLength(4 + 4);
  });

  test('one repeat between new calls is no circle', async () => {
    const { ask } = await start({ script: inTurn(...[1, 1, 2, 2, 3, 3].map((a) => useTool('ops__logs', { a }))) });
    expect(await ask()).not.toHaveProperty('cutShort');
  });

  test('a model that calls a tool though it has none has no answer, and the tool is not run', async () => {
    const { fail, done } = await start({ script: () => useTool('ops__logs') });
    expect((await fail()).message).toMatch(/had no answer: the agent kept repeating/);
    expect(done()).toHaveLength(3);
  });

  test('a provider that refuses the history for another reason is asked once more, with the whole results', async () => {
    const refusal = { status: 400, message: `a signature is missing for ${KEY}` };
    const read = readLogs(1);
    const script = (request) => (request.asked ? refusal : request.tools.length ? read(request) : answer());
    const { ask, provider } = await start({ script });
    expect((await ask()).cutShort).toEqual([expect.stringMatching(/could not go on.*missing for \[redacted\]/)]);
    expect(provider.requests.at(-1).prompt).toContain('log 0 '.repeat(3300));
  });

  test('an account with no credit is not taken for a full window', async () => {
    const refusal = { status: 400, message: 'Your credit balance is too low to access the Anthropic API.' };
    const read = readLogs(1);
    const { fail, provider } = await start({ script: (request) => (request.asked ? refusal : read(request)) });
    expect((await fail()).message).toMatch(/credit balance/);
    expect(provider.requests).toHaveLength(2);
  });

  test('a verifier with a small window still judges, and the record says what each of the two missed', async () => {
    const verify = withWindow(6000, { status: 400, message: 'no' }, () => answer(0.7));
    const work = inTurn(useTool('ops__logs', { text: 'GET / 200\n', times: 9000 }), useTool('ops__logs'));
    const agent = await start({ script: (request) => (request.model === 'small' ? verify : work)(request) });
    const triage = { executor: 'agent', executor_config: { agent: 'triage' } };
    const verifier = { ...triage, executor_config: { agent: 'triage', model: 'small' } };
    const steps = [{ name: 'triage', ...triage, prompt_template: 'Why?', verifier }];
    expect((await run(compilePipeline({ steps }), agent)).steps[0]).toMatchObject({
      confidence: 0.7,
      cut_short: [
        'the middle of 1 long result was left out (ops/logs)',
        expect.stringMatching(/^verifier: the tool results in its prompt had to be shortened/),
      ],
    });
    expect(agent.provider.requests.at(-1).prompt).toMatch(/GET \/ 200[^]*logs done[^]*The last deploy broke it/);
  });
});

describe('a tool result', () => {
  test.each([53_000, 5_000_000])('of %i characters keeps its start and its end, however often it is cut', (length) => {
    const log = `starting\n${'x'.repeat(length - 20)}\nFATAL: oom`;
    const once = fit(log, 32_768, new Masker());
    for (const kept of [once, fit(once, 300, new Masker())]) {
      expect(kept).toMatch(new RegExp(`^starting\n[^]* of ${length} characters[^]*\nFATAL: oom$`));
    }
    expect(fit(once, 32_768, new Masker())).toBe(once);
  });

  test('shows no part of a secret at either cut', () => {
    const masker = new Masker();
    const secret = `k${'Z9'.repeat(500)}`;
    masker.add(secret);
    for (let pad = 0; pad < 1000; pad += 111) {
      expect(fit(`${'.'.repeat(pad)} ${secret.repeat(100)} ${'.'.repeat(pad)}`, 2000, masker)).not.toMatch(/Z|9Z/);
    }
  });

  test.each([
    'DB_PASSWORD=Zq9Zq9Zq9Zq9',
    'cart:Zq9Zq9Zq9Zq9@tcp(db)',
    `-----BEGIN PRIVATE KEY-----\n${'Zq9Zq9Zq9\n'.repeat(40)}-----END PRIVATE KEY-----`,
  ])('is not cut where a credential would no longer look like one: %#', (line) => {
    const log = `start ${line} ${'. '.repeat(1000)}${line} end`;
    for (let room = 10; room < 2 * line.length + 20; room += 6) {
      expect(hideLookalikes(fit(log, room, new Masker()))).not.toMatch(/Z|q9/);
    }
  });

  test.each([
    [['2 pods'], { pods: ['a', 'b'] }, '2 pods\n{"pods":["a","b"]}'],
    [[], { pods: [] }, '{"pods":[]}'],
    [[], { result: [] }, '{"result":[]}'],
    [['{ "b": 2, "a": 1 }'], { a: 1, b: 2 }, '{ "b": 2, "a": 1 }'],
    [['up'], { result: 'up' }, 'up'],
    [['a', 'b'], { result: ['a', 'b'] }, 'a\nb'],
  ])('with the texts %j and the data %j says each thing once', (texts, structuredContent, expected) => {
    expect(textOf({ content: texts.map((text) => ({ type: 'text', text })), structuredContent })).toBe(expected);
  });
});

describe('a reply that would fill the heap', () => {
  test('is refused for its values, or for its size after decompression', async () => {
    const bodies = {
      '/dense': `[${'0,'.repeat(LIMITS.jsonValues)}0]`,
      '/long': ' '.repeat(LIMITS.agentMessageBytes + 1),
      '/events': `data: {"text":"\\"${','.repeat(LIMITS.jsonValues)}"}\n\n${'data: [0,0,0]\n\n'.repeat(LIMITS.jsonValues / 2)}`,
    };
    const server = createServer(({ url }, response) =>
      response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(bodies[url], { level: 1 })),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const read = async (path) =>
      (await agentFetch(new Network({}))(`http://127.0.0.1:${server.address().port}${path}`)).text();
    try {
      await expect(read('/dense')).rejects.toThrow(`more than ${LIMITS.jsonValues} values`);
      await expect(read('/long')).rejects.toThrow(`more than ${LIMITS.agentMessageBytes} bytes`);
      expect((await read('/events')).length).toBe(bodies['/events'].length);
    } finally {
      server.closeAllConnections();
      server.close();
    }
  });

  test('with too many tool calls has none of them made', async () => {
    const tools = Array.from({ length: LIMITS.toolCallsPerReply + 1 }, () => ({ name: 'ops__logs', input: {} }));
    const { fail, done } = await start({ script: () => ({ tools }) });
    expect((await fail()).message).toContain(`more than ${LIMITS.toolCallsPerReply} tools`);
    expect(done()).toEqual([]);
  });
});
