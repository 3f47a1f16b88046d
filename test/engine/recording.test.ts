// For a longer hunt: CASES=5000 SEED=7 npm run jest -- test/engine/recording
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Masker } from '../../src/base/masker.js';
import { exportRun } from '../../src/cli/replay/export.js';
import { compare } from '../../src/cli/replay/outcome.js';
import { prove, replayRun } from '../../src/cli/replay/replay-run.js';
import { configFromObject } from '../../src/config/load.js';
import { standingOf } from '../../src/engine/trust/standing.js';
import { pipelines, RandomWorld } from './random-pipeline.js';
import { action, after, agent, APPROVED, failure, human, never, sure, tool, World } from './world.js';

const runs = { seed: Number(process.env.SEED ?? 2027), numRuns: Number(process.env.CASES ?? 50) };
const PATIENCE_MS = 30_000 + runs.numRuns * 200;
const subject = { config: configFromObject({}, {}), pipelines: [], custom: ['tool'] };

/** The ended run, as the database would give it back. */
async function stored(world) {
  const { result, recording } = await world.pass.outcome;
  const { status, ended_by, steps, usage } = result;
  const past = { input: world.input, recording: recording(), progress: { steps, usage }, status, ended_by };
  return JSON.parse(JSON.stringify(past));
}

const byMarks = (right) => async (question) => standingOf(Array(right).fill({ score: 0.9, right: true }), question);
const replay = (run, pipeline, env = {}) => replayRun(run, { pipeline, env, mode: 'live', standing: byMarks(0) });

/** Runs the steps, and gives a function that replays an edit of them. */
async function record(steps, options, prepare = () => {}) {
  const world = new World(steps, options);
  prepare(world);
  await world.run(options.host);
  const past = await stored(world);
  const run = await prove(past, world.pipeline);
  const edit = async (edited, env) => compare(run, await replay(run, new World(edited).pipeline, env), false);
  return Object.assign(edit, { past, run });
}

const nights = fc.record({
  timeouts: fc.constant(true),
  refusals: fc.constant(['begun_before', 'no_longer_firing', 'cooling_down']),
  slots: fc.constantFrom(undefined, undefined, 1, 2),
  slowWrites: fc.boolean(),
  parkAfterMs: fc.constantFrom(500, Infinity),
  holdAt: fc.option(fc.nat(20), { freq: 2 }),
  cancel: fc.option(fc.record({ at: fc.nat(60), soft: fc.boolean() }), { freq: 2 }),
  crashes: fc.array(fc.record({ at: fc.nat(12), isDurable: fc.boolean() }), { maxLength: 1 }),
});

/** As in the service, an approval expires at its timeout and no sooner. */
class PunctualWorld extends RandomWorld {
  ask(request) {
    const { key, timeout_seconds } = request;
    if (this.asked.has(key) || this.chance(key) < 11 / 12) return super.ask(request);
    this.asked.set(key, request);
    this.clock.after(timeout_seconds * 1000, () => {
      this.decisions.set(key, { status: 'expired' });
      this.pass.decide(key, { status: 'expired' });
      this.wake?.();
    });
    return null;
  }
}

async function live(definition, seed, options) {
  const world = new PunctualWorld(definition, seed, options);
  await world.clock.drive(world.serve());
  return { past: await stored(world), pipeline: world.pipeline };
}

test.each([false, true])(
  'an unchanged pipeline replays to the same ending, and its export is a test that passes (timeouts: %s)',
  async (timeouts) => {
    const seen = new Set();
    const property = fc.asyncProperty(pipelines({ timeouts }), fc.nat(), async (definition, seed) => {
      const { past, pipeline } = await live(definition, seed, { timeouts, refusals: ['cooling_down'] });
      const run = await prove(past, pipeline);
      expect(run).not.toBeNull();
      const played = await replay(run, pipeline);
      expect(compare(run, played, false).outcome).toBe('same');
      await exportRun(run, new Masker(), subject);
      seen.add(past.status);
      // Of two timeouts that fall due at the same instant, either may be the one that the records name.
      if (timeouts) return;
      const decided = ({ step, status, confidence, output, error }) => ({ step, status, confidence, output, error });
      expect([played.result.ended_by, played.usage]).toEqual([past.ended_by, past.progress.usage]);
      expect(played.steps.map(decided)).toEqual(past.progress.steps.map(decided));
    });
    await fc.assert(property, runs);
    expect(seen.size).toBeGreaterThanOrEqual(4);
  },
  PATIENCE_MS,
);

