import { describe, expect, test } from '@jest/globals';
import { answer, useTool } from '../../support/provider.js';
import { fastClock, startAgent } from './rig.js';

const start = (script, agent) =>
  startAgent({ type: 'openai_compatible', script, clock: fastClock(), agent: { tools: ['ops/logs'], ...agent } });
const call = (input, fields) => ({
  id: 'c1',
  type: 'function',
  function: { name: 'ops__logs', arguments: input },
  ...fields,
});
const said = (message, finish_reason = 'tool_calls') => ({ raw: { choices: [{ message, finish_reason }] } });
const then = (first) => (request) => (request.results.length ? answer() : first);
const sentBack = ({ requests }) => requests.at(-1).body.messages.find(({ role }) => role === 'assistant');

describe('what compatible servers send', () => {
  test.each([
    ['input as an object', { tool_calls: [call({ text: 'hi' })] }, [{ text: 'hi' }]],
    ['input encoded twice', { tool_calls: [call(JSON.stringify('{"text":"hi"}'))] }, [{ text: 'hi' }]],
    ...[{}, '', ' ', null, 'null', undefined].map((none) => [
      `${JSON.stringify(none)} for no input`,
      { tool_calls: [call(none)] },
      [{}],
    ]),
    ['no id', { tool_calls: [call('{}', { id: undefined })] }, [{}]],
    ['one id twice', { tool_calls: [call('{"times":1}'), call('{"times":2}')] }, [{ times: 1 }, { times: 2 }]],
    ['an empty id and role', { role: '', tool_calls: [call('{}', { id: '' })] }, [{}]],
    ['the older function_call', { function_call: call('{}').function }, [{}]],
    ['a marker in the name', { tool_calls: [{ function: { name: 'ops__logs<|channel|>commentary' } }] }, [{}]],
  ])('a call with %s runs', async (_, message, inputs) => {
    const { ask, provider } = await start(then(said(message, 'stop')));
    expect((await ask()).toolCalls).toMatchObject(inputs.map((input) => ({ input, is_error: false })));
    const ids = sentBack(provider).tool_calls.map(({ id }) => id);
    expect(new Set(ids.filter(Boolean)).size).toBe(inputs.length);
  });

  test('input that was cut off is not guessed at, and does not go back as it was', async () => {
    const { ask, provider, done } = await start(then(said({ tool_calls: [call('{"text": "ap')] })));
    expect((await ask()).toolCalls).toMatchObject([{ is_error: true }]);
    expect(done()).toEqual([]);
    expect(sentBack(provider).tool_calls[0].function.arguments).toBe('{}');
  });

  test('signatures and reasoning go back as they came, and nothing else does', async () => {
    const signed = call('{}', { extra_content: { google: { thought_signature: 'c2ln', more: 1 } } });
    const extras = {
      reasoning_content: 'Look first.',
      reasoning_details: [{ type: 'reasoning.encrypted', data: 'x' }],
    };
    const { ask, provider } = await start(then(said({ tool_calls: [signed], ...extras })));
    await ask();
    expect(sentBack(provider)).toEqual({ role: 'assistant', content: null, tool_calls: [signed], ...extras });

    provider.script = then(said({ tool_calls: [call('{}')], reasoning: 'As Groq and Cerebras send it.' }));
    await ask();
    expect(sentBack(provider)).toEqual({ role: 'assistant', content: null, tool_calls: [call('{}')] });
  });

  test.each([
    [
      { error: { code: 402, message: 'Provider returned error', metadata: { raw: 'no credits' } } },
      /402.*no credits/,
      false,
    ],
    [{ choices: [{ message: { content: answer().text }, error: { code: 502, message: 'lost it' } }] }, /lost it/, true],
    [{ error: 'no model is loaded' }, /no model is loaded/, true],
    [[{ error: { code: 404, message: 'no such model' } }], /no such model/, false],
  ])('a 200 with %j is an error that keeps its cause', async (raw, message, isRetryable) => {
    const { fail } = await start(() => ({ raw }));
    expect(await fail()).toMatchObject({ message: expect.stringMatching(message), failure: { isRetryable } });
  });

  test("odd fields beside the answer do not spoil it, and DeepSeek's cached tokens count", async () => {
    const { raw } = said({ content: answer().text, reasoning: { tokens: 3 }, tool_calls: null }, 'STOP');
    const usage = { prompt_tokens: '90', completion_tokens: 5, prompt_cache_hit_tokens: 64 };
    const { ask } = await start(() => ({ raw: { ...raw, id: 7, created: '2027-01-01', usage } }));
    expect(await ask()).toMatchObject({ answer: answer().text, usage: { input_tokens: 90, cache_read_tokens: 64 } });
  });

  test('a call that Groq could not parse is asked for again', async () => {
    const replies = [
      { status: 400, code: 'tool_use_failed', message: 'Failed to call a function.' },
      useTool('ops__logs'),
    ];
    const { ask } = await start(() => replies.shift() ?? answer());
    expect((await ask()).toolCalls).toHaveLength(1);
  });
});

