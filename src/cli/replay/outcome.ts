// How one run's replay compares with the run.
import { summaryOf } from '../../alerts/alert.js';
import { matchesAll } from '../../alerts/matchers.js';
import { brief } from '../../base/lines.js';
import { AUTOMATIC } from '../../incidents/runs/queue-run.js';
import type { RunStatus, StepResult } from '../../engine/result.js';
import type { Pipeline } from '../../pipeline/types.js';
import type { PastRun } from './past-run.js';
import type { Lack, Played } from './playback.js';
import type { ProvenRun } from './replay-run.js';

export interface Ending {
  /** Beside a run's own: where the replay stopped, or that the edited trigger takes none of the alerts. */
  status: RunStatus | 'reaches_approval' | 'reaches_side_effect' | 'not_triggered';
  step: string | null;
  reason: string | null;
  /** Its answers were let through: it completed, stopped, or came to an approval or a side effect. */
  passed: boolean;
  /** The side effects that it sent. */
  sent: string[];
  /** The approvals that it was given. */
  approved: string[];
  /** Of the last step or group that has a score. */
  confidence: number | null;
  summary: string | null;
}

export interface Outcome {
  id: string;
  created_at: string;
  /** `unanswered`: a call had no answer, so there is no telling. `skipped`: the run cannot be replayed at all. */
  outcome: 'same' | 'changed' | 'unanswered' | 'skipped';
  /** Of the last two. */
  why?: string[];
  alert?: string;
  before?: Ending;
  after?: Ending;
  /** Wrong if any of its verdicts is. */
  mark?: 'right' | 'wrong';
  real_causes?: string[];
  /** The steps that a model answered anew. The mark is not about those answers. */
  asked_anew?: string[];
}

const SHOWN_CHARS = 200;

export function endingOf({ status, ended_by }: Pick<PastRun, 'status' | 'ended_by'>, steps: StepResult[]): Ending {
  const scored = steps.findLast(({ confidence, side_effect }) => confidence !== null && !side_effect);
  const summary = scored?.output?.summary;
  const cameToAct = steps.some(
    (each) =>
      (each.kind === 'approval' || each.side_effect) && each.status !== 'skipped' && each.status !== 'cancelled',
  );
  return {
    status,
    step: ended_by?.step ?? null,
    reason: ended_by && brief(ended_by.reason, SHOWN_CHARS),
    passed: status === 'completed' || status === 'stopped' || cameToAct,
    sent: steps.filter(({ side_effect_outcome: is }) => is === 'done' || is === 'unknown').map(({ step }) => step),
    approved: steps.filter(({ kind, status }) => kind === 'approval' && status === 'completed').map(({ step }) => step),
    confidence: scored?.confidence ?? null,
    summary: typeof summary === 'string' ? brief(summary, SHOWN_CHARS) : null,
  };
}

export function alertOf({ input }: PastRun): string {
  const lead = input.alerts[input.lead];
  return brief(lead ? summaryOf(lead) : (input.input ?? ''), SHOWN_CHARS);
}

/** The ending of a run that the edited trigger would not have started. */
export function untriggered({ input, pipeline: old }: ProvenRun, pipeline: Pipeline): Ending | null {
  const takes = ({ trigger }: Pipeline): boolean =>
    trigger !== null && input.alerts.some(({ labels }) => matchesAll(trigger.matchers, labels));
  if (input.started_by !== AUTOMATIC || !takes(old) || takes(pipeline)) return null;
  return { ...endingOf({ status: 'cancelled', ended_by: null }, []), status: 'not_triggered' };
}

/** Approvals count, since an edit that drops one sends the same side effect with nobody asked. */
export function countsThatDiffer(before: Ending, after: Ending): ('sent' | 'approved')[] {
  return (['sent', 'approved'] as const).filter((key) => before[key].length !== after[key].length);
}

/** `mayBeAsked`: `--ask-models` would get an answer to a call that the recording lacks. */
export function compare(run: PastRun, played: Played, mayBeAsked: boolean): Pick<Outcome, 'outcome' | 'after' | 'why'> {
  const { result, lack, steps } = played;
  if (result) {
    const [before, after] = [endingOf(run, run.progress.steps), endingOf(result, steps)];
    const isSame = before.status === after.status && before.step === after.step;
    return { outcome: isSame && countsThatDiffer(before, after).length === 0 ? 'same' : 'changed', after };
  }
  if (lack.kind === 'call') return { outcome: 'unanswered', why: [`${lack.step}: ${whyNoAnswer(lack, mayBeAsked)}`] };
  const status = lack.kind === 'approval' ? 'reaches_approval' : 'reaches_side_effect';
  const soFar = endingOf({ status: 'running', ended_by: null }, steps);
  return { outcome: 'changed', after: { ...soFar, status, step: lack.step, passed: true } };
}

function whyNoAnswer({ request }: Exclude<Lack, { kind: 'approval' }>, mayBeAsked: boolean): string {
  const { executor, purpose } = request;
  const lacks = `the recording lacks this call${purpose === 'verify' ? ' of its verifier' : ''}`;
  if (mayBeAsked) return `${lacks}, which --ask-models would make`;
  if (executor === 'http' || executor === 'tool') return `${lacks}, and only today's systems could answer it`;
  return `${lacks}, and a replay never calls "${executor}", which may run tools of its own`;
}