test(
  'so does a run that met crashes, pauses, scarce slots, slow writes and cancels, or else it is skipped',
  async () => {
    let skipped = 0;
    const property = fc.asyncProperty(pipelines({ timeouts: true }), fc.nat(), nights, async (...given) => {
      const { past, pipeline } = await live(...given);
      const run = await prove(past, pipeline);
      if (run) expect(compare(run, await replay(run, pipeline), false).outcome).toBe('same');
      else skipped++;
    });
    await fc.assert(property, runs);
    // Writes take up to a second here, and a timeout or a cancel that falls within one can be won by either side.
    expect(skipped).toBeLessThanOrEqual(runs.numRuns / 25);
  },
  PATIENCE_MS,
);

test('a lower threshold goes as far as the approval or side effect that nobody saw', async () => {
  const steps = (confidence_threshold, ...rest) => [agent('look', { confidence_threshold }), ...rest];
  const edit = await record(steps(0.8, human('ask'), action('fix')), { answers: { look: sure(0.7) } });
  expect(await edit(steps(0.75, human('ask'), action('fix')))).toMatchObject({ outcome: 'same' });
  expect((await edit(steps(0.6, human('ask'), action('fix')))).after).toMatchObject({ status: 'reaches_approval' });
  expect((await edit(steps(0.6, action('fix')))).after).toMatchObject({ status: 'reaches_side_effect', step: 'fix' });
  expect((await edit(steps(0.6))).after).toMatchObject({ status: 'completed', passed: true });
});

test('an approval holds only for what it showed, and for as many people', async () => {
  const steps = (ask, fix) => [human('ask', { executor_config: ask }), action('fix', { executor_config: fix })];
  const edit = await record(steps({}, { pods: 1 }), { decide: { ask: APPROVED } });
  expect((await edit(steps({}, { pods: 1 }))).outcome).toBe('same');
  for (const edited of [steps({}, { pods: 9 }), steps({ min_approvals: 2 }, { pods: 1 })]) {
    expect((await edit(edited)).after).toMatchObject({ status: 'reaches_approval', sent: [] });
  }
});

test('a renamed step keeps its answer, and a reworded or repeated one has none', async () => {
  const look = agent('look');
  const edit = await record([look], {});
  expect((await edit([{ ...look, name: 'peek' }])).outcome).toBe('same');
  expect((await edit([{ ...look, prompt_template: 'Look harder.' }])).why[0]).toMatch(/^look: .*never calls "gateway"/);
  expect((await edit([look, { ...look, name: 'again' }])).why[0]).toMatch(/^again: the recording lacks/);
});

test('a shorter timeout fires, and a longer one does not pass for the one that fired', async () => {
  const steps = (timeout_seconds) => [agent('look', { timeout_seconds, side_effect: false })];
  const slow = await record(steps(60), { answers: { look: after(30, sure(0.9)) } });
  expect((await slow(steps(20))).after).toMatchObject({ status: 'failed', reason: 'timed out after 20 s' });
  const hung = await record(steps(60), { answers: { look: never } });
  expect((await hung(steps(120))).outcome).toBe('unanswered');
});

test("a gate keeps the figure that it had, and an edited one reads today's marks", async () => {
  const steps = (min_precision) => [agent('look', { min_precision })];
  const edit = await record(steps(0.9), { host: { standing: byMarks(50) } });
  expect(await edit(steps(0.9))).toMatchObject({ outcome: 'same', after: { status: 'completed' } });
  expect((await exportRun(edit.run, new Masker(), subject)).text).toMatch(/marks:\s+look:/);
  expect((await edit(steps(0.8))).after).toMatchObject({
    status: 'escalated',
    reason: expect.stringMatching(/missing/),
  });
});

