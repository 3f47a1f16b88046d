import { promptKeyOf, type ScoredEntry } from '../../pipeline/prompt-key.js';
import { errorText } from '../errors.js';
import { listRecords } from '../record.js';
import type { StepResult } from '../result.js';
import { journalKey, type Scope } from '../scope.js';
import { recordKeyOf, scoredAnswers, subjectOfAnswer } from '../scored-answers.js';
import { type Standing, standingOf } from './standing.js';

/** It is journaled, so that marks which come later change nothing in this run. A group gives its inner scope. */
export function readStanding(
  entry: ScoredEntry,
  scope: Scope,
  record: StepResult,
  asked: { score: number; minPrecision: number },
): Promise<Standing | { error: string }> {
  const { host, pipeline } = scope.run;
  const { name, kind } = entry;
  return scope.run.journaled(scope.branch, journalKey(scope, 'standing', record.step), async () => {
    const held = kind === 'step' ? [] : listRecords(scope.records);
    const { agents = [] } = scoredAnswers([...held, { ...record, confidence: asked.score }]).at(-1) ?? {};
    const key = recordKeyOf(pipeline.name, subjectOfAnswer({ name, kind, agents }, promptKeyOf(entry)));
    const question = { ...asked, step: record.step, name, record: key };
    try {
      return (await host.standing?.(question)) ?? standingOf([], question);
    } catch (error) {
      return { error: errorText(error, host.masker) };
    }
  });
}
