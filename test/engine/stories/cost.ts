import { describe, expect, test } from '@jest/globals';
import { dollars } from '../../../src/engine/cost/cost.js';
import { priceOf } from '../../../src/engine/cost/prices.js';
import { shownProgress } from '../../../src/incidents/runs/shown-progress.js';
import { runPipeline } from '../../../src/index.js';
import { action, agent, APPROVED, failure, human, sure, tool, World } from '../world.js';

const usage = { input_tokens: 50_000, output_tokens: 10_000 };
const work = { model: 'acme/big', usage };
/** Ten cents a call. */
const prices = { 'acme/big': { input: 1, output: 5 } };
const priced = (total) => ({ total, priced: total, unpriced: [] });
const verifier = { executor: 'gateway', executor_config: { agent: 'sceptic' } };

describe('a price', () => {
  test('gives cached tokens their own rates, or else that of the input', () => {
    const cached = { input_tokens: 1e6, output_tokens: 1e5, cache_read_tokens: 6e5, cache_write_tokens: 2e5 };
    expect(priceOf({ m: { input: 3, output: 15, cache_read: 0.3, cache_write: 3.75 } }, 'm', cached)).toBe(3.03);
    expect(priceOf({ m: { input: 3, output: 15 } }, 'm', cached)).toBe(4.5);
  });

  test.each([
    ['openai/gpt-5', 1],
    ['openai/gpt-5-2025-08-07', 1],
    ['openai/gpt-5-2026-01-01', 2],
    ['azure/gpt-5', 3],
    ['vertex/claude@20250929', 4],
    ['local/Qwen/Qwen3-32B', 0],
    ['openai/gpt-5-pro', null],
    ['constructor', null],
    [undefined, null],
  ])('of %s is %s', (model, input) => {
    const rates = { 'openai/gpt-5': 1, 'openai/gpt-5-2026-01-01': 2, 'gpt-5': 3, claude: 4, 'local/*': 0 };
    const list = Object.fromEntries(Object.entries(rates).map(([name, rate]) => [name, { input: rate, output: 0 }]));
    expect(priceOf(list, model, { input_tokens: 1e6, output_tokens: 0 })).toBe(input);
  });

  test('is written so that a small amount is not nothing', () => {
    const amounts = [0, 0.000004, 0.0031, 0.4, 0.4567, 100, 1204.5];
    expect(amounts.map(dollars).join(' ')).toBe('$0.00 $0.000004 $0.0031 $0.40 $0.457 $100.00 $1,204.50');
  });
});

describe("a run's cost", () => {
  test('has failed attempts and verifiers, and a sum with an unpriced model has no total', async () => {
    const steps = [agent('a', { verifier, max_retries: 2 }), agent('b', { max_retries: 1 })];
    const answers = {
      a: [failure('refused'), failure('cut off', work), sure(0.9)],
      b: [failure('cut off', { model: 'acme/new', usage }), sure(0.9)],
    };
    const run = await new World(steps, { work, answers }).run({ prices });
    expect(run.steps.map(({ cost }) => cost)).toEqual([
      priced(0.3),
      { total: null, priced: 0.1, unpriced: ['acme/new'] },
    ]);
    expect(run.cost).toEqual({ total: null, priced: 0.4, unpriced: ['acme/new'] });
  });

  test('is unpriced where an agent reports no tokens, or the run was stored without one', async () => {
    const silent = await new World([agent('a'), tool('b')], { work: { model: 'acme/big' } }).run({ prices });
    expect(silent.steps.map(({ cost }) => cost?.unpriced)).toEqual([['acme/big: no tokens reported'], undefined]);
    expect(shownProgress({ steps: [{ step: 'a', ...work }] }).cost).toEqual({
      total: null,
      priced: 0,
      unpriced: ['acme/big'],
    });
  });

  test('and its decisions stay as they were when prices change during a restart', async () => {
    const world = new World({ budget: { max_cost: 0.15 }, steps: [agent('a'), human('ok'), action('fix')] }, { work });
    await world.park({ prices });
    world.decide('ok', APPROVED);
    world.options.work = undefined;
    const run = await world.run({ prices: { '*': { input: 1000, output: 1000 } } });
    expect(run).toMatchObject({ status: 'completed', cost: priced(0.1) });
  });

  test('in the library is what an executor reports, also before it throws', async () => {
    const mine = ({ reportUsage, attempt }) => {
      reportUsage('acme/big', usage);
      if (attempt === 1) throw new Error('cut off');
      return sure(0.9);
    };
    const steps = [{ name: 'a', executor: 'mine', max_retries: 1, retry_delay_seconds: 0 }];
    expect((await runPipeline({ steps }, { executors: { mine }, prices })).cost).toEqual(priced(0.2));
    await expect(runPipeline({ steps }, { executors: { mine }, prices: { m: { input: 1 } } })).rejects.toThrow(
      /output/,
    );
  });
});

