// The ways in which an answer has figures and yet lacks the data that an `expect` is about.
import { oneLine, truncate } from '../../../base/text.js';
import { filterValues } from '../../../base/values.js';
import { CallError } from '../../../engine/executor.js';
import type { Series } from './client.js';
import { clockTime, seriesName } from './figures.js';
import { childrenOf, divisionsIn, type Node, nodesOf } from './promql.js';
import { highest, median } from './statistics.js';
import type { Asking } from './tool.js';

export interface Span {
  start: number;
  end: number;
  step: number;
}

/** Series that differ only in other labels, such as a pod, a path or a status code, come and go in a healthy service. */
const SERVICE_LABEL = /^(?:cluster|namespace|job|app|service(?:_name)?|workload|deployment|statefulset|daemonset)$/;
/** These drop series by design. */
const FILTER = /^(?:Topk|Bottomk|LimitK|LimitRatio|And|Unless|Eql|Neq|Gtr|Gte|Lss|Lte)$/;
const MOST_SELECTORS = 5;
const SELECTOR_CHARS = 160;
const HISTORY = { seconds: 900, step: 15 };
/** Leaves room for a scrape each minute, and the delay of remote write. */
const LEAST_OVERDUE_SECONDS = 90;

/** The last points may not have reached the server yet. */
export const recentIn = ({ end, step }: Span): number => end - 2 * step;

const endOf = (series: Series[]): number => highest(series.map(({ points }) => points.at(-1)?.[0] ?? 0));

const serviceOf = ({ labels }: Series): Series['labels'] => filterValues(labels, (_, name) => SERVICE_LABEL.test(name));
export const serviceKey = (series: Series): string => JSON.stringify(Object.entries(serviceOf(series)).sort());

/** What is missing, in words. `errors` are selectors that may stop, since others count the same requests. */
export async function missingData(
  query: string,
  errors: string[],
  series: Series[],
  span: Span | null,
  asking: Asking,
): Promise<string | undefined> {
  const inRange = span && (thinRange(series, span) ?? stoppedService(query, series, span, asking));
  if (inRange) return inRange;
  const end = span?.end ?? endOf(series);
  const selectors = selectorsOfPresent(query).filter((selector) => !errors.includes(selector));
  const states = await Promise.all(selectors.map((selector) => stateOf(selector, end, asking)));
  const named = (selector = ''): string => truncate(oneLine(asking.masker.text(selector)), SELECTOR_CHARS);
  for (const [index, state] of states.entries()) {
    if (typeof state === 'number')
      return `${named(selectors[index])} has had no new sample since ${clockTime(state)} UTC.`;
  }
  const totals = selectorsOfTotals(query);
  const isSilent = totals.length > 0 && totals.every((selector) => states[selectors.indexOf(selector)] === 'absent');
  return isSilent ? `${named(totals[0])} has no series now, so nothing shows that the service is serving.` : undefined;
}

/** The series are taken together, so that a rollout leaves no gap. */
function thinRange(series: Series[], { start, end, step }: Span): string | undefined {
  const covered = new Set<number>();
  for (const { points } of series) for (const [time, value] of points) if (!Number.isNaN(value)) covered.add(time);
  return covered.size < (end - start) / step / 2 ? 'There is data for less than half of the range.' : undefined;
}

function stoppedService(query: string, series: Series[], span: Span, { masker }: Asking): string | undefined {
  if (nodesOf(query).some(({ name, parent }) => FILTER.test(name) && parent?.name !== 'MatchOp')) return undefined;
  const reporting = new Set(series.filter((each) => endOf([each]) >= recentIn(span)).map(serviceKey));
  const stopped = series.find((each) => !reporting.has(serviceKey(each)));
  return stopped && `${seriesName(masker.value(serviceOf(stopped))) || 'A series'} has stopped reporting.`;
}

/** With an offset, a fixed time, a subquery or an `_over_time` function, the author has said how old samples may be. */
function selectorsOfPresent(query: string): string[] {
  const aboutPast = nodesOf(query).filter(
    (node) =>
      ['OffsetExpr', 'StepInvariantExpr', 'SubqueryExpr'].includes(node.name) || functionOf(node)?.endsWith('OverTime'),
  );
  return selectorsIn(query, (selector) => !isInside(selector, aboutPast)).slice(0, MOST_SELECTORS);
}

/** Errors may have no series, but a divisor or a histogram must. `or vector(0)` and a long `rate` hide that it has none. */
function selectorsOfTotals(query: string): string[] {
  const divisors = divisionsIn(query).flatMap((division) => childrenOf(division).slice(-1));
  const quantiles = nodesOf(query).filter((node) => functionOf(node) === 'HistogramQuantile');
  return selectorsIn(query, (selector) => isInside(selector, [...divisors, ...quantiles]));
}

function selectorsIn(query: string, isWanted: (selector: Node) => boolean): string[] {
  const selectors = nodesOf(query).filter((node) => node.name === 'VectorSelector' && isWanted(node));
  return [...new Set(selectors.map(({ from, to }) => query.slice(from, to)))];
}

const isInside = ({ from, to }: Node, parts: Node[]): boolean =>
  parts.some((part) => part.from <= from && to <= part.to);

const functionOf = ({ name, firstChild }: Node): string | undefined =>
  name === 'FunctionCall' ? firstChild?.firstChild?.name : undefined;

/**
 * A number is the time of its last sample, if the next is overdue. With no staleness marker, as when remote write
 * breaks, the server repeats that sample for five minutes.
 */
async function stateOf(
  selector: string,
  end: number,
  { prometheus, signal }: Asking,
): Promise<'absent' | number | undefined> {
  const span = { start: end - HISTORY.seconds, end, step: HISTORY.step };
  const answer = await prometheus.range(`max(timestamp(${selector}))`, span, signal).catch((error: unknown) => {
    // The server refuses it for a selector of several metrics with the same labels.
    if (error instanceof CallError && !error.failure.isRetryable) return null;
    throw error;
  });
  if (!answer) return undefined;
  const points = answer.series[0]?.points ?? [];
  const [seenAt = 0, newest = 0] = points.at(-1) ?? [];
  if (seenAt < recentIn(span)) return 'absent';
  // A sample is half a scrape interval old on average, so this allows two intervals. With no earlier sample, none is overdue.
  const usualAge = median(points.filter(([, sampled]) => sampled < newest).map(([time, sampled]) => time - sampled));
  const isOverdue = end - newest > Math.max(LEAST_OVERDUE_SECONDS, 4 * usualAge);
  return isOverdue ? newest : undefined;
}
