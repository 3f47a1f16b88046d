// What became of a side effect, for messages, pages and the API alike.
import type { StepResult } from '../result.js';

export const OUTCOME_WORDS = {
  unknown: 'may or may not have been done; check by hand',
  failed: 'failed, and was not done',
  not_sent: 'was not sent',
  waiting: 'has not been sent yet',
  under_way: 'is under way',
  answered: 'got an answer, but tocsin cannot tell whether its agent acted',
  done: 'was done',
};

export type Outcome = keyof typeof OUTCOME_WORDS;

export function outcomeOf({ side_effect_outcome, only_answered, finished_at, status }: StepResult): Outcome {
  if (side_effect_outcome === 'done') return only_answered ? 'answered' : 'done';
  if (finished_at !== null) return side_effect_outcome ?? 'not_sent';
  return status === 'running' ? 'under_way' : 'waiting';
}
