// An agent whose every tool call failed has seen nothing, however sure it says that it is.
import { listSome, oneLine, truncate } from '../../base/text.js';
import type { ToolCall } from '../executor.js';
import type { Output } from '../result.js';

const MOST_NAMED = 5;
const LONGEST_CAUSE = 150;

/** Says which tools failed, if all did. Null if one worked. */
export function allToolsFailed(calls: readonly ToolCall[], kind: string = 'tool'): string | null {
  if (!calls.every(({ is_error }) => is_error)) return null;
  const causes = [...new Map(calls.map(({ name, result }) => [name, result]))];
  const show = ([name, cause]: [string, string | null]): string =>
    cause ? `${name}: ${truncate(oneLine(cause), LONGEST_CAUSE)}` : name;
  return `every ${kind} call failed (${listSome(causes, MOST_NAMED, show, '; ')})`;
}

/** Sets the confidence to 0. The summary carries the warning to every message and step that quotes it. */
export function markUnchecked(output: Output, problem: string): Output {
  const said = typeof output.summary === 'string' ? output.summary : '';
  return { ...output, confidence: 0, proceed: true, summary: `Unchecked, since ${problem}. ${said}`.trimEnd() };
}
