// Each error rule inside each kind of entry, and inside each pair of them.
import { describe, expect, test } from '@jest/globals';
import { action, agent, failure, human, play, REJECTED, sure, tool } from '../world.js';

/** Each runs `steps` once. An `on_error` here is about its own errors, and must contain no others. */
const KINDS = {
  parallel: (name, steps) => ({ parallel: { name, steps: [branchOf(name, steps), peer(name)] } }),
  fail_fast: (name, steps) => ({
    parallel: { name, on_failure: 'fail_fast', steps: [branchOf(name, steps), peer(name)] },
  }),
  partial_ok: (name, steps) => ({
    parallel: { name, join: 'any_must_pass', steps: [branchOf(name, steps), peer(name)] },
  }),
  fan_out: (name, steps) => ({ fan_out: { name, over: [1], steps } }),
  loop: (name, steps) => ({ loop: { name, over: [1], steps } }),
  parallel_loop: (name, steps) => ({ loop: { name, over: [1], parallel: true, steps } }),
  if: (name, steps) => ({ if: { name, condition: 'false', then: [peer(name)], else: steps, on_error: 'continue' } }),
  route: (name, steps) => ({ route: { name, on: '1', cases: { 1: steps }, on_error: 'continue' } }),
  repeat: (name, steps) => ({ repeat: { name, until: 'true', steps, on_error: 'continue' } }),
};
const branchOf = (name, steps) => ({ if: { name: `${name}-branch`, condition: 'true', then: steps } });
const read = (name) => tool(name, { side_effect: false });
const peer = (name) => read(`${name}-peer`);

const SECRET = 'error text';
const bad = failure(SECRET);
const stops = { status: 'failed', action: 'fail', isContainable: true, calls: 1 };

const RULES = {
  stop: { entry: agent('x'), answer: bad, ...stops },
  continue: { entry: agent('x', { on_error: 'continue' }), answer: bad, status: 'failed', action: null, calls: 1 },
  'continue with retries': {
    entry: agent('x', { on_error: 'continue', max_retries: 2 }),
    answer: bad,
    status: 'failed',
    action: null,
    calls: 3,
  },
  'a retry that passes': {
    entry: agent('x', { on_error: 'retry' }),
    answer: [bad, sure(1)],
    status: 'completed',
    action: null,
    calls: 2,
  },
  'spent retries': { entry: agent('x', { on_error: 'retry' }), answer: bad, ...stops, calls: 4 },
  'a hopeless error': {
    entry: agent('x', { on_error: 'retry' }),
    answer: failure(SECRET, { isRetryable: false }),
    ...stops,
  },
  'an invalid answer': { entry: agent('x'), answer: SECRET, ...stops, calls: 3 },
  'a spent guardrail': {
    entry: agent('x', { guardrail: { expect: 'false', max_retries: 1 } }),
    answer: sure(1),
    ...stops,
    calls: 2,
  },
  'a template error': { entry: agent('x', { on_error: 'retry', prompt_template: '{{ 1 // 0 }}' }), ...stops, calls: 0 },
  'a bad over': { entry: { loop: { name: 'x', over: 'labels', steps: [read('y')] } }, ...stops, calls: 0 },
  'a gate': { entry: agent('x'), answer: sure(0.1), status: 'escalated', action: 'escalate', calls: 1 },
  'a rejection': { entry: human('x'), status: 'aborted', action: 'abort', calls: 0 },
  'an unknown outcome': {
    entry: action('x', { on_error: 'continue', max_retries: 2 }),
    answer: bad,
    status: 'escalated',
    action: 'escalate',
    calls: 1,
  },
  'a guessed target': {
    entry: action('x', { on_error: 'continue', executor_config: { pod: '{{ labels.pod }}' } }),
    status: 'failed',
    action: 'fail',
    calls: 0,
  },
};

const kinds = Object.keys(KINDS);
const nestings = [
  [],
  ...kinds.map((kind) => [kind]),
  ...kinds.flatMap((outer) => kinds.map((inner) => [inner, outer])),
];
const nameOf = (path) => path.split('/').at(-1);

describe.each(Object.entries(RULES))('%s', (_, rule) => {
  test('means the same inside every kind of entry, and every pair', async () => {
    // A side effect loads inside a `repeat` only with an approval beside it.
    const guard = rule.entry.side_effect ? [human('guard', { when: 'labels.ask is defined' })] : [];
    for (const nesting of nestings) {
      let steps = [read('before'), ...guard, rule.entry, read('after-0')];
      nesting.forEach((kind, depth) => (steps = [KINDS[kind](`level-${depth}`, steps), read(`after-${depth + 1}`)]));
      const run = await play(steps, {
        decide: new Proxy({}, { get: () => REJECTED }),
        otherwise: (call) =>
          nameOf(call.step) === 'x' ? ([rule.answer].flat()[call.attempt - 1] ?? [rule.answer].flat().at(-1)) : sure(1),
      });

      const containedAt = rule.isContainable ? nesting.indexOf('partial_ok') : -1;
      const goesOnFrom = rule.action === null ? 0 : containedAt === -1 ? Infinity : containedAt + 1;
      const names = run.world.calls.map(({ step }) => nameOf(step));
      const later = run.world.calls.filter(({ step }) => nameOf(step).startsWith('after'));
      expect({
        nesting,
        status: run.status,
        action: run.ended_by?.action ?? null,
        calls: names.filter((name) => name === 'x').length,
        later: later.map(({ step }) => nameOf(step)),
        leaks: JSON.stringify(later.map(({ context }) => context)).includes(SECRET),
      }).toEqual({
        nesting,
        status: rule.status,
        action: goesOnFrom === Infinity ? rule.action : null,
        calls: rule.calls,
        later: ['after-0', 'after-1', 'after-2'].slice(goesOnFrom, nesting.length + 1),
        leaks: false,
      });
    }
  });
});
