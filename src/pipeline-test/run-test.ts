// One test: its alerts through the real router, and the run through the real engine in virtual time.
import { dirname, resolve } from 'node:path';
import type { Alert } from '../alerts/alert.js';
import type { ListedAlert } from '../alerts/listed-alert.js';
import { bySeverity } from '../alerts/severity.js';
import { suggest } from '../base/nearest.js';
import { messageOf } from '../base/text.js';
import { VirtualClock } from '../base/virtual-clock.js';
import { alertsIn, readAlertFile, type SavedAlerts } from '../config/saved-alerts.js';
import type { Config } from '../config/types.js';
import { explainRoute, ignoredBy, type Router } from '../pipeline/route.js';
import type { Pipeline } from '../pipeline/types.js';
import type { Value } from '../yaml/index.js';
import { messageFaults, runChecks, tellEnding, unless } from './expectations.js';
import { type Fault, faultAt, TestMistake } from './faults.js';
import type { TestCase } from './load.js';
import { Rehearsal } from './rehearsal.js';
import { StepPicker } from './step-picker.js';

/** What all tests run against. */
export interface Subject {
  config: Config;
  pipelines: Pipeline[];
  route: Router;
  /** The names of the plugins' executors. */
  custom: string[];
}

export interface TestResult {
  name: string;
  /** `failed`: an expectation was not met. `error`: the test itself has a mistake. */
  outcome: 'passed' | 'failed' | 'error';
  faults: Fault[];
  /** How its run ended, if it had one. */
  run: string | null;
}

const NONE = 'none';
const IGNORED = 'ignored';

export async function runTest(test: TestCase, subject: Subject): Promise<TestResult> {
  const { name } = test;
  try {
    const { faults, run = null } = await attempt(test, subject);
    return { name, outcome: faults.length > 0 ? 'failed' : 'passed', faults, run };
  } catch (error) {
    if (!(error instanceof TestMistake)) throw error;
    return { name, outcome: 'error', faults: [faultAt(error.place, error.message)], run: null };
  }
}

async function attempt(test: TestCase, subject: Subject): Promise<{ faults: Fault[]; run?: string }> {
  const clock = new VirtualClock();
  const { source, alerts } = await alertsOf(test, subject.config, clock.now());
  const routes = routeAll(alerts, subject);
  const misrouted = routeFaults(test, subject, routes);
  const { route, messages, ...ofRun } = test.expect;
  const needsRun = Object.keys(ofRun).some((key) => test.place.at('expect', key).isWritten);
  if (misrouted.length > 0 || !(needsRun || messages || test.script.length > 0)) return { faults: misrouted };

  const pipeline = choosePipeline(test, subject, routes);
  const chosen = routes.get(pipeline?.name ?? NONE) ?? (pipeline ? [...routes.values()].flat() : []);
  const rehearsal = (): Rehearsal => new Rehearsal(test, subject, clock, pipeline, source, chosen.sort(bySeverity));
  if (!pipeline) {
    const why = routes.has(NONE) ? 'no pipeline matches the alert' : "the config's ignore drops the alert";
    if (needsRun || test.script.length > 0) return { faults: unless(false, test.place.at('expect'), 'a run', why) };
    return { faults: messageFaults(test, routes.has(NONE) ? rehearsal().unmatched() : []) };
  }

  const picker = new StepPicker(pipeline);
  const checks = runChecks(test, picker);
  const { sent, problems, ...happened } = await rehearsal().run(pipeline, picker);
  for (const { picked } of checks) if (picked) picker.checkBranches(picked, false);
  const faults = [
    ...checks.flatMap((check) => check.faults(happened)),
    ...messageFaults(test, sent),
    ...problems.map((problem) => faultAt(test.place, problem)),
  ];
  return { faults, run: `${pipeline.name} ${happened.result.status} (${tellEnding(happened.result)})` };
}

async function alertsOf(test: TestCase, config: Config, now: number): Promise<SavedAlerts> {
  const place = test.placeOf(test.alert_file ? 'alert_file' : test.alerts ? 'alerts' : 'alert');
  let saved: SavedAlerts;
  try {
    const file = test.alert_file && resolve(dirname(place.source.file ?? ''), test.alert_file);
    saved = file
      ? await readAlertFile(file, config.server.max_body_bytes, now)
      : { ...alertsIn(test.alerts ?? test.alert, now), source: 'alertmanager' };
  } catch (error) {
    throw new TestMistake(place, messageOf(error));
  }
  const alerts = saved.alerts.filter(({ firing }) => firing);
  if (alerts.length === 0) throw new TestMistake(place, 'all of its alerts are resolved, so nothing would run');
  return { ...saved, alerts };
}

function routeAll(alerts: ListedAlert[], { config, route }: Subject): Map<string, Alert[]> {
  const routes = new Map<string, Alert[]>();
  for (const { alert, unreadable } of alerts) {
    const name = ignoredBy(config.ignore, alert.labels)
      ? IGNORED
      : unreadable
        ? NONE
        : (route(alert.labels)?.name ?? NONE);
    const along = routes.get(name) ?? [];
    along.push(alert);
    routes.set(name, along);
  }
  return routes;
}

function routeFaults({ expect, place }: TestCase, { pipelines }: Subject, routes: Map<string, Alert[]>): Fault[] {
  if (!expect.route) return [];
  const at = place.at('expect', 'route');
  const wanted = [...new Set(expect.route)].sort();
  const actual = [...routes.keys()].sort();
  if (wanted.length === actual.length && wanted.every((name) => routes.has(name))) return [];
  const missed = wanted.filter((name) => !routes.has(name) && name !== NONE && name !== IGNORED);
  const labels = [...routes.values()][0]?.[0]?.labels ?? {};
  const { losers } = explainRoute(pipelines, labels);
  const reasons = missed.flatMap((name) => {
    const pipeline = named(name, at, pipelines);
    return losers.filter((loser) => loser.pipeline === pipeline).map(({ reason }) => `not ${name}: ${reason}`);
  });
  return unless(false, at, wanted.join(', '), [actual.join(', '), ...reasons].join('\n'));
}

function choosePipeline(test: TestCase, { pipelines }: Subject, routes: Map<string, Alert[]>): Pipeline | null {
  if (test.pipeline) return named(test.pipeline, test.placeOf('pipeline'), pipelines);
  const started = pipelines.filter(({ name }) => routes.has(name));
  if (started.length <= 1) return started[0] ?? null;
  const names = started.map(({ name }) => name).join(', ');
  throw new TestMistake(test.place, `its alerts start several pipelines (${names}); name one under "pipeline"`);
}

function named(name: string, place: Value, pipelines: Pipeline[]): Pipeline {
  const pipeline = pipelines.find((each) => each.name === name);
  if (pipeline) return pipeline;
  const names = pipelines.map((each) => each.name);
  throw new TestMistake(place, `there is no pipeline "${name}"${suggest(name, names)}`);
}
