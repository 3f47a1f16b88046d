import { describe, expect, test } from '@jest/globals';
import { answer, useTool } from '../../support/provider.js';
import { fastClock, KEY, startAgent } from './rig.js';

const TYPES = ['anthropic', 'openai_compatible', 'openai', 'azure', 'google', 'bedrock'];
const LOGS = { tools: ['ops/logs'] };
const looksOnce = ({ results }) => (results.length ? answer() : useTool('ops__logs'));

/** The stand-in at the address that each type's users write. */
async function start(type, { path = '', provider = {}, ...settings } = {}) {
  const address = (url) => (type === 'openai_compatible' ? url : url.replace('/v1', '')) + path;
  return startAgent({
    type,
    script: looksOnce,
    ...settings,
    provider: (url) => ({ base_url: address(url), ...provider }),
  });
}

describe.each(TYPES)('a provider of type %s', (type) => {
  test('takes the common options where its API has them, and any other as written', async () => {
    const other = type === 'bedrock' ? { guardrailConfig: { trace: 'enabled' } } : { service_tier: 'flex' };
    const options = { max_tokens: '900', temperature: 0, reasoning_effort: 'low', ...other };
    const { ask, provider } = await start(type, { script: () => answer(), agent: { model: 'main/claude-x', options } });
    await ask();
    const responses = { max_output_tokens: 900, temperature: 0, reasoning: { effort: 'low' } };
    expect(provider.requests[0].body).toMatchObject({
      ...other,
      ...{
        anthropic: { max_tokens: 900, temperature: 0, output_config: { effort: 'low' } },
        openai_compatible: { ...options, max_tokens: 900 },
        openai: responses,
        azure: responses,
        google: {
          generationConfig: { maxOutputTokens: 900, temperature: 0, thinkingConfig: { thinkingLevel: 'low' } },
        },
        bedrock: { inferenceConfig: { maxTokens: 900, temperature: 0 } },
      }[type],
    });
  });

  test('shows no header in an error, even one that is a plain word or a link', async () => {
    const headers = { 'X-Door': 'swordfish', 'X-Route': 'https://inner.example/blue' };
    const script = () => ({ status: 403, message: `unknown: ${Object.values(headers)}` });
    const { fail } = await start(type, { script, provider: { headers } });
    expect((await fail()).message).toContain('unknown: [redacted],[redacted]');
  });

  test("sends its headers and its URL's query, and no key of its own where a header has one", async () => {
    const name = { anthropic: 'X-Api-Key', google: 'X-Goog-Api-Key', azure: 'Api-Key' }[type] ?? 'Authorization';
    const headers = { [name]: name === 'Authorization' ? `Bearer ${KEY}` : KEY, 'X-Team': 'sre' };
    const { ask, provider } = await start(type, {
      script: () => answer(),
      path: '/?tenant=a',
      provider: { api_key: undefined, headers },
    });
    await ask();
    const [{ url, headers: sent }] = provider.requests;
    expect(url).toMatch(/\w\?tenant=a$/);
    expect(sent['x-team']).toBe('sre');
    expect(Object.keys(sent).filter((each) => /key|auth/.test(each))).toEqual([name.toLowerCase()]);
  });

  test.each([
    [{ ...answer(), finish: 'length' }, /cut off by the model's token limit/],
    [{ ...answer(), finish: 'filter' }, /content filter/],
    [{ status: 403, message: 'not for you' }, /HTTP 403 \(check providers\.main.*not for you/],
    [{ status: 429, message: 'Too many tokens per day, please wait' }, /HTTP 429: Too many tokens per day/],
  ])('fails on %j', async (reply, message) => {
    const { fail } = await start(type, { script: () => reply });
    expect((await fail()).message).toMatch(message);
  });

  test('is offered awkward schemas in a form that it takes, and the tool gets its own names back', async () => {
    const { ask, provider } = await start(type, {
      agent: { tools: ['ops/*'] },
      args: ['--awkward'],
      script: ({ results }) => (results.length ? answer() : useTool('ops__logs', { match__: ['up'], pod: 'a' })),
    });
    const { toolCalls } = await ask();
    expect(provider.refused).toEqual([]);
    expect(toolCalls).toMatchObject([{ input: { 'match[]': ['up'], pod: 'a' }, is_error: false }]);
    const [schema] = provider.requests[0].schemas;
    expect(Object.keys(schema.properties)).toEqual(expect.arrayContaining(['namespace', 'pod', 'selector', 'filter']));
    expect(schema).toMatchObject({ required: ['namespace'], description: expect.stringContaining('selector') });
  });
});

test.each([...TYPES.map((type) => [type, 'some-model']), ['openai_compatible', 'anthropic/claude-x']])(
  'on %s/%s, under a third of ten turns of input is not read from the cache',
  async (type, model) => {
    const look = (turn, at) => ({ name: 'ops__logs', input: { text: `line ${turn}.${at} of the log\n`, times: 40 } });
    let turn = 0;
    const { ask, provider } = await start(type, {
      caches: true,
      agent: { ...LOGS, model: `main/${model}`, instructions: 'Look before you answer.' },
      // One turn has more blocks than a provider looks back over.
      script: () =>
        ++turn < 10 ? { tools: Array.from({ length: turn === 8 ? 14 : 8 }, (_, at) => look(turn, at)) } : answer(),
    });
    const { usage } = await ask();
    const sum = (part) => provider.bills.reduce((total, bill) => total + bill[part], 0);
    expect(provider.bills).toHaveLength(10);
    expect((sum('plain') + sum('written')) / usage.input_tokens).toBeLessThan(1 / 3);
    expect({ cache_write_tokens: 0, ...usage }).toEqual({
      input_tokens: sum('plain') + sum('read') + sum('written'),
      output_tokens: 200,
      cache_read_tokens: sum('read'),
      cache_write_tokens: sum('written'),
    });
  },
);

test.each(['anthropic', 'bedrock'])(
  'on %s, a call without tools pays for no cache that it cannot read',
  async (type) => {
    const { ask, provider } = await start(type, { caches: true, script: () => answer() });
    await ask({ prompt: 'A long alert. '.repeat(5000) });
    expect(provider.bills).toMatchObject([{ written: 0 }]);
  },
);

test.each([
  ['bedrock', 'meta.llama', /did not allow prompt caching/],
  ['azure', 'plain-deployment', /Encrypted content/],
])('%s/%s refuses what others take, and is refused only once', async (type, model, refusal) => {
  const { ask, provider } = await start(type, { agent: { ...LOGS, model: `main/${model}` } });
  for (let calls = 0; calls < 2; calls++) expect((await ask()).toolCalls).toHaveLength(1);
  expect(provider.refused).toEqual([expect.stringMatching(refusal)]);
});

test('the Responses API is told not to fill in optional inputs, and which turns share a cache', async () => {
  const { ask, provider } = await start('openai', { agent: LOGS });
  await ask();
  const [first, second] = provider.requests.map(({ body }) => body);
  expect(first).toMatchObject({ tools: [{ strict: false }], prompt_cache_key: expect.any(String) });
  expect(second.prompt_cache_key).toBe(first.prompt_cache_key);
});

test.each([
  ['/', {}, '/openai/v1/responses'],
  ['/openai/v1/', {}, '/openai/v1/responses'],
  ['/gateway/openai', {}, '/gateway/openai/v1/responses'],
  ['/openai/responses?api-version=2025-04-01-preview', {}, '/openai/v1/responses'],
  ['', { api_version: '2024-10-21' }, '/openai/deployments/some-model/chat/completions?api-version=2024-10-21'],
  [
    '/openai/deployments/other/chat/completions?api-version=2025-01-01-preview',
    {},
    '/openai/deployments/some-model/chat/completions?api-version=2025-01-01-preview',
  ],
])('Azure at %j with %j is asked at %s', async (path, settings, url) => {
  const { ask, provider } = await start('azure', { path, provider: settings, agent: LOGS });
  await ask();
  expect(provider.requests.map((request) => [request.url, request.headers['api-key']])).toEqual([
    [url, KEY],
    [url, KEY],
  ]);
});

test("Gemini's wait and its daily quota are read from the error's body", async () => {
  const limited = (quotaId) => ({
    status: 429,
    raw: {
      error: {
        code: 429,
        status: 'RESOURCE_EXHAUSTED',
        message: 'Quota exceeded',
        details: [{ violations: [{ quotaId }] }, { retryDelay: '41s' }],
      },
    },
  });
  const replies = [
    limited('GenerateRequestsPerMinutePerProjectPerModel'),
    limited('GenerateRequestsPerDayPerProjectPerModel'),
  ];
  const clock = fastClock();
  const times = [];
  const { fail } = await start('google', { clock, script: () => (times.push(clock.now()), replies.shift()) });
  expect((await fail()).failure).toMatchObject({ isRetryable: false });
  expect(times[1] - times[0]).toBeGreaterThan(40_000);
});

test("an agent's options stay behind when a step names another provider", async () => {
  const { ask, provider } = await startAgent({
    agent: { model: 'other/x', options: { seed: 1 } },
    providers: { other: { type: 'openai_compatible', base_url: 'http://127.0.0.1:1/v1' } },
  });
  await ask({ config: { agent: 'triage', model: 'main/x' } });
  expect(provider.requests[0].body).not.toHaveProperty('seed');
});

test('an agent counts as having tools, and is asked for quotes, only if a server of theirs is set up', async () => {
  const hasTools = async (tools) =>
    (await startAgent({ agent: { tools }, sources: {} })).executor.hasTools({ agent: 'triage' });
  expect([await hasTools([]), await hasTools(['prometheus/*']), await hasTools(['ops/logs'])]).toEqual([
    false,
    false,
    true,
  ]);
});
