import { describe, expect, test } from '@jest/globals';
import { messageOf } from '../../../src/base/text.js';
import { WorkerStopped } from '../../../src/engine/executor.js';
import { action, agent, APPROVED, failure, human, never, play, sure, tool, World } from '../world.js';

const list = (...steps) => ({ if: { condition: 'true', then: steps } });
const tolerant = (...steps) => ({ parallel: { name: 'g', on_failure: 'partial_ok', steps } });
const read = (name) => tool(name, { side_effect: false });
const options = { answers: { broken: failure() }, decide: { ask: APPROVED, other: APPROVED } };

describe('an error that the run outlives', () => {
  const unrouted = { route: { on: 'labels.service', on_error: 'continue', cases: { db: [human('ask')] } } };

  test.each([
    ['a route with no case', [unrouted]],
    ['too long a list', [{ loop: { over: [1, 2], max_items: 1, on_error: 'continue', steps: [human('ask')] } }]],
    ['a failed branch', [tolerant(list(read('broken'), human('ask')), read('fine'))]],
    ['a failed branch beside another approval', [tolerant(list(read('broken'), human('ask')), human('other'))]],
    ['a failure after an earlier approval', [human('other'), unrouted]],
  ])('does not lead past an approval to a side effect: %s', async (_, steps) => {
    const run = await play([...steps, read('look'), action('fix')], options);
    expect(run.ended_by).toMatchObject({ step: 'fix', action: 'escalate', reason: expect.stringMatching(/approval/) });
    expect(run.called.at(-1)).toBe('look');
  });

  test.each([
    ['a later approval', [unrouted, human('other')]],
    ['an approval before the error', [tolerant(list(human('ask'), read('broken')), read('fine'))]],
    [
      'a tolerated error in the arm that needs none',
      [{ if: { condition: 'false', then: [human('ask')], else: [{ ...read('broken'), on_error: 'continue' }] } }],
    ],
    ['approved rounds', [{ repeat: { until: 'false', on_error: 'continue', steps: [human('ask')] } }]],
  ])('is no obstacle after %s', async (_, steps) => {
    const run = await play([...steps, action('fix')], options);
    expect([run.ended_by, run.called.at(-1)]).toEqual([null, 'fix']);
  });
});

describe('a side effect that acts long after it was called', () => {
  function slowAgent(meanwhile, claim) {
    const writes = [];
    const fix = async (call, world) => {
      await world.sleep(200);
      meanwhile(world);
      if (await call.mayStillAct()) writes.push(call.step);
      return sure(0.9);
    };
    const world = new World([agent('fix', { side_effect: true, on_error: 'retry' })], { answers: { fix }, claim });
    return { world, writes };
  }
  const later = (claim) => (_, world) => (world.seconds > 0 ? claim : 'claimed');
  const cancel = (soft) => (world) => world.pass.cancel({ reason: 'it is over', soft });

  test.each([
    ['a resolve', cancel(true), undefined, 'cancelled'],
    ['a cancel', cancel(false), undefined, 'cancelled'],
    ['a resolve that only the store knows of', () => {}, later('incident_closed'), 'cancelled'],
    ['the end of its own alert', () => {}, later('no_longer_firing'), 'stopped'],
  ])('changes nothing after %s', async (_, meanwhile, claim, status) => {
    const { world, writes } = slowAgent(meanwhile, claim);
    const result = await world.run();
    expect(result).toMatchObject({ status, ended_by: { reason: expect.stringContaining('"fix" was not sent') } });
    expect([writes, world.released, world.report.sideEffects]).toEqual([[], ['fix'], []]);
    expect((await world.run()).ended_by).toEqual(result.ended_by);
    expect(world.called).toEqual(['fix']);
  });

  test('goes ahead while nothing has changed', async () => {
    const { world, writes } = slowAgent(() => {});
    expect([(await world.run()).status, (await world.run()).status]).toEqual(['completed', 'completed']);
    expect(writes).toEqual(['fix']);
  });
});

