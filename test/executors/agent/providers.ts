import { describe, expect, test } from '@jest/globals';
import { printsToolCall } from '../../../src/executors/agent/printed-call.js';
import { answer, startProvider } from '../../support/provider.js';
import { executorContract } from '../contract.js';
import { KEY, PROTOCOLS, startAgent } from './rig.js';

const BEHAVIOURS = {
  answer: answer(),
  hang: 'hang',
  dropped: 'drop',
  refused: { status: 400 },
  failed: { status: 500 },
};

for (const type of PROTOCOLS) {
  executorContract(`agent on ${type}`, async () => {
    const { executor, provider } = await startAgent({ type });
    return {
      executor,
      config: { agent: 'triage' },
      behave: (how) => (how === 'unreachable' ? provider.close() : (provider.script = () => BEHAVIOURS[how])),
      received: () => provider.requests.length,
      cancelled: () => provider.cancelled,
      close: provider.close,
    };
  });
}

describe.each(PROTOCOLS)('an agent on %s', (type) => {
  test('gets its instructions and the prompt, and reports the model and the tokens', async () => {
    const { ask, provider } = await startAgent({ type, agent: { instructions: `Be brief. ${KEY}` } });
    expect(await ask({ prompt: 'Why is 決済\0 down?' })).toEqual({
      answer: answer().text,
      model: 'main/some-model',
      usage: { input_tokens: 100, output_tokens: 20 },
      toolCalls: [],
    });
    expect(provider.requests).toMatchObject([
      { protocol: type, model: 'some-model', system: 'Be brief. [redacted]', prompt: 'Why is 決済\0 down?', tools: [] },
    ]);
  });

  test.each([
    ['cut off', { ...answer(), finish: 'length' }, /cut off by the model's token limit/],
    ['filtered', { ...answer(), finish: 'filter' }, /content filter/],
    ['given up by the server', { ...answer(), finish: 'abort' }, /cut off \(abort\)/],
    ['empty', { text: ' ' }, /empty answer/],
    ['a printed tool call', { text: `[TOOL_CALLS]logs[ARGS]{}\n${answer().text}` }, /printed a tool call as text/],
  ])('a reply that is %s is no answer, and its tokens still count', async (_, reply, message) => {
    const { fail } = await startAgent({ type, script: () => reply });
    expect(await fail()).toMatchObject({
      message: expect.stringMatching(message),
      failure: { model: 'main/some-model', usage: { input_tokens: 100 } },
    });
  });

  test.each([
    [{ status: 404 }, false, /providers\.main\.base_url/],
    [{ status: 429, code: 'insufficient_quota', message: 'Check your plan' }, false, /HTTP 429: Check your plan/],
    [{ status: 429, message: 'Request too large for some-model' }, false, /too large/],
    [{ status: 401, message: `bad key ${KEY}` }, false, /providers\.main\.api_key\): bad key \[redacted\]/],
    [{ status: 503, headers: { 'retry-after': '7' } }, true, /HTTP 503/],
    [{ status: 200 }, true, /provider main/],
  ])('%j is sent once in a side effect', async (reply, isRetryable, message) => {
    const { fail, provider } = await startAgent({ type, script: () => reply });
    const error = await fail({ sideEffect: true });
    expect(error.message).toMatch(message);
    expect(error.failure).toMatchObject({ isRetryable, notSent: !isRetryable });
    expect(error.failure.retryAfterMs).toBe(reply.headers && 7000);
    expect(provider.requests).toHaveLength(1);
  });

  test('does not take its key along on a redirect', async () => {
    const elsewhere = await startProvider();
    const redirect = { status: 307, headers: { location: `${elsewhere.url}/messages` } };
    const { fail } = await startAgent({ type, script: () => redirect });
    const error = await fail().finally(elsewhere.close);
    expect(error.message).toMatch(/redirects are not followed/);
    expect(elsewhere.requests).toEqual([]);
  });
});

