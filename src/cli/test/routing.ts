// A test's alerts, and where the real router sends them.
import { dirname, resolve } from 'node:path';
import type { Alert } from '../../alerts/alert.js';
import type { ListedAlert } from '../../alerts/listed-alert.js';
import { alertsIn, readAlertFile, type SavedAlerts } from '../../alerts/saved-alerts.js';
import { suggest } from '../../base/nearest.js';
import { messageOf } from '../../base/text.js';
import type { Config } from '../../config/types.js';
import { ignoredBy, maskedRouteProblem, type Router } from '../../pipeline/route.js';
import type { Pipeline } from '../../pipeline/types.js';
import type { Value } from '../../base/yaml/index.js';
import { unless } from './expectations.js';
import { type Fault, TestMistake } from './failures.js';
import type { TestCase } from './load.js';
import { scheduledAlert } from '../../incidents/schedules/scheduled-alert.js';
import { explainRoute } from '../../pipeline/explain-route.js';

/** What all tests run against. */
export interface Subject {
  config: Config;
  pipelines: Pipeline[];
  route: Router;
  /** The names of the plugins' executors. */
  custom: string[];
}

export const NONE = 'none';
const IGNORED = 'ignored';

export async function alertsOf(test: TestCase, { config, pipelines }: Subject, now: number): Promise<SavedAlerts> {
  if (!(test.alert ?? test.alerts ?? test.alert_file)) return dueTime(test, pipelines, now);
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
  for (const { alert } of alerts) {
    const problem = maskedRouteProblem(config.ignore, pipelines, alert.labels);
    if (problem) throw new TestMistake(place, problem);
  }
  return { ...saved, alerts };
}

function dueTime(test: TestCase, pipelines: Pipeline[], now: number): SavedAlerts {
  const pipeline = named(test.pipeline ?? '', test.placeOf('pipeline'), pipelines);
  if (!pipeline.schedule) {
    throw new TestMistake(
      test.place,
      `it needs an "alert", "alerts" or an "alert_file": ${pipeline.name} has no schedule`,
    );
  }
  return { ...alertsIn(scheduledAlert(pipeline, now), now), source: 'schedule' };
}

export function routeAll(alerts: ListedAlert[], { config, route }: Subject): Map<string, Alert[]> {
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

export function routeFaults(
  { expect, place }: TestCase,
  { pipelines }: Subject,
  routes: Map<string, Alert[]>,
): Fault[] {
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

export function choosePipeline(test: TestCase, { pipelines }: Subject, routes: Map<string, Alert[]>): Pipeline | null {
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
