// Writes a run as a test, and runs that test before anyone else does.
import { stringify } from 'yaml';
import { LIMITS } from '../../base/limits.js';
import { hideLookalikesIn } from '../../base/lookalikes.js';
import type { Masker } from '../../base/masker.js';
import { collectProblems, type Problem } from '../../base/yaml/index.js';
import { withheld } from '../../engine/recording.js';
import { createRouter } from '../../pipeline/route.js';
import type { Fault } from '../test/failures.js';
import { loadTests } from '../test/load.js';
import type { Subject } from '../test/routing.js';
import { runTests } from '../test/run-test.js';
import { asTest, type Detail } from './as-test.js';
import type { ProvenRun } from './replay-run.js';

interface Exported {
  data: unknown;
  text: string;
}

/** The plainest first. Times matter only where branches raced, or something ended the run from outside. */
const DETAILS: Detail[] = [
  { isTimed: false, expectsSteps: true },
  { isTimed: true, expectsSteps: true },
  { isTimed: false, expectsSteps: false },
  { isTimed: true, expectsSteps: false },
].flatMap((detail) => [true, false].map((namesPeople) => ({ ...detail, namesPeople })));

/** Throws if no test of it passes against the version of the pipeline that it ran. */
export async function exportRun(run: ProvenRun, masker: Masker, subject: Omit<Subject, 'route'>): Promise<Exported> {
  let fault: Fault | undefined;
  for (const detail of DETAILS) {
    const json = JSON.stringify(asTest(run, detail));
    if (Buffer.byteLength(json) > LIMITS.yamlFileBytes) {
      throw new Error(
        `run ${run.input.id} cannot be exported: its test would be over ${LIMITS.yamlFileBytes} bytes, the limit of a file`,
      );
    }
    const test: unknown = JSON.parse(json);
    const data = { tests: [withheld(test, hideLookalikesIn(masker.value(test)))] };
    const text = stringify(data, { aliasDuplicateObjects: false, compat: 'yaml-1.1', lineWidth: 120 });
    [fault] = await faultsOf(text, { ...subject, pipelines: [run.pipeline] });
    if (!fault) return { data, text };
  }
  const sides = fault?.expected === undefined ? '' : `: expected ${fault.expected}, but it was ${fault.actual ?? ''}`;
  throw new Error(`run ${run.input.id} cannot be written as a test that passes: ${fault?.message ?? ''}${sides}`);
}

export async function faultsOf(text: string, subject: Omit<Subject, 'route'>): Promise<Fault[]> {
  const problems: Problem[] = [];
  const tests = collectProblems(problems, () => loadTests({ path: 'the test', text }));
  if (!tests) return problems;
  const results = await runTests(tests, { ...subject, route: createRouter(subject.pipelines) });
  return [...results.problems, ...results.tests.flatMap(({ faults }) => faults)];
}