describe('max_cost', () => {
  const fanOut = { fan_out: { ...agent('f'), over: [1, 2, 3, 4, 5, 6], join: 'any_must_pass' } };

  test('may be reached, and once it is passed stops the calls that wait', async () => {
    const world = new World({ budget: { max_cost: 0.3 }, steps: [fanOut, action('fix')] }, { work, slots: 1 });
    const run = await world.run({ prices });
    expect(world.called).toEqual(['f/0', 'f/1', 'f/2', 'f/3']);
    expect(run.ended_by).toMatchObject({ action: 'escalate', reason: 'the run has passed its budget of $0.30' });
  });

  test('ends the run at its first unpriced call, and keeps that answer', async () => {
    const world = new World({ budget: { max_cost: 5 }, steps: [agent('a'), agent('b')] }, { work });
    const run = await world.run();
    expect(world.called).toEqual(['a']);
    expect(run.steps[0].output).toMatchObject(sure(0.9));
    expect(run.ended_by.reason).toBe(
      'the run cannot be held to its budget of $5.00, since a call is unpriced (acme/big)',
    );
  });
});

describe.each([{ max_cost: 0.05 }, { max_tokens: 1000 }])('a run that has acted and then passes %j', (budget) => {
  const undo = action('switch-back', { undoes: 'switch' });
  const play = async (steps, options) => {
    const check = (_, world) => ((world.options.work = work), sure(0.9));
    const world = new World({ budget, steps }, { answers: { check }, ...options });
    const run = await world.run({ prices });
    expect(run.ended_by).toMatchObject({ action: 'escalate', reason: expect.stringContaining('passed its budget') });
    return world;
  };

  test('still probes, at its own pace, and undoes it with approval', async () => {
    const rounds = { name: 'recovery', until: 'false', max_iterations: 2, delay_seconds: 3, on_error: 'continue' };
    const probes = { repeat: { ...rounds, steps: [tool('probe', { side_effect: false })] } };
    const steps = [action('switch'), agent('check'), probes, human('ok'), undo];
    const world = await play(steps, { decide: { ok: APPROVED } });
    expect(world.called).toEqual(['switch', 'check', 'probe', 'probe', 'switch-back']);
    expect(world.seconds).toBe(3);
  });

  test('lets an agent undo it', async () => {
    const steps = [action('switch'), agent('check'), agent('switch-back', { side_effect: true, undoes: 'switch' })];
    expect((await play(steps)).called).toEqual(['switch', 'check', 'switch-back']);
  });

  test.each([agent('more'), action('more')])('asks no further agent and does nothing new: $executor', async (more) => {
    expect((await play([action('switch'), agent('check'), more, undo])).called).toEqual(['switch', 'check']);
  });
});

describe('a daily budget', () => {
  const spentAfter = (world, calls) => ({
    dailyBudget: { limit: 5, isSpent: async () => world.calls.length >= calls },
  });

  test('lets a step finish with its verifier, stops the next, and says so once for all branches', async () => {
    const world = new World([agent('a', { verifier }), { fan_out: { ...agent('f'), over: [1, 2, 3] } }]);
    const run = await world.run(spentAfter(world, 1));
    expect(world.called).toEqual(['a', 'a:verify']);
    expect(run.status).toBe('escalated');
    expect(run.ended_by.reason.match(/daily budget of \$5\.00/g)).toHaveLength(1);
  });

  test.each([
    ['an approval', [human('ok'), agent('check')]],
    ['a side effect', [action('fix'), agent('check')]],
  ])('withholds no agent after %s', async (_, steps) => {
    const world = new World(steps, { decide: { ok: APPROVED } });
    expect((await world.run(spentAfter(world, 0))).status).toBe('completed');
  });
});
