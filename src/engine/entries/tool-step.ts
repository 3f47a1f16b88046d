// What is particular to a step with `executor: tool`.
import type { Step } from '../../pipeline/types.js';
import type { Attempts, StepAnswer, StepQuestion } from '../calls/attempts.js';
import type { Output } from '../result.js';
import type { Scope } from '../scope.js';

/** In a call's config, it asks for the tool to be called only if its server marks it as reading. */
export const ONLY_IF_IT_READS = 'only_if_it_reads';
/** The answer if it is not, or if no source serves an optional step. As an answer, it is journaled and replays the same. */
export const NOT_CALLED = { not_called: true };

/** An optional step whose source serves none of the run's alerts. It costs no call and no entry in the journal. */
export function lacksSource({ tool }: Step, { run }: Scope): boolean {
  return tool?.optional === true && !(tool.isBuiltIn && run.input.sources?.includes(tool.server));
}

/** Null if the tool was not called. */
export async function tryToRead(step: Step, attempts: Attempts, question: StepQuestion): Promise<StepAnswer | null> {
  const wasNotCalled = (output: Output): boolean => output.not_called === true;
  const { draft } = question;
  const answer = await attempts.ask({
    ...question,
    draft: step.reads_if_marked ? { value: { ...(draft.value as object), [ONLY_IF_IT_READS]: true } } : draft,
    review: (output) => (wasNotCalled(output) ? { output } : question.review(output)),
  });
  return answer.is === 'output' && wasNotCalled(answer.output) ? null : answer;
}
