// One problem for each object, with the likeliest root cause first, and no victim ahead of its cause.
import { groupBy } from '../../../../base/values.js';
import { MINUTE } from '../objects.js';
import { type Problem, WEIGHT } from './problem.js';
import { LATELY, type Scene } from './scene.js';
import { keyOf, type Workload } from './workloads.js';

/** What has been broken this long is seldom what has just set off an alert. */
const LONG_STANDING = 12 * 60 * MINUTE;
const OF_FOCUS = 110;
const UNDER_FOCUS = 100;

export interface Ranked {
  problem: Problem;
  /** How many of the object's pods have it. */
  pods: number;
  /** The likeliest of the problems that explain it. */
  follows?: Problem;
  /** It is the workload that was asked about, or something that this one depends on. */
  isRelated: boolean;
}

/** Whether it is no finding. What is minor and has been so for an hour is one only for the workload that was asked about. */
export function isNote(problem: Problem, { now }: Scene, focus: Workload | undefined): boolean {
  const { weight, since } = problem;
  const isOfFocus = focus !== undefined && keyOf(focus) === keyOf(problem);
  return weight === WEIGHT.note || (weight <= WEIGHT.minor && !isOfFocus && !!since && now - since > 4 * LATELY);
}

export function rank(all: Problem[], scene: Scene, focus: Workload | undefined): Ranked[] {
  const problems = all.filter((problem) => !isNote(problem, scene, focus));
  const byObject = groupBy(problems, keyOf);
  const worst = new Map(
    [...byObject].map(([key, all]) => [key, all.reduce((a, b) => (worth(b, scene) > worth(a, scene) ? b : a))]),
  );
  const { workloadsByKey } = scene;
  const explainers = problems.filter(({ explains }) => explains);

  const causes = new Map<Problem, Set<Problem>>();
  const victims = new Map<Problem, number>();
  for (const [key, problem] of worst) {
    const found = (keys: string[], least: number): Problem[] =>
      keys.flatMap((each) => worst.get(each) ?? []).filter((cause) => cause !== problem && cause.weight >= least);
    const named = found(problem.blames ?? [], WEIGHT.minor + 1);
    const below = problem.isSymptom ? explainers.filter(({ explains }) => explains?.includes(key)) : [];
    const called = problem.isSymptom
      ? found(dependenciesOf(workloadsByKey.get(key), scene).map(keyOf), WEIGHT.failing)
      : [];
    causes.set(problem, new Set([...named, ...found(below.map(keyOf), 0), ...called]));
    for (const cause of causes.get(problem) ?? []) victims.set(cause, (victims.get(cause) ?? 0) + 1);
  }

  const under = new Set(dependenciesOf(focus, scene).map(keyOf));
  for (const { spec } of focus?.pods ?? []) under.add(keyOf({ kind: 'Node', name: spec?.nodeName }));
  const nearness = (problem: Problem): number => {
    if (problem.weight <= WEIGHT.minor) return 0;
    return focus && keyOf(problem) === keyOf(focus) ? OF_FOCUS : under.has(keyOf(problem)) ? UNDER_FOCUS : 0;
  };
  const scoreOf = (problem: Problem): number => {
    const workload = workloadsByKey.get(keyOf(problem));
    const rollout = workload && scene.rollouts.get(workload);
    const changed = rollout?.previous && scene.now - rollout.at < 2 * LATELY ? 4 : 0;
    return worth(problem, scene) + changed + 2 * Math.min(victims.get(problem) ?? 0, 4);
  };
  const scores = new Map([...worst.values()].map((problem) => [problem, scoreOf(problem)]));
  const score = (problem: Problem): number => scores.get(problem) ?? 0;
  const byScore = (a: Problem, b: Problem): number => score(b) - score(a) || (b.since ?? 0) - (a.since ?? 0);

  const ranked: Ranked[] = [];
  const placed = new Set<Problem>();
  const place = (problem: Problem, isRelated: boolean): void => {
    if (placed.has(problem)) return;
    placed.add(problem);
    // Of two that blame each other, the weightier is the cause.
    const above = [...(causes.get(problem) ?? [])].filter(
      (cause) => !causes.get(cause)?.has(problem) || score(cause) > score(problem),
    );
    for (const cause of above.sort(byScore)) place(cause, isRelated);
    const alike = (byObject.get(keyOf(problem)) ?? []).filter(
      ({ pod, weight, log }) => pod && (weight === problem.weight || (log && problem.log)),
    );
    ranked.push({ problem, pods: alike.length, follows: above[0], isRelated });
  };
  for (const problem of [...worst.values()].sort((a, b) => nearness(b) - nearness(a) || byScore(a, b))) {
    place(problem, !focus || nearness(problem) > 0 || keyOf(problem) === keyOf(focus));
  }
  return ranked;
}

function worth({ weight, since }: Problem, { now }: Scene): number {
  return since && now - since > LONG_STANDING ? weight * 0.7 : weight;
}

/** What it calls, and what those call, the nearest first. */
export function dependenciesOf(workload: Workload | undefined, { addresses, backends }: Scene): Workload[] {
  const reached = new Set(workload ? [workload] : []);
  for (const caller of reached) {
    for (const { service } of addresses.get(caller) ?? [])
      for (const callee of backends.get(service) ?? []) reached.add(callee);
  }
  return [...reached].slice(1);
}
