// New pods have no series for errors until their first one, so the ratio of a service that was just mended has no data.
import { childrenOf, divisionsIn, matchersOf, type Node, nodesOf } from './promql.js';
import type { Asking } from './tool.js';

const ON_OUTCOME = /^\w*(?:code|status|result|outcome|error)\w*\s*[=!]/i;
const MOST_RATIOS = 5;

/** The query, with each ratio of errors at 0 wherever there are requests and no errors. */
export async function withErrorsAtZero(
  query: string,
  at: number | undefined,
  { prometheus, signal }: Asking,
): Promise<string> {
  const textOf = ({ from, to }: Node): string => query.slice(from, to);
  let filled = query;
  // From the end, so that the earlier ones keep their places.
  const divisions = divisionsIn(query).sort((a, b) => b.from - a.from);
  for (const division of divisions.slice(0, MOST_RATIOS)) {
    const [dividend, , divisor, more] = childrenOf(division);
    const errors = dividend && divisor && !more && errorsOf(textOf(dividend), textOf(divisor));
    if (!errors) continue;
    // A misspelled matcher finds no errors either, but it has never found any.
    const { series } = await prometheus.instant(`count(count_over_time(${errors}[1h]))`, at, signal);
    if (series.length === 0) continue;
    const ratio = `(${textOf(division)} or 0 * (${textOf(divisor)} > 0))`;
    filled = filled.slice(0, division.from) + ratio + filled.slice(division.to);
  }
  return filled;
}

/** The dividend's selector, if the two sides differ only in a factor and in its further matchers on an outcome. */
function errorsOf(dividend: string, divisor: string): string | null {
  const [part, whole] = [dividend.replace(/^[\d.]+\s*\*/, ''), divisor].map(rateIn);
  if (!part || !whole || part.around !== whole.around) return null;
  const [narrow, wide] = [matchersOf(part.selector), matchersOf(whole.selector)];
  const added = narrow.filter((each) => !wide.includes(each));
  const isPart = wide.every((each) => narrow.includes(each)) && added.length > 0;
  return isPart && added.every((each) => ON_OUTCOME.test(each)) ? part.selector : null;
}

/** Its one selector, if that is under a `rate` or the like, and the rest of its text. */
function rateIn(expression: string): { selector: string; around: string } | null {
  const nodes = nodesOf(expression);
  const [only, other] = nodes.filter(({ name }) => name === 'VectorSelector');
  if (!only || other || !nodes.some(({ name }) => /^(?:Rate|Irate|Increase)$/.test(name))) return null;
  const around = (expression.slice(0, only.from) + expression.slice(only.to)).replace(/\s/g, '');
  return { selector: expression.slice(only.from, only.to), around };
}
