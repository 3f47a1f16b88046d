// New pods have no series for errors until their first one, so the ratio of a service that was just mended has no data.
import { meaningOf } from './changes/meaning.js';
import { childrenOf, divisionsIn, matchersOf, type Node, nodesOf } from './promql.js';
import type { Asking } from './tool.js';

const ON_OUTCOME = /^"?[\w.]*(?:code|status|result|outcome|error|exception|success|classification)[\w.]*"?[=!]/i;
/** With only these operators and functions, an expression is 0 if its selector is. */
const KEEPS_ZERO = /^(?:Mul|Rate|Irate|Increase)$/;
/** The grammar hangs these on the whole division, though they belong to its last selector. */
const MODIFIER = /^\s*(?:offset\b|@|\[)/i;
const MOST_RATIOS = 5;

/** The query, with each ratio of errors at 0 wherever there are requests and no errors, and those errors' selectors. */
export async function withErrorsAtZero(
  query: string,
  at: number | undefined,
  { prometheus, signal }: Asking,
): Promise<{ query: string; errors: string[] }> {
  const textOf = ({ from, to }: Node): string => query.slice(from, to);
  const filled = { query, errors: [] as string[] };
  // From the end, so that the earlier ones keep their places.
  const divisions = divisionsIn(query).sort((a, b) => b.from - a.from);
  for (const division of divisions.slice(0, MOST_RATIOS)) {
    const [dividend = '', , ...rest] = childrenOf(division).map(textOf);
    const divisor = rest.at(-1) ?? '';
    const [errors, requests] = [dividend, divisor].map(onlySelectorIn);
    if (!errors || !requests || !keepsZero(dividend) || !isErrorsOf(errors, requests)) continue;
    if (MODIFIER.test(query.slice(division.to))) continue;
    // A misspelled matcher, or sides whose labels differ, never gave a figure. Errors from another job may be gone with it.
    const hadFigure = `count(count_over_time((${textOf(division)})[1h:30s]))`;
    const isSameJob = `count(count_over_time(${errors}[1h]) and on (job) ${requests})`;
    const { series } = await prometheus.instant(`${hadFigure} and ${isSameJob}`, at, signal);
    if (series.length === 0) continue;
    const clause = division.getChild('MatchingModifierClause');
    const matching = clause ? query.slice(clause.from, clause.getChild('GroupingLabels')?.to) : '';
    const ratio = `(${textOf(division)} or ${matching} 0 * ((${divisor}) > 0))`;
    filled.query = filled.query.slice(0, division.from) + ratio + filled.query.slice(division.to);
    filled.errors.push(errors);
  }
  return filled;
}

/** Undefined for a scalar too, which `or` does not take. */
function onlySelectorIn(expression: string): string | undefined {
  const [only, other] = nodesOf(expression).filter(({ name }) => name === 'VectorSelector' || name === 'Scalar');
  return only && !other ? expression.slice(only.from, only.to) : undefined;
}

function keepsZero(expression: string): boolean {
  return nodesOf(expression).every((node) => {
    if (node.name === 'BinaryExpr') return KEEPS_ZERO.test(childrenOf(node)[1]?.name ?? '');
    return node.name !== 'FunctionIdentifier' || KEEPS_ZERO.test(node.firstChild?.name ?? '');
  });
}

/** Whether the two select the same things, and the first only an outcome of them, by a matcher or by its metric's name. */
function isErrorsOf(errors: string, requests: string): boolean {
  const [part = [], whole = []] = [errors, requests].map((selector) =>
    matchersOf(selector).map((each) => each.replace(/\s*([=!][=~]?)\s*/, '$1')),
  );
  const onlyIn = (own: string[], other: string[]): string[] => own.filter((each) => !other.includes(each));
  const isName = (matcher: string): boolean => matcher.startsWith('__name__=');
  const added = onlyIn(part, whole);
  return (
    [...added, ...onlyIn(whole, part)].every((each) => isName(each) || ON_OUTCOME.test(each)) &&
    added.some((each) => !isName(each) || meaningOf(each) === 'failures')
  );
}