test("a new max_cost prices the recorded calls at today's prices", async () => {
  const steps = [agent('look'), agent('again')];
  const { run } = await record(steps, { work: { model: 'big', usage: { input_tokens: 1e6, output_tokens: 0 } } });
  const statusUnder = async (max_cost) => {
    const { pipeline } = new World({ steps, budget: { max_cost } });
    return (await replayRun(run, { pipeline, env: {}, prices: { big: { input: 1, output: 1 } } })).result.status;
  };
  expect([await statusUnder(0.5), await statusUnder(5)]).toEqual(['escalated', 'completed']);
});

test('a run under max_cost replays at what its calls cost then', async () => {
  const pipeline = { steps: [agent('look'), agent('again')], budget: { max_cost: 5 } };
  const edit = await record(pipeline, { work: { cost: 1, usage: { input_tokens: 10, output_tokens: 1 } } });
  expect(await edit(pipeline)).toMatchObject({ outcome: 'same', after: { status: 'completed' } });
});

test('fewer retries end at the recorded error', async () => {
  const steps = (max_retries) => [agent('look', { on_error: 'retry', max_retries })];
  const edit = await record(steps(2), { answers: { look: [failure('first'), failure('second'), sure(0.9)] } });
  expect((await edit(steps(1))).after).toMatchObject({ status: 'failed', reason: 'second' });
});

test('a side effect that a limit denied is not known to be denied under another limit', async () => {
  const steps = (cooldown_seconds) => [action('fix', { cooldown_seconds })];
  const edit = await record(steps(600), { claim: () => 'cooling_down' });
  expect((await edit(steps(600))).outcome).toBe('same');
  expect((await edit(steps(5))).after).toMatchObject({ status: 'reaches_side_effect' });
});

test('variables are as the run saw them, and neither they nor a fetched token are stored', async () => {
  const steps = [
    tool('sign-in'),
    human('ask', { executor_config: { min_approvals: '${QUORUM}' } }),
    action('fix', { executor_config: { key: '${OPS_KEY}', auth: 'Bearer {{ steps.sign_in.access_token }}' } }),
  ];
  const edit = await record(steps, {
    env: { QUORUM: '1', OPS_KEY: 'q7Zr0pLx2MvB' },
    answers: { 'sign-in': { access_token: 'tok5fJ29sLq81xZw0Kd7Hn3Bv6Ty' } },
    decide: { ask: APPROVED },
  });
  expect(edit.past.status).toBe('completed');
  expect(JSON.stringify(edit.past)).not.toMatch(/q7Zr0|5fJ29/);
  expect((await edit(steps, { QUORUM: '3' })).outcome).toBe('same');
});

test('a password that is also the name of a service still steers the replay', async () => {
  const steps = [agent('look'), { end: { status: 'aborted', when: "steps.look.service == 'postgres'" } }];
  const answers = { look: sure(0.9, { service: 'postgres', note: 'its password is postgres' }) };
  const edit = await record(steps, { answers }, (world) => world.masker.add('postgres'));
  expect(JSON.stringify(edit.past)).not.toContain('is postgres');
  expect(await edit(steps)).toMatchObject({ outcome: 'same', after: { status: 'aborted' } });
});

test('the recording repeats no prompt, answer or tool result that the records hold', async () => {
  const toolCalls = [{ name: 'ops/logs', input: {}, result: 'line\n'.repeat(2000), is_error: false }];
  const { past, run } = await record([agent('look', { prompt_template: 'Why? '.repeat(2000) })], {
    answers: { look: sure(0.9, { summary: 'Because. '.repeat(2000) }) },
    work: { toolCalls },
  });
  expect(JSON.stringify(past.recording).length).toBeLessThan(200);
  expect(run.calls[0].value).toMatchObject({ toolCalls, output: past.progress.steps[0].output });
});
