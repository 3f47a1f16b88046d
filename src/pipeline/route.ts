import type { Labels } from '../alerts/alert.js';
import { labelOf, type Matcher, matchesAll } from '../alerts/matchers.js';
import { isMasked, MASK } from '../base/masker.js';
import type { Pipeline } from './types.js';

export interface Candidate {
  pipeline: Pipeline;
  matchers: Matcher[];
  priority: number;
}

/** Best first: the highest priority, then the most conditions, then the name. */
export function rank(pipelines: readonly Pipeline[]): Candidate[] {
  const byName = (a: Candidate, b: Candidate): number => (a.pipeline.name < b.pipeline.name ? -1 : 1);
  return pipelines
    .flatMap((pipeline) => (pipeline.trigger ? [{ pipeline, ...pipeline.trigger }] : []))
    .sort((a, b) => b.priority - a.priority || b.matchers.length - a.matchers.length || byName(a, b));
}

/** The entry of the config's `ignore` that drops an alert with these labels. */
export function ignoredBy(ignore: readonly Matcher[][], labels: Readonly<Labels>): Matcher[] | undefined {
  return ignore.find((rule) => matchesAll(rule, labels));
}

/** The service routes before it masks, but an alert that was saved from its API has lost what a matcher needs. */
export function maskedRouteProblem(
  ignore: readonly Matcher[][],
  pipelines: readonly Pipeline[],
  labels: Readonly<Labels>,
): string | null {
  if (!Object.values(labels).some(isMasked)) return null;
  const readsMask = ({ name }: Matcher): boolean => isMasked(labelOf(labels, name));
  const rules = [...ignore, ...pipelines.map(({ trigger }) => trigger?.matchers ?? [])];
  const open = rules.filter((rule) => rule.every((matcher) => readsMask(matcher) || matcher.test(labels)));
  const matcher = open.flat().find(readsMask);
  return matcher ? `${matcher.text} tests a label that was masked as ${MASK}; put its real value in the alert` : null;
}

/** Gives the pipeline that an alert with these labels starts, or null. */
export type Router = (labels: Readonly<Labels>) => Pipeline | null;

const REMEMBERED_ROUTES = 5_000;
const LONGEST_REMEMBERED = 500;

/** Patterns cannot be indexed, but the alerts of a storm mostly agree on the labels that triggers read. */
export function createRouter(pipelines: readonly Pipeline[]): Router {
  const ranked = rank(pipelines);
  const search = createSearch(ranked);
  const readLabels = new Set(ranked.flatMap(({ matchers }) => matchers.map(({ name }) => name)));
  const routes = new Map<string, Pipeline | null>();
  return (labels) => {
    const key = JSON.stringify(Object.entries(labels).filter(([name]) => readLabels.has(name)));
    const known = routes.get(key);
    if (known !== undefined) return known;
    const pipeline = search(labels);
    if (routes.size >= REMEMBERED_ROUTES) routes.clear();
    if (key.length <= LONGEST_REMEMBERED) routes.set(key, pipeline);
    return pipeline;
  };
}

function createSearch(ranked: Candidate[]): Router {
  const { index, unindexed } = buildIndex(ranked);
  return (labels) => {
    let best = ranked.length;
    const tryRanks = (ranks: readonly number[] = []): void => {
      for (const at of ranks) {
        if (at >= best) return;
        if (matchesAll(ranked[at]?.matchers ?? [], labels)) best = at;
      }
    };
    for (const [name, byValue] of index) tryRanks(byValue.get(labelOf(labels, name)));
    tryRanks(unindexed);
    return ranked[best]?.pipeline ?? null;
  };
}

/** Indexes each candidate by the label values of its least common condition, which rules out the most. */
function buildIndex(ranked: Candidate[]): { index: Map<string, Map<string, number[]>>; unindexed: number[] } {
  const uses = new Map<string, number>();
  for (const { text } of ranked.flatMap(({ matchers }) => matchers)) uses.set(text, (uses.get(text) ?? 0) + 1);
  const index = new Map<string, Map<string, number[]>>();
  const unindexed: number[] = [];
  for (const [at, { matchers }] of ranked.entries()) {
    const listable = matchers.filter(({ values }) => values);
    const [key] = listable.sort((a, b) => (uses.get(a.text) ?? 0) - (uses.get(b.text) ?? 0));
    if (!key?.values) {
      unindexed.push(at);
      continue;
    }
    const byValue = index.get(key.name) ?? new Map<string, number[]>();
    index.set(key.name, byValue);
    for (const value of key.values) byValue.set(value, [...(byValue.get(value) ?? []), at]);
  }
  return { index, unindexed };
}