describe('a call that is given up', () => {
  test('keeps the tokens and tool calls that it had come to', async () => {
    const usage = { input_tokens: 5, output_tokens: 2 };
    const toolCalls = [{ name: 'restart', input: {}, result: null, is_error: false }];
    const slow = (call) => (call.trackWork(() => ({ usage, toolCalls })), never());
    const run = await play([agent('slow', { timeout_seconds: 1 })], { answers: { slow } });
    expect(run.step('slow')).toMatchObject({ error: 'timed out after 1 s', usage, tool_calls: toolCalls });
    expect(run.usage).toMatchObject(usage);
  });

  test.each([
    [true, (pass) => pass.abandon()],
    [false, (pass) => pass.cancel({ reason: 'the run was interrupted', soft: false })],
  ])('is told whether it is a handover: %s', async (isHandover, end) => {
    const world = new World([agent('slow')], { answers: { slow: never } });
    world.start();
    await world.settle();
    end(world.pass);
    await world.settle();
    expect(world.calls[0].signal.reason instanceof WorkerStopped).toBe(isHandover);
  });
});

test('whatever is thrown can be put into words', () => {
  expect(messageOf(Object.assign(Object.create(null), { code: 7 }))).toContain('code: 7');
  expect(messageOf({ toString: 1, code: 7 })).toContain('code: 7');
  expect([null, 'text', new TypeError()].map(messageOf)).toEqual(['null', 'text', 'TypeError']);
});

describe("a condition on a step's output", () => {
  const acts = async (when, safe) => {
    const run = await play([agent('a'), action('fix', { when })], { answers: { a: sure(0.9, { safe }) } });
    return run.called.includes('fix');
  };

  test.each([
    ['steps.a.safe', 'false', false],
    ['steps.a.safe', ' No', false],
    ['steps.a.safe', ' Yes', true],
    ['not previous_output.safe', 'False', true],
    ['steps.a.safe != true', 'true', false],
    ['steps.a.safe != 0', '0', false],
    ["steps.a.safe == 'no'", 'no', true],
    ['steps.a.safe > -1', '3', true],
    ['steps.a.safe > alerts | length', '3', true],
  ])('reads text as what it spells: %s of %j', async (when, safe, expected) => {
    expect(await acts(when, safe)).toBe(expected);
  });

  test("does so for an item's field, and not for a label", async () => {
    const each = (step, when) => ({ loop: { over: 'steps.a.pods', steps: [{ ...step, when }] } });
    const steps = [agent('a'), each(action('fix'), 'item.safe'), each(read('b'), 'item.labels.on')];
    const pods = [{ safe: 'false', labels: { on: 'false' } }];
    expect((await play(steps, { answers: { a: sure(0.9, { pods }) } })).called).toEqual(['a', 'loop-2/0/b']);
  });

  test.each([
    ['steps.a.flags', 'item', ['each/1/fix']],
    ['steps.a.pods', "item.get('safe')", []],
    [['no', 'yes'], 'item', ['each/1/fix']],
    [['{{ labels.shard }}'], 'item', ['each/0/fix']],
    ["alerts | map(attribute='labels.shard') | list", 'item', ['each/0/fix']],
  ])("does so for a whole item, unless it is an alert's: %j, %s", async (over, when, expected) => {
    const steps = [
      agent('a'),
      { fan_out: { name: 'each', over, steps: [action('fix', { when, target: '{{ item }}' })] } },
    ];
    const answers = { a: sure(0.9, { flags: ['false', 'db'], pods: [{ safe: 'false' }] }) };
    expect((await play(steps, { answers, labels: { shard: '0' } })).called).toEqual(['a', ...expected]);
  });

  const pods = [{ safe: 'false', labels: { on: 'no' } }, { safe: 'yes' }, { safe: 'No' }];
  const answers = { a: sure(0.9, { safe: 'false', pods }) };

  test.each([
    ["steps.a.pods | selectattr('safe') | list", 1],
    ["steps.a.pods | default([]) | rejectattr('safe') | list", 2],
    ["steps.a.pods | selectattr('labels.on') | list", 1],
    ['steps.a.pods if steps.a.safe else []', 0],
  ])('chooses items in the same way: %s', async (over, count) => {
    const run = await play([agent('a'), { loop: { over, steps: [read('look')] } }], { answers });
    expect([run.status, run.called.length - 1]).toEqual(['completed', count]);
  });

  test('chooses a route in the same way', async () => {
    const route = { on: "'go' if steps.a.safe else 'wait'", cases: { go: [action('fix')], wait: [read('look')] } };
    expect((await play([agent('a'), { route }], { answers })).called).toEqual(['a', 'look']);
  });

  test('chooses what a request says in the same way, as shown and as sent', async () => {
    const mode = '{% if steps.a.safe %}force{% else %}gently{% endif %}';
    const fix = action('fix', { executor_config: { mode, id: '{{ steps.look.summary }}' } });
    const { world } = await play([agent('a'), human('ask'), read('look'), fix], { ...options, answers });
    expect(JSON.stringify([...world.asked.values()])).toContain('"mode":"gently"');
    expect(world.calls.at(-1).config.mode).toBe('gently');
  });

  test('is quoted as it was written, and still takes null but no missing value ahead of an approval', async () => {
    const ask = (when) => play([agent('a'), human('ask', { when })], { answers: { a: sure(0.9, { n: null }) } });
    const { reason } = (await ask('steps.a.safe')).ended_by;
    expect(reason).toBe('when: steps.a.safe is missing and has no default, in {{ steps.a.safe }}');
    expect((await ask('steps.a.n == 3')).status).toBe('completed');
  });
});

