// Each test: its alerts through the real router, and the run through the real engine in virtual time.
import { mostSevereFirst } from '../../alerts/severity.js';
import { VirtualClock } from '../../base/virtual-clock.js';
import type { Value } from '../../base/yaml/index.js';
import { messageFaults, runChecks, endingText, unless } from './expectations.js';
import { type Fault, faultAt, TestMistake } from './failures.js';
import type { TestCase } from './load.js';
import { TestRun } from './test-run.js';
import { alertsOf, choosePipeline, NONE, routeAll, routeFaults, type Subject } from './routing.js';
import { StepPicker } from './step-picker.js';

export interface TestResult {
  name: string;
  /** `failed`: an expectation was not met. `error`: the test itself has a mistake. */
  outcome: 'passed' | 'failed' | 'error';
  faults: Fault[];
  /** How its run ended, if it had one. */
  run: string | null;
}

/** For each line of the file-wide script, whether each test's run had the branch that it names. */
type BranchFindings = Map<Value, ReturnType<StepPicker['findBranches']>[]>;

/** The tests of one file, and the mistakes that show only once all have run. */
export async function runTests(
  tests: TestCase[],
  subject: Subject,
): Promise<{ tests: TestResult[]; problems: Fault[] }> {
  const branchFindings: BranchFindings = new Map(tests[0]?.sharedScript.map(({ place }) => [place, []]));
  const results: TestResult[] = [];
  for (const test of tests) results.push(await runTest(test, subject, branchFindings));
  const allPassed = results.every(({ outcome }) => outcome === 'passed');
  const problems = [...branchFindings].flatMap(([place, seen]) => {
    if (seen.length === 0 && allPassed) return [faultAt(place, 'no test in this file starts a run')];
    return seen.includes('found') ? [] : seen.filter((each) => typeof each !== 'string').slice(0, 1);
  });
  return { tests: results, problems };
}

async function runTest(test: TestCase, subject: Subject, branchFindings: BranchFindings): Promise<TestResult> {
  const { name } = test;
  try {
    const { mistakes = [], faults, run = null } = await attempt(test, subject, branchFindings);
    const outcome = mistakes.length > 0 ? 'error' : faults.length > 0 ? 'failed' : 'passed';
    return { name, outcome, faults: [...mistakes, ...faults], run };
  } catch (error) {
    if (!(error instanceof TestMistake)) throw error;
    return { name, outcome: 'error', faults: [faultAt(error.place, error.message)], run: null };
  }
}

async function attempt(
  test: TestCase,
  subject: Subject,
  branchFindings: BranchFindings,
): Promise<{ faults: Fault[]; mistakes?: Fault[]; run?: string }> {
  const clock = new VirtualClock();
  const { source, alerts } = await alertsOf(test, subject, clock.now());
  const routes = routeAll(alerts, subject);
  const misrouted = routeFaults(test, subject, routes);
  const { route, messages, ...ofRun } = test.expect;
  const needsRun = Object.keys(ofRun).some((key) => test.place.at('expect', key).isWritten);
  if (misrouted.length > 0 || !(needsRun || messages || test.script.length > 0)) return { faults: misrouted };

  const pipeline = choosePipeline(test, subject, routes);
  const chosen = routes.get(pipeline?.name ?? NONE) ?? (pipeline ? [...routes.values()].flat() : []);
  const rehearsal = (): TestRun => new TestRun(test, subject, clock, pipeline, source, mostSevereFirst(chosen));
  if (!pipeline) {
    const why = routes.has(NONE) ? 'no pipeline matches the alert' : "the config's ignore drops the alert";
    if (needsRun || test.script.length > 0) return { faults: unless(false, test.place.at('expect'), 'a run', why) };
    return { faults: messageFaults(test, routes.has(NONE) ? rehearsal().unmatched() : []) };
  }

  const picker = new StepPicker(pipeline);
  const checks = runChecks(test, picker);
  const { sent, problems, ...happened } = await rehearsal().run(pipeline, picker);
  for (const [place, seen] of branchFindings) seen.push(picker.findBranches(picker.called(place)));
  const picks = [
    ...test.script.map(({ place }) => picker.called(place)),
    ...checks.flatMap(({ picked }) => picked ?? []),
  ];
  const mistakes = picks.map((picked) => picker.findBranches(picked)).filter((found) => typeof found !== 'string');
  const faults = [
    ...checks.flatMap((check) => check.faults(happened)),
    ...messageFaults(test, sent),
    ...problems.map((problem) => faultAt(test.place, problem)),
  ];
  return { faults, mistakes, run: `${pipeline.name} ${happened.result.status} (${endingText(happened.result)})` };
}