describe('choosing a model', () => {
  test("a step's model overrides the agent's, and only its first slash divides", async () => {
    const vllm = await startProvider();
    const { ask, provider } = await startAgent({
      providers: { vllm: { type: 'openai_compatible', base_url: vllm.url } },
    });
    await ask({ config: { agent: 'triage', model: 'vllm/Qwen/Qwen3-32B' } }).finally(vllm.close);
    await ask({ config: { agent: 'triage', model: 'smaller' } });
    await ask({ config: { agent: 'triage', model: '' } });
    expect(vllm.requests.map(({ model, headers }) => [model, headers.authorization])).toEqual([
      ['Qwen/Qwen3-32B', undefined],
    ]);
    expect(provider.requests.map(({ model }) => model)).toEqual(['smaller', 'some-model']);
  });

  test.each([
    [{ agent: 'triag' }, 'no agent "triag" under agents; did you mean "triage"?'],
    [{ agent: 'constructor' }, 'no agent "constructor"'],
    [{ agent: 'triage', model: 'mian/x' }, 'not under providers; did you mean "main"?'],
    [{ agent: 'triage', model: 'main/' }, 'PROVIDER/MODEL'],
  ])('%j is refused for good', async (config, message) => {
    const { fail } = await startAgent();
    expect(await fail({ config })).toMatchObject({
      message: expect.stringContaining(message),
      failure: { isRetryable: false, notSent: true },
    });
  });

  test("Anthropic's base_url may leave /v1 out", async () => {
    const proxy = await startProvider();
    const { ask } = await startAgent({ provider: { base_url: proxy.url.replace('v1', '') } });
    await ask().finally(proxy.close);
    expect(proxy.requests).toHaveLength(1);
  });

  test('a missing key is named, and none is taken from the environment', async () => {
    const { fail, provider } = await startAgent({ provider: { api_key: undefined } });
    process.env.ANTHROPIC_API_KEY = KEY;
    const error = await fail().finally(() => delete process.env.ANTHROPIC_API_KEY);
    expect(error).toMatchObject({
      message: expect.stringContaining('providers.main.api_key is not set'),
      failure: { isRetryable: false, notSent: true },
    });
    expect(provider.requests).toEqual([]);
  });
});

describe('what local models print', () => {
  const offered = new Set(['k8s__logs']);
  const good = answer().text;

  test.each([
    '<tool_call>\n{"name": "k8s__logs", "arguments": {"pod": "a"}}\n</tool_call>',
    '<tool_call>\n<function=k8s__logs>\n<parameter=pod>\na\n</parameter>\n</function>',
    '<function=k8s__logs>{"pod": "a"}</function>',
    '<|python_tag|>{"name": "k8s__logs", "parameters": {}}',
    '{"name": "get_logs", "parameters": {"pod": "a"}}',
    '```json\n{\n  "arguments": {"pod": "a"},\n  "name": "get_logs"\n}\n```',
    '{"type": "function", "function": {"name": "k8s__logs", "arguments": "{}"}}',
    '{"type": "tool_use", "name": "k8s__logs", "input": {}}',
    '{"tool": "k8s__logs", "args": {}}',
    "{'name': 'k8s__logs', 'arguments': {'pod': 'a'}}",
    '[TOOL_CALLS] [{"name": "k8s__logs", "arguments": {}}]',
    '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>k8s__logs',
    '<|channel|>commentary to=functions.k8s__logs <|constrain|>json<|message|>{}',
    '```tool_code\nprint(default_api.k8s__logs(pod="a"))\n```',
    '[k8s__logs(pod="a")]',
    'Thought: I need logs.\nAction: k8s__logs\nAction Input: {"pod": "a"}',
    '{"name": "k8s__logs", "arguments": {}, "confidence": 0.9, "summary": "Looking."}',
  ])('%j is a tool call, whatever answer comes with it', (call) => {
    for (const text of [call, `${call}\n${good}`, `${good}\n${call}`]) expect(printsToolCall(text, offered)).toBe(true);
  });

  test.each([
    `I ran k8s__logs(pod="a") and looked at up{job="api"}.\n${good}`,
    answer(0.9, 'The chat service logs a bare <tool_call> tag and [TOOL_CALLS].').text,
    answer(0.9, 'Roll back.', { proposal: { name: 'k8s__logs', arguments: { pod: 'a' } } }).text,
    answer(0.9, 'Roll back.', { action: 'rollback', parameters: { to: 41 } }).text,
    `The pod is {"name": "api", "args": ["--port=80"]}\nrate(errors[5m])\n${good}`,
  ])('%j is an answer', (text) => {
    expect(printsToolCall(text, offered)).toBe(false);
  });

  test.each(['<think>', ''])('thinking aloud after %j is no part of the answer', async (opening) => {
    const text = `${opening}Perhaps ${answer(0.2).text}, or a <tool_call>?</think>${good}`;
    const { ask } = await startAgent({ type: 'openai_compatible', script: () => ({ text, finish: 'eos' }) });
    expect((await ask()).answer).toBe(good);
  });
});
