import { describe, expect, test } from '@jest/globals';
import { interval } from '../../../src/engine/trust/binomial.js';
import { standingOf } from '../../../src/engine/trust/standing.js';
import { calibrate, runPipeline } from '../../../src/index.js';
import { compilePipeline } from '../../../src/pipeline/compile/index.js';
import { action, agent, APPROVED, human, sure, tool, World } from '../world.js';

const at = (score, right, wrong = 0) => Array.from({ length: right + wrong }, (_, n) => ({ score, right: n < right }));
const earned = (marks, minPrecision = 0.9) => calibrate(marks, { minPrecision }).threshold;

describe('calibrate', () => {
  test.each([
    [0.8, 14, 0],
    [0.9, 29, 0],
    [0.9, 45, 1],
    [0.95, 59, 0],
    [0.985, 199, 0],
  ])('a promise of %d takes %d Right marks beside %d Wrong', (promise, right, wrong) => {
    expect(calibrate(at(0.7, right - 1, wrong), { minPrecision: promise })).toEqual({ threshold: null });
    expect(calibrate(at(0.7, right, wrong), { minPrecision: promise })).toEqual({ threshold: 0.7 });
  });

  test('equal scores stand or fall together, in any order', () => {
    const marks = at(0.9, 100, 30);
    expect([earned(marks), earned(marks.toReversed()), earned([])]).toEqual([null, null, null]);
  });

  test('good answers at the top do not carry scores that were mostly wrong', () => {
    expect(earned([...at(0.95, 150), ...at(0.8, 20, 2), ...at(0.2, 1, 4)])).toBe(0.8);
  });

  test('one confident mistake does not end the search, and a step that is seldom sure can still earn it', () => {
    expect(earned([...at(1, 0, 1), ...Array.from({ length: 199 }, (_, n) => at(0.5 + n / 400, 1)[0])])).toBe(0.5);
    expect(earned([...at(0.99, 45), ...at(0.6, 80, 75)])).toBe(0.99);
  });

  test.each([2, 10, 1e6])('a step that is just short of the promise seldom earns it, with %d scores', (scores) => {
    let seed = 7;
    const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
    const mark = () => ({ score: Math.ceil(random() * scores) / scores, right: random() < 0.795 });
    const trials = Array.from({ length: 1000 }, () => earned(Array.from({ length: 200 }, mark), 0.8));
    expect(trials.filter((threshold) => threshold !== null).length).toBeLessThanOrEqual(50);
  });

  test.each([
    [null, { minPrecision: 0.9 }, 'marks: must be a list'],
    [[{ score: 90, right: true }], { minPrecision: 0.9 }, 'marks.0.score: must be a number from 0 to 1'],
    [[{ score: NaN, right: true }], { minPrecision: 0.9 }, 'marks.0.score'],
    [[{ score: 1, right: 'false' }], { minPrecision: 0.9 }, 'marks.0.right: must be true or false'],
    [[], { minPrecision: 90 }, 'minPrecision: must be a number above 0 and below 1'],
    [[], { min_precision: 0.9 }, 'did you mean "minPrecision"'],
    [[], undefined, 'options: must be { minPrecision }'],
  ])('refuses %j with %j', (marks, options, message) => {
    expect(() => calibrate(marks, options)).toThrow(message);
  });

  test('intervals are the exact ones', () => {
    expect(interval(5, 10)).toEqual([expect.closeTo(0.2224, 3), expect.closeTo(0.7776, 3)]);
    expect(interval(29, 29)).toEqual([expect.closeTo(0.05 ** (1 / 29), 3), 1]);
  });
});

