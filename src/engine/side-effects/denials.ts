// Why a side effect was denied, in words, and how that ends the run.
import type { Step } from '../../pipeline/types.js';
import type { DenialCause } from '../host.js';
import { denial, type Denied } from '../replay/pending-operation.js';
import type { Action } from '../result.js';

const HOUR_SECONDS = 3600;

const DENIALS: Record<DenialCause['kind'], [Action, string]> = {
  incident_closed: ['cancel', 'the incident is no longer open'],
  cancelled: ['cancel', 'the run was cancelled'],
  no_longer_firing: ['stop', 'the alert that it is about is no longer known to fire'],
  paused: ['cancel', 'a pause for maintenance covers its alert'],
  touches_paused: ['escalate', 'a pause for maintenance covers an alert that it would touch'],
  names_paused: ['escalate', 'it names something that is paused for maintenance'],
  all_paused: ['escalate', 'all runs are paused'],
  shadow_mode: ['escalate', 'its pipeline has been switched to shadow mode'],
  unconfirmed: ['escalate', 'nobody approved it, and Alertmanager has not confirmed that its alert still fires'],
  begun_before: ['escalate', 'an earlier run of this incident already began it, and nobody approved it again'],
  sent_by_other_item: ['stop', 'another item already sent the same request'],
  cooling_down: ['escalate', 'another run acted on its target within cooldown_seconds'],
  over_hourly_limit: ['escalate', 'in the last hour this step has sent its max_per_hour'],
  not_as_approved: ['escalate', 'it now differs from what was approved'],
  changed_since: ['escalate', 'what it would undo may no longer be as the run left it'],
  over_daily_cost: ['escalate', 'the daily budget is spent'],
  not_shown: ['escalate', 'the approval before it did not show it'],
};

export const DENIAL_KINDS = Object.keys(DENIALS) as DenialCause['kind'][];

/** These also withdraw an approval. */
export function isWithdrawal(kind: DenialCause['kind']): kind is 'no_longer_firing' | 'incident_closed' | 'paused' {
  return kind === 'no_longer_firing' || kind === 'incident_closed' || kind === 'paused';
}

/** `skippedAction` says what did not happen. */
export function denied(kind: DenialCause['kind'], skippedAction: string, step?: Step, detail?: string): Denied {
  const [action, words] = DENIALS[kind];
  const cause = detail ? `${words} (${detail})` : words;
  if (!step || (kind !== 'cooling_down' && kind !== 'over_hourly_limit')) {
    return { ...denial(action, cause, skippedAction), bar: { kind } };
  }
  const { cooldown_seconds, max_per_hour } = step.safeguards;
  const [limit, seconds] =
    kind === 'cooling_down' ? [cooldown_seconds, cooldown_seconds] : [max_per_hour, HOUR_SECONDS];
  return {
    ...denial(action, `${cause} (${limit})`, skippedAction),
    bar: { kind, window: { step: step.name, seconds } },
  };
}
