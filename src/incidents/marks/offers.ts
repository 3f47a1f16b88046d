// Which verdicts people are asked to mark. Any other that has a score can be marked on its run's page.
import { keyOf } from '../../base/hash.js';
import { truncate } from '../../base/text.js';
import type { StepResult } from '../../engine/result.js';
import { isByAgent, type ScoredAnswer, scoredAnswers } from '../../engine/scored-answers.js';
import type { MarkedVerdict } from '../../store/mark-tables.js';
import type { Flag, Offer } from '../../store/tables.js';

const MOST_OFFERS = 10;
const LONGEST_SUMMARY = 500;

export function verdictKey({ step, round }: Pick<ScoredAnswer, 'step' | 'round'>): string {
  return keyOf([step, round]);
}

function offerOf({ step, round, score, record }: ScoredAnswer): Offer {
  const summary = record.output?.summary;
  return { step, round, score, summary: typeof summary === 'string' ? truncate(summary, LONGEST_SUMMARY) : '' };
}

/**
 * The run's own verdict is the last. Those that met a `min_precision` gate are offered wherever they stand, or a step
 * that has earned its pass would get no more marks, and could never lose it.
 */
export function offersOf(steps: readonly StepResult[]): Offer[] {
  const answers = scoredAnswers(steps);
  const gated = answers.filter(({ record }) => record.track_record);
  const byAgents = answers.filter(isByAgent);
  const deciding = byAgents.find(({ record: { status } }) => status === 'escalated' || status === 'aborted');
  const own = deciding ?? gated.at(-1) ?? byAgents.at(-1);
  return own ? [...gated.filter((each) => each !== own), own].slice(-MOST_OFFERS).map(offerOf) : [];
}

export function awaitsMark(offers: readonly Offer[] | undefined, marked: readonly MarkedVerdict[]): Flag {
  return offers?.some((offer) => !marked.some(({ key }) => key === verdictKey(offer))) ? 1 : 0;
}

/** Gives, for an approval's path, the last verdict that led to it: never that of another branch or item. */
export function offersBeforeApprovals(steps: readonly StepResult[]): (approval: string) => Offer | undefined {
  const answers = scoredAnswers(steps).filter(isByAgent);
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