describe('min_precision', () => {
  const gated = (keys = {}) => [agent('triage', { min_precision: 0.9, ...keys }), action('restart')];
  const given = (marks) => ({ standing: async (question) => standingOf(marks, question) });
  const ending = async (steps, answer, marks) => {
    const { ended_by } = await new World(steps, { otherwise: answer, answers: { restart: {} } }).run(given(marks));
    return ended_by && `${ended_by.action}: ${ended_by.reason}`;
  };

  test('it says how many marks are missing, and that many are enough', async () => {
    expect(await ending(gated(), sure(1), [])).toMatch(/^escalate: .*has been marked.*; 29 more marks are missing/);
    expect(await ending(gated(), sure(1), at(1, 9, 1))).toMatch(/right 9 of 10 times; 36 more marks are missing/);
    expect(await ending(gated(), sure(1), at(1, 44, 1))).toMatch(/1 more mark is missing/);
    expect(await ending(gated(), sure(1), at(1, 45, 1))).toBeNull();
  });

  test('it replaces the default threshold, but not a written one', async () => {
    const marks = at(0.6, 40);
    expect(await ending(gated(), sure(0.6), marks)).toBeNull();
    expect(await ending(gated(), sure(0.59), marks)).toMatch(/^escalate: .*Scores from 0.6 have earned it/);
    expect(await ending(gated({ confidence_threshold: 0.7 }), sure(0.6), marks)).toMatch(/0.6 is below 0.7/);
    const each = (keys, inner) => [{ fan_out: { name: 'each', over: [1], ...keys, steps: [agent('a', inner)] } }];
    expect(await ending(each({ min_precision: 0.9 }), sure(0.6), marks)).toBeNull();
    expect(await ending(each({ min_precision: 0.9 }), sure(0.9), [])).toMatch(/29 more marks/);
    expect(await ending(each({ confidence_threshold: 0.7 }, { min_precision: 0.9 }), sure(0.6), marks)).toMatch(/0.7/);
  });

  test('only the latest 200 marks count', async () => {
    expect(await ending(gated(), sure(1), [...at(1, 200), ...at(1, 0, 500)])).toBeNull();
    expect(await ending(gated(), sure(1), [...at(1, 0, 14), ...at(1, 5000)])).toMatch(/right 186 of 200 times/);
  });

  test('an unproven answer reaches a person, even one that says there is nothing to do', async () => {
    const aborting = gated({ on_low_confidence: 'abort' });
    expect(await ending(aborting, sure(0.9, { proceed: false }), [])).toMatch(/^escalate/);
    expect(await ending(aborting, sure(0.5), at(0.9, 40))).toMatch(/^abort/);
    expect(await ending([tool('a', { min_precision: 0.9 })], { summary: 'ok' }, at(0, 40))).toMatch(/no confidence/);
  });

  test('marks that cannot be read pass nothing', async () => {
    const world = new World(gated());
    const { ended_by } = await world.run({ standing: () => Promise.reject(new Error('disk I/O error')) });
    expect(ended_by).toMatchObject({ action: 'escalate', reason: 'its marks could not be read: disk I/O error' });
    expect(world.called).toEqual(['triage']);
  });

  test('a resumed run goes by the figure that it journaled', async () => {
    const world = new World(gated().toSpliced(1, 0, human('ask')));
    await world.park(given(at(0.8, 40)));
    const standing = { min_precision: 0.9, threshold: 0.8, marks: 0, right: 0, missing: 0 };
    expect((await world.progress()).steps[0]).toMatchObject({ confidence_threshold: 0.8, track_record: standing });
    world.decide('ask', APPROVED);
    expect((await world.run(given([]))).status).toBe('completed');
  });

  const promise = { min_precision: 0.9 };
  test.each([
    [agent('a', { min_precision: 1 }), 'at most 0.985'],
    [agent('a', { min_precision: 0 }), 'above 0'],
    [agent('a', { ...promise, on_low_confidence: 'proceed' }), 'proceed would pass'],
    [agent('a', { ...promise, on_error: 'continue' }), 'with no answer at all'],
    [agent('a', { ...promise, side_effect: true }), 'sent before this gate judges'],
    [{ fan_out: { over: [1], ...promise, steps: [agent('a'), action('b')] } }, '"b" is a side effect'],
    [{ parallel: { steps: [agent('a', promise)] } }, 'set this on the group'],
    [human('a', promise), 'no score here'],
    [{ fan_out: { over: [1], ...human('a', promise) } }, 'no score here'],
    [{ name: 'a', executor: 'http', executor_config: { url: 'http://a.test', method: 'GET' }, ...promise }, 'no score'],
    [{ loop: { over: [1], ...promise, steps: [agent('a')] } }, 'min_precision'],
  ])('is refused where it could not keep its word: %j', (entry, message) => {
    expect(() => compilePipeline({ steps: [entry] }, { executors: ['tool'] })).toThrow(message);
  });

  test('the library takes marks by step, oldest first', async () => {
    const run = (marks) => runPipeline({ steps: [tool('a', promise)] }, { executors: { tool: () => sure(1) }, marks });
    expect((await run(undefined)).status).toBe('escalated');
    expect((await run({ a: [...at(1, 0, 50), ...at(1, 200)] })).status).toBe('completed');
    await expect(run({ b: [] })).rejects.toThrow('no "b" has a min_precision');
  });
});
