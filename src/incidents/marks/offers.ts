// Which verdicts people are asked to mark. Any other that has a score can be marked on its run's page.
import { keyOf } from '../../base/hash.js';
import { truncate } from '../../base/text.js';
import type { StepResult } from '../../engine/result.js';
import { type ScoredAnswer, scoredAnswers } from '../../engine/scored-answers.js';
import type { Flag, MarkedVerdict, Offer } from '../../store/tables.js';

const LONGEST_SUMMARY = 500;

export function verdictKey({ step, round }: Pick<ScoredAnswer, 'step' | 'round'>): string {
  return keyOf([step, round]);
}

export function offerOf({ step, round, score, record }: ScoredAnswer): Offer {
  const summary = record.output?.summary;
  return { step, round, score, summary: typeof summary === 'string' ? truncate(summary, LONGEST_SUMMARY) : '' };
}

/** Of a run that has ended. */
export function offersOf(steps: readonly StepResult[]): Offer[] {
  const last = scoredAnswers(steps).findLast(({ isByAgent }) => isByAgent);
  return last ? [offerOf(last)] : [];
}

export function awaitsMark(offers: readonly Offer[] | undefined, marked: readonly MarkedVerdict[]): Flag {
  return offers?.some((offer) => !marked.some(({ key }) => key === verdictKey(offer))) ? 1 : 0;
}

/** Gives, for an approval's path, the last verdict that led to it: never that of another branch or item. */
export function offersBeforeApprovals(steps: readonly StepResult[]): (approval: string) => Offer | undefined {
  const answers = scoredAnswers(steps).filter(({ isByAgent }) => isByAgent);
  const latest = new Map(steps.map((record) => [record.step, record]));
  const positions = new Map(steps.map((record, index) => [record, index]));
  const holdersOf = (record: StepResult): StepResult[] => {
    const holder = record.parent === null ? undefined : latest.get(record.parent);
    return holder ? [holder, ...holdersOf(holder)] : [];
  };
  return (path) => {
    const approval = latest.get(path);
    if (!approval) return undefined;
    const [holders, position = 0] = [holdersOf(approval), positions.get(approval)];
    const answer = answers.findLast(({ record }) => {
      if ((positions.get(record) ?? 0) > position) return false;
      const shared = holdersOf(record).find((holder) => holders.includes(holder));
      return !shared || !['parallel', 'fan_out', 'loop'].includes(shared.kind);
    });
    return answer && offerOf(answer);
  };
}
