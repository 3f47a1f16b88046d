// A test's `marks`, as the track records that its gates read.
import { LIMITS } from '../../base/limits.js';
import { suggest } from '../../base/nearest.js';
import type { Host } from '../../engine/host.js';
import type { ScoredMark } from '../../engine/trust/calibrate.js';
import { standingOf } from '../../engine/trust/standing.js';
import { namesMeant } from '../../pipeline/step-names.js';
import type { Pipeline } from '../../pipeline/types.js';
import { precisionGates } from '../../pipeline/walk.js';
import { TestMistake } from './failures.js';
import type { TestCase } from './load.js';
import { onlyOne } from './step-picker.js';

export function scriptedStanding(test: TestCase, pipeline: Pipeline): Host['standing'] {
  const gated = precisionGates(pipeline.steps).map(({ name }) => name);
  const records = new Map<string, ScoredMark[]>();
  for (const [written, counts] of Object.entries(test.marks ?? {})) {
    const place = test.placeOf('marks').at(written);
    const name = onlyOne(place, namesMeant(written, gated));
    if (name === undefined) {
      throw new TestMistake(
        place,
        `no "${written}" in "${pipeline.name}" has a min_precision${suggest(written, gated)}`,
      );
    }
    if (counts.reduce((sum, { right, wrong }) => sum + right + wrong, 0) > LIMITS.recordMarks) {
      throw new TestMistake(place, `a gate reads the latest ${LIMITS.recordMarks} marks, so give at most that many`);
    }
    const marks = counts.flatMap(({ score, right, wrong }) =>
      Array.from({ length: right + wrong }, (_, index) => ({ score, right: index < right })),
    );
    records.set(name, marks);
  }
  return (question) => Promise.resolve(standingOf(records.get(question.name) ?? [], question));
}
