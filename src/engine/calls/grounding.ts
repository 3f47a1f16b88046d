// Which answers are asked for quotes, and what is demanded of them.
import type { Masker } from '../../base/masker.js';
import type { Step } from '../../pipeline/types.js';
import { KEEP_QUOTES, QUOTES, QUOTES_FROM_TOOLS } from '../answers/prompts.js';
import { checkQuotes } from '../answers/quotes.js';
import type { Attempt } from '../answers/reply.js';
import type { Call, Executor, Reply } from '../executor.js';
import type { RunInput } from '../host.js';
import type { StepResult } from '../result.js';

/** Of an agent step's own call. */
export interface Grounding extends NonNullable<Step['agent']> {
  /** Without anything that was added for a second try. */
  task: string;
  /** The step's own, and those of the steps that it can read. */
  records: () => StepResult[];
  history: RunInput['history'];
  /** An earlier attempt's quotes did not hold, so this one cannot pass by giving none. */
  wasUnfounded: boolean;
}

function isAsked({ needs_tool_quote, own_fields }: Grounding, executor: Executor, config: Call['config']): boolean {
  return needs_tool_quote || (!own_fields.includes('quotes') && (executor.hasTools?.(config) ?? false));
}

/** What the prompt says about quotes, if anything. */
export function quotesNote(
  grounding: Grounding | undefined,
  executor: Executor,
  { config, purpose }: Pick<Call, 'config' | 'purpose'>,
): string | false {
  if (!grounding || !isAsked(grounding, executor, config)) return false;
  if (purpose === 'restate') return KEEP_QUOTES;
  return grounding.needs_tool_quote ? `${QUOTES} ${QUOTES_FROM_TOOLS}` : QUOTES;
}

/** Adds what became of the answer's quotes. `reply` has the results before the run's limits cut them. */
export function holdToEvidence(
  attempt: Attempt,
  grounding: Grounding,
  { executor, config, reply }: { executor: Executor; config: Call['config']; reply: Reply },
  masker: Masker,
): void {
  if (attempt.is !== 'output') return;
  const { needs_tool_quote: needsTool, wasUnfounded: needsAny, own_fields } = grounding;
  // Later steps would take it for the calls that were really made.
  if (executor.isAgent && !own_fields.includes('tool_calls')) delete attempt.output.tool_calls;
  const { quotes } = attempt.output;
  if (quotes === undefined && !needsTool && !needsAny) return;
  const toolCalls = [...(reply.toolCalls ?? []), ...(reply.uncutToolCalls?.() ?? [])];
  const isStrict = isAsked(grounding, executor, config) || (toolCalls.length > 0 && !own_fields.includes('quotes'));
  const evidence = { prompt: grounding.task, toolCalls, records: grounding.records(), history: grounding.history };
  Object.assign(attempt, checkQuotes(quotes, evidence, { isStrict, needsTool, needsAny }, masker));
}
