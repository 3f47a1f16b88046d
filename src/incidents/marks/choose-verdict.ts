import { brief } from '../../base/lines.js';
import { lastAnswer, type ScoredAnswer } from '../../engine/scored-answers.js';
import { found, Refusal } from '../refusal.js';
import { verdictKey } from './offers.js';

const MOST_NAMED = 10;

/** Which of a run's verdicts a mark is about. */
export interface Which {
  /** A path, or the name of a step that answered for one item only. */
  step?: string | null | undefined;
  /** Of a step in a `repeat`. By default its last. */
  round?: number | undefined;
  /** In place of those two: `verdictKey`, which is short enough for a button. */
  key?: string;
}

export function chooseVerdict(answers: ScoredAnswer[], { step, round, key }: Which): ScoredAnswer {
  if (key !== undefined)
    return found(
      answers.find((each) => verdictKey(each) === key),
      'such verdict in this run',
    );
  if (step === undefined || step === null) {
    if (round !== undefined) throw new Refusal('invalid', 'round: it needs a step');
    const last = lastAnswer(answers);
    if (last) return last;
    throw new Refusal('conflict', 'no agent has given this run a verdict, so there is nothing to mark');
  }
  const atPath = answers.filter((each) => each.step === step);
  const named = atPath.length > 0 ? atPath : answers.filter(({ name }) => name === step);
  if (new Set(named.map((each) => each.step)).size > 1) {
    throw new Refusal('invalid', `step: "${step}" answered for several items; name one of ${pathsOf(named)}`);
  }
  const chosen = named.findLast((each) => round === undefined || each.round === round);
  if (chosen) return chosen;
  if (named.length > 0) throw new Refusal('invalid', `round: "${step}" has no score in round ${round}`);
  const others = answers.length > 0 ? `these have one: ${pathsOf(answers)}` : 'no step has';
  throw new Refusal('invalid', `step: "${brief(step, 100)}" has no score in this run; ${others}`);
}

function pathsOf(answers: ScoredAnswer[]): string {
  const paths = [...new Set(answers.map(({ step }) => step))];
  return paths.slice(0, MOST_NAMED).join(', ') + (paths.length > MOST_NAMED ? ', …' : '');
}