describe('what compatible servers refuse', () => {
  const turns = ({ messages = [] }) => messages.filter(({ role }) => role === 'assistant');
  const thinking = said({ tool_calls: [call('{}')], reasoning_content: 'Look first.' });

  test.each([
    [
      "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
      (body) => body.reasoning_effort !== 'none',
    ],
    [
      'Function tools are not supported in /v1/chat/completions. Please use /v1/responses instead.',
      (body) => body.messages,
    ],
    [
      "property 'reasoning_content' is unsupported",
      (body) => turns(body).some((turn) => 'reasoning_content' in turn),
      thinking,
    ],
    [
      'thinking is enabled but reasoning_content is missing in assistant tool call message',
      (body) => turns(body).some((turn) => !turn.reasoning_content),
    ],
    [
      "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
      (body) => body.max_completion_tokens !== 500 || body.max_tokens,
    ],
    [
      'messages: text content blocks must contain non-whitespace text',
      (body) => turns(body).some(({ content }) => content === '\n\n'),
      { text: '\n\n', ...useTool('ops__logs') },
    ],
    ['System role not supported', (body) => body.messages[0].role === 'system'],
    ['Extra inputs are not permitted: cache_control', (body) => JSON.stringify(body).includes('cache_control')],
  ])(
    'after "%s" the request is mended, and later ones too',
    async (message, isRefused, first = useTool('ops__logs')) => {
      let refusals = 0;
      const script = (request) =>
        isRefused(request.body) && ++refusals ? { status: 400, message } : then(first)(request);
      const { ask, provider } = await start(script, {
        model: 'main/claude-x',
        instructions: 'Be brief.',
        options: { max_tokens: 500 },
      });
      for (let calls = 0; calls < 2; calls++) {
        const reply = await ask();
        expect(reply).toMatchObject({ answer: answer().text, toolCalls: [{ is_error: false }] });
        expect(reply.cutShort).toBeUndefined();
      }
      expect(refusals).toBe(1);
      expect(JSON.stringify(provider.requests.at(-1).body)).toContain('Be brief.');
    },
  );

  test('a mending that did not help is not kept, and the first refusal is the one reported', async () => {
    const { ask, fail, provider } = await start(({ body }) => ({
      status: body.messages ? 400 : 404,
      message: body.messages ? 'Use /v1/responses.' : 'no route',
    }));
    expect((await fail()).message).toMatch(/Use \/v1\/responses/);
    provider.script = () => answer();
    await ask();
    expect(provider.requests.at(-1).protocol).toBe('openai_compatible');
  });
});

describe('restating', () => {
  const formatsOf = ({ requests }) => requests.map(({ body }) => body.response_format?.type);

  test('holds the model to JSON, which a task does not', async () => {
    const { ask, provider } = await start(() => answer());
    await ask();
    await ask({ purpose: 'restate', isRestating: true });
    expect(formatsOf(provider)).toEqual([undefined, 'json_schema']);
  });

  test('goes on without that where the server refuses it', async () => {
    const { ask, provider } = await start(({ body }) =>
      body.response_format ? { status: 400, message: 'no' } : answer(),
    );
    expect((await ask({ purpose: 'restate', isRestating: true })).answer).toBe(answer().text);
    expect(formatsOf(provider)).toEqual(['json_schema', undefined]);
  });
});
