import { describe, expect, test } from '@jest/globals';
import { SEVERITIES } from '../../../src/alerts/severity.js';
import { compilePipeline } from '../../../src/pipeline/compile/index.js';
import { answer, useTool } from '../../support/provider.js';
import { until } from '../../support/until.js';
import { fastClock, inTurn, referenceOverHttp, referenceOverStdio, run, startAgent } from './rig.js';

const TRIAGE = { executor: 'agent', executor_config: { agent: 'triage' } };

describe('the agent in a run', () => {
  test.each([
    ['anthropic', 'stdio', () => referenceOverStdio],
    ['openai_compatible', 'HTTP', async () => ({ url: (await referenceOverHttp()).url })],
  ])('on %s it uses the reference server over %s, and the verifier sees that', async (type, _, reference) => {
    const worker = inTurn(useTool('ref__get-sum', { a: 19, b: 23 }), useTool('ref__echo', { message: 'restarted' }));
    const agent = await startAgent({
      type,
      agent: { tools: ['ref/get-sum'], write_tools: ['ref/echo'] },
      mcp_servers: { ref: await reference() },
      script: (request) => (request.model === 'sceptic' ? answer(0.8) : worker(request)),
    });
    const verifier = { ...TRIAGE, executor_config: { agent: 'triage', model: 'sceptic' } };
    const steps = [{ name: 'fix', ...TRIAGE, prompt_template: 'Add up, then act.', side_effect: true, verifier }];
    const result = await run(compilePipeline({ steps }), agent);

    expect(result.status).toBe('completed');
    expect(result.steps[0]).toMatchObject({
      confidence: 0.8,
      model: 'main/some-model',
      usage: { input_tokens: 400, output_tokens: 80 },
      tool_calls: [
        { name: 'ref/get-sum', input: { a: 19, b: 23 }, result: 'The sum of 19 and 23 is 42.', is_error: false },
        { name: 'ref/echo', result: 'Echo: restarted' },
      ],
    });
    const { prompt, tools } = agent.provider.requests.at(-1);
    expect(tools).toEqual(['ref__get-sum']);
    for (const seen of ['ref/get-sum', 'is 42.', 'ref/echo', 'Echo: restarted']) expect(prompt).toContain(seen);
  });

  test('sixty runs outlast 20 s of 429, and go most severe first within the slots', async () => {
    const clock = fastClock();
    let limitEnds = Infinity;
    const served = [];
    const script = async ({ prompt }) => {
      if (clock.now() < limitEnds) return { status: 429, code: 'rate_limit_error', headers: { 'retry-after': '5' } };
      served.push(prompt.split('\n')[0]);
      return answer();
    };
    const agent = await startAgent({ clock, script, provider: { max_concurrency: 1 } });
    const pipeline = compilePipeline({ steps: [{ name: 'triage', ...TRIAGE, prompt_template: '{{ severity }}' }] });
    const mildestFirst = SEVERITIES.toReversed().flatMap((severity) => Array(15).fill(severity));
    const runs = mildestFirst.map((severity) => run(pipeline, agent, { severity, clock }));
    await until('the first refusal', () => agent.provider.requests.length > 0);
    limitEnds = clock.now() + 20_000;

    for (const result of await Promise.all(runs)) {
      expect(result).toMatchObject({ status: 'completed', steps: [{ attempts: 1 }] });
    }
    expect(served).toEqual(mildestFirst.toReversed());
    expect(agent.provider.requests.length).toBeLessThanOrEqual(60 + 8);
  });

  test("the tokens of a call that failed count against the run's budget", async () => {
    const agent = await startAgent({ script: () => ({ text: '{"confid', finish: 'length' }) });
    const step = { name: 'triage', ...TRIAGE, prompt_template: 'Why?', on_error: 'retry', retry_delay_seconds: 0 };
    const result = await run(compilePipeline({ budget: { max_tokens: 200 }, steps: [step] }), agent);
    expect(result.ended_by).toMatchObject({ action: 'escalate', reason: expect.stringMatching(/budget/) });
    expect(agent.provider.requests).toHaveLength(2);
  });
});
