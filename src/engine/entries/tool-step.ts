// What is particular to a step with `executor: tool`.
import type { Step } from '../../pipeline/types.js';
import type { Attempts, StepAnswer, StepQuestion } from '../calls/attempts.js';
import type { Output } from '../result.js';
import type { Scope } from '../scope.js';

/** In a call's config, it asks for the tool to be called only if its server marks it as reading. */
export const ONLY_IF_IT_READS = 'only_if_it_reads';
/** The answer if it is not. */
export const NOT_KNOWN_TO_READ = { not_known_to_read: true };

/** An optional step whose source serves none of the run's alerts. */
export function lacksSource({ tool }: Step, { run }: Scope): boolean {
  return tool?.optional === true && !(tool.isBuiltIn && run.input.sources?.includes(tool.server));
}

/** Null if the tool was not called. Only its server knows its mark, so that goes through the journal like any answer. */
export async function askIfItReads(attempts: Attempts, question: StepQuestion): Promise<StepAnswer | null> {
  const wasNotCalled = (output: Output): boolean => output.not_known_to_read === true;
  const answer = await attempts.ask({
    ...question,
    draft: { value: { ...(question.draft.value as object), [ONLY_IF_IT_READS]: true } },
    review: (output) => (wasNotCalled(output) ? { output } : question.review(output)),
  });
  return answer.is === 'output' && wasNotCalled(answer.output) ? null : answer;
}