describe('the prompt of an agent that may write', () => {
  const fix = (prompt_template) => agent('fix', { side_effect: true, prompt_template });

  test.each([[[]], [[human('ask')]]])('is not sent without its target (%#)', async (before) => {
    const run = await play([...before, fix('Delete pod {{ labels.pod }}')], options);
    expect([run.status, run.called]).toEqual(['failed', []]);
    expect(run.ended_by.reason).toContain('prompt_template: labels.pod is missing');
  });

  test.each([
    ['{% if labels.pod %}{{ labels.pod }}{% else %}it{% endif %}', 'completed'],
    ["{% if labels.pod | lower == 'db' %}db{% endif %}", 'completed'],
    ["{{ labels.pod or labels.node or 'it' }}", 'completed'],
    ['{{ labels.pod if labels.pod }}', 'completed'],
    ['{{ labels.pod or labels.node }}', 'failed'],
    ['{{ labels.pod | lower }}', 'failed'],
    ['{% if true %}{{ labels.pod }}{% endif %}', 'failed'],
  ])('may test for a missing value, and not print one: %s', async (text, status) => {
    expect((await play([fix(`Delete ${text}`)], options)).status).toBe(status);
  });

  test('may allow for a missing value, as any other prompt does', async () => {
    const check = agent('check', { prompt_template: 'Is {{ labels.pod }} well?' });
    const run = await play([human('ask'), fix("Delete {{ labels.pod | default('the oldest pod') }}"), check], options);
    expect(run.called).toEqual(['fix', 'check']);
  });
});

describe('a missing value in a YAML list', () => {
  const over = ['{{ labels.service }}', '{{ labels.standby }}'];
  const fix = (keys = {}, pod = '{{ item }}') => action('fix', { executor_config: { pod }, ...keys });
  async function sent(items, step) {
    const { status, world } = await play([{ loop: { over: items, steps: [step] } }], options);
    return [status, world.calls.map(({ config }) => config.pod)];
  }

  test.each([
    [over, fix()],
    [['{{ labels.service }}', 'db-{{ labels.standby }}'], fix()],
    [over.map((name) => ({ name })), fix({}, '{{ item.name }}')],
  ])('is not sent as empty text: %j', async (items, step) => {
    expect(await sent(items, step)).toEqual([expect.stringMatching(/failed|escalated/), ['api']]);
  });

  test('can be skipped, or given a default', async () => {
    expect(await sent(over, fix({ when: 'item' }))).toEqual(['completed', ['api']]);
    expect(await sent(["{{ labels.standby or 'db' }}"], fix())).toEqual(['completed', ['db']]);
  });

  test('is empty text where nothing acts', async () => {
    const look = tool('look', { side_effect: false, executor_config: { pod: '{{ item }}' } });
    expect(await sent(['db-{{ labels.standby }}'], look)).toEqual(['completed', ['db-']]);
  });
});
