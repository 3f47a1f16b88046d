// For a longer hunt: CASES=20000 SEED=7 npm run jest -- test/engine/crash
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { pipelines, RandomWorld } from './random-pipeline.js';

const runs = { seed: Number(process.env.SEED ?? 2027), numRuns: Number(process.env.CASES ?? 150) };
const PATIENCE_MS = 30_000 + runs.numRuns * 100;

const crashes = fc.array(fc.record({ at: fc.nat(999), isDurable: fc.boolean() }), { minLength: 1, maxLength: 3 });

async function serve(definition, seed, options) {
  const world = new RandomWorld(definition, seed, options);
  return { world, result: await world.clock.drive(world.serve()) };
}

/** Runs it unbroken, and again with crashes at some of the writes that the first run made. */
async function breakRun(definition, seed, wanted, options) {
  const unbroken = await serve(definition, seed, { ...options, parkAfterMs: Infinity });
  const spread = wanted.map(({ at, isDurable }) => ({ at: at % (unbroken.world.writes || 1), isDurable }));
  const broken = await serve(definition, seed, { ...options, crashes: spread });
  const sent = broken.world.calls.filter(({ sideEffect }) => sideEffect).map(({ key }) => key);
  expect(sent).toEqual([...new Set(sent)]);
  expect(broken.world.resent).toEqual([]);
  return { unbroken, broken };
}

/** All but the times, the note in a prompt that was sent again, and whether a cancelled read had been sent. */
function decisions({ status, ended_by, steps, usage }) {
  const decided = ({ started_at, finished_at, waited_ms, prompt, attempts, ...rest }) =>
    rest.status === 'cancelled' ? rest : { ...rest, attempts };
  return { status, ended_by, usage, steps: steps.map(decided) };
}

test(
  'a run that crashes ends as the unbroken one does, or escalates over a side effect in flight',
  async () => {
    const seen = { same: 0, escalated: 0 };
    const property = fc.asyncProperty(
      pipelines({ timeouts: false }),
      fc.nat(),
      crashes,
      async (definition, seed, at) => {
        const { unbroken, broken } = await breakRun(definition, seed, at, { parkAfterMs: 5000 });
        const lost = broken.result.steps.filter(({ error }) => error === 'tocsin was interrupted while sending it');
        // Past its budget a run does not send again the reads that were in flight.
        const isOverBudget = unbroken.result.report.endings.some(({ reason }) => reason.includes('budget'));
        if (lost.length === 0 && !isOverBudget) expect(decisions(broken.result)).toEqual(decisions(unbroken.result));
        else expect(broken.result.ended_by.action).toBe('escalate');
        for (const record of lost) expect(record).toMatchObject({ side_effect: true, status: 'escalated' });
        seen[lost.length === 0 ? 'same' : 'escalated']++;
      },
    );
    await fc.assert(property, runs);
    expect(Math.min(seen.same, seen.escalated)).toBeGreaterThan(runs.numRuns / 50);
  },
  PATIENCE_MS,
);

test(
  'with timeouts, slow writes, scarce slots, holds and cancels, the journal alone still gives the same result',
  async () => {
    const options = fc.record({
      timeouts: fc.constant(true),
      // Refusals come at the same instant, so a crash between two of them changes what the second is called.
      refusals: fc.constant(['begun_before', 'no_longer_firing']),
      slowWrites: fc.boolean(),
      slots: fc.constantFrom(undefined, 1, 2),
      parkAfterMs: fc.constantFrom(500, Infinity),
      holdAt: fc.option(fc.nat(20)),
      cancel: fc.option(fc.record({ at: fc.nat(60), soft: fc.boolean() })),
    });
    const property = fc.asyncProperty(pipelines({ timeouts: true }), fc.nat(), crashes, options, async (...given) => {
      const { world, result } = (await breakRun(...given)).broken;
      const intents = [...world.rows.keys()].filter((key) => key.startsWith('intent:'));
      expect(intents.filter((key) => !world.rows.has(key.slice('intent:'.length)))).toEqual([]);
      expect(result.steps.filter(({ status }) => status === 'running' || status === 'waiting')).toEqual([]);
      const pending = [...world.asked.values()].filter(({ key }) => !world.decisions.has(key));
      expect(world.withdrawn).toEqual(expect.arrayContaining(pending.map(({ step }) => step)));

      const again = new RandomWorld(given[0], given[1]);
      again.rows = new Map(world.rows);
      const replayed = await again.run();
      expect([again.calls, again.writes, again.asked.size]).toEqual([[], 0, 0]);
      expect([replayed.status, replayed.ended_by, replayed.steps]).toEqual([
        result.status,
        result.ended_by,
        result.steps,
      ]);
    });
    await fc.assert(property, runs);
  },
  PATIENCE_MS,
);
