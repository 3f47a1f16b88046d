// The ways in which an answer has figures and yet lacks the data that an `expect` is about.
import { oneLine, truncate } from '../../../base/text.js';
import { filterValues } from '../../../base/values.js';
import { CallError } from '../../../engine/executor.js';
import type { Series } from './client.js';
import { clockTime, seriesName } from './figures.js';
import { nodesOf } from './promql.js';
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

/** What is missing, in words. */
export async function missingData(
  query: string,
  series: Series[],
  span: Span | null,
  asking: Asking,
): Promise<string | undefined> {
  const inRange = span && (thinRange(series, span) ?? stoppedService(query, series, span, asking));
  if (inRange) return inRange;
  const end = span?.end ?? endOf(series);
  const stalls = await Promise.all(selectorsOfPresent(query).map((selector) => stall(selector, end, asking)));
  return stalls.find(Boolean);
}

/** The series are taken together, so that a rollout leaves no gap. */
function thinRange(series: Series[], { start, end, step }: Span): string | undefined {
  const covered = new Set<number>();
  for (const { points } of series) for (const [time, value] of points) if (!Number.isNaN(value)) covered.add(time);
  return covered.size < (end - start) / step / 2 ? 'There is data for less than half of the range.' : undefined;
}

function stoppedService(query: string, series: Series[], span: Span, { masker }: Asking): string | undefined {
  if (nodesOf(query).some(({ name, parent }) => FILTER.test(name) && parent?.name !== 'MatchOp')) return undefined;
  const serviceOf = ({ labels }: Series): Series['labels'] =>
    filterValues(labels, (_, name) => SERVICE_LABEL.test(name));
  const keyOf = (each: Series): string => JSON.stringify(Object.entries(serviceOf(each)).sort());
  const reporting = new Set(series.filter((each) => endOf([each]) >= recentIn(span)).map(keyOf));
  const stopped = series.find((each) => !reporting.has(keyOf(each)));
  return stopped && `${seriesName(masker.value(serviceOf(stopped))) || 'A series'} has stopped reporting.`;
}

/** With an offset, a fixed time, a subquery or an `_over_time` function, the author has said how old samples may be. */
function selectorsOfPresent(query: string): string[] {
  const nodes = nodesOf(query);
  const aboutPast = nodes.filter(
    ({ name, firstChild }) =>
      ['OffsetExpr', 'StepInvariantExpr', 'SubqueryExpr'].includes(name) ||
      (name === 'FunctionCall' && firstChild?.firstChild?.name.endsWith('OverTime')),
  );
  const selectors = nodes.filter(
    ({ name, from, to }) => name === 'VectorSelector' && !aboutPast.some((past) => past.from <= from && to <= past.to),
  );
  return [...new Set(selectors.map(({ from, to }) => query.slice(from, to)))].slice(0, MOST_SELECTORS);
}

/** With no staleness marker, as when remote write breaks, the server repeats the last sample for five minutes. */
async function stall(
  selector: string,
  end: number,
  { prometheus, masker, signal }: Asking,
): Promise<string | undefined> {
  const span = { start: end - HISTORY.seconds, end, step: HISTORY.step };
  const answer = await prometheus.range(`max(timestamp(${selector}))`, span, signal).catch((error: unknown) => {
    // The server refuses it for a selector of several metrics with the same labels.
    if (error instanceof CallError && !error.failure.isRetryable) return null;
    throw error;
  });
  const points = answer?.series[0]?.points ?? [];
  const [seenAt = 0, newest = 0] = points.at(-1) ?? [];
  // The server repeats nothing, so the answer itself shows what has ended.
  if (seenAt < recentIn(span)) return undefined;
  // A sample is half a scrape interval old on average, so this allows two intervals. With no earlier sample, none is overdue.
  const usualAge = median(points.filter(([, sampled]) => sampled < newest).map(([time, sampled]) => time - sampled));
  const isOverdue = end - newest > Math.max(LEAST_OVERDUE_SECONDS, 4 * usualAge);
  return isOverdue
    ? `${truncate(oneLine(masker.text(selector)), SELECTOR_CHARS)} has had no new sample since ${clockTime(newest)} UTC.`
    : undefined;
}
