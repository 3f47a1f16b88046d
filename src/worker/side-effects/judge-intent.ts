// The last check before a side effect is sent. It shares a transaction with the record of the intent.
import { HOUR_MS } from '../../base/clock.js';
import type { Labels } from '../../alerts/alert.js';
import { firingTest } from '../../incidents/approvals/firing.js';
import { keyOf } from '../../base/hash.js';
import type { IntentDecision, Intent } from '../../engine/host.js';
import { isAutomatic, SCHEDULED } from '../../incidents/runs/queue-run.js';
import type { Findings } from '../../incidents/alertmanager/ask.js';
import type { Change } from '../../incidents/change-incident.js';
import { writeSetting } from '../../store/queries/settings.js';
import { begunByAnotherRun, countSentByStep, sentToTarget } from '../../store/queries/side-effects.js';
import type { Run, Tables } from '../../store/tables.js';
import { isUnderWay } from '../../incidents/attention.js';
import { presentMode } from '../../incidents/operations.js';
import { judgePauses } from './judge-pauses.js';

export function boundLabels({ whileFiring }: Intent): Labels[] {
  return whileFiring.length > 0 ? whileFiring : [{}];
}

export function sideEffectOf(run: Run, intent: Intent, now: number): Tables['side_effects'] & { step_key: string } {
  return {
    incident_id: run.incident_id,
    identity: keyOf(intent.identity),
    run_id: run.id,
    step: keyOf(intent.step),
    target: intent.target,
    step_key: keyOf([run.pipeline, intent.name]),
    sent_at: now,
  };
}

/** `findings` is what Alertmanager has just said, or null if it could not answer. */
export async function judgeIntent(
  change: Change,
  run: Run,
  intent: Intent,
  findings: Findings | null,
): Promise<IntentDecision> {
  if (run.cancellation?.soft === false) return 'cancelled';
  if (!intent.isUndo && !isUnderWay(change.incident)) return 'incident_closed';
  const paused = await judgePauses(change, run, intent, boundLabels(intent));
  if (paused) return paused;
  // The run's own mode is the one that it began in.
  const isShadow = presentMode(change.service, run.pipeline) === 'shadow';
  if (intent.isUndo) return isShadow ? 'shadow_mode' : 'claimed';
  if (run.cancellation) return 'incident_closed';
  const states = boundLabels(intent).map(await firingTest(change, findings));
  if (states.includes('ended')) return 'no_longer_firing';
  if (isShadow) return 'shadow_mode';
  if (intent.approved || !isAutomatic(run.started_by)) return 'claimed';
  if (states.includes('unsure')) return 'unconfirmed';
  // A job that is meant for every due time could otherwise never pass again after one failure.
  const mayRepeat = run.started_by === SCHEDULED && (intent.limits?.cooldown_seconds ?? 0) === 0;
  if (!mayRepeat && (await begunByAnotherRun(change.tx, sideEffectOf(run, intent, change.now)))) return 'begun_before';
  return judgeLimits(change, run, intent);
}

async function judgeLimits({ tx, now }: Change, run: Run, intent: Intent): Promise<IntentDecision> {
  const { limits, target } = intent;
  if (!limits || (limits.cooldown_seconds === 0 && limits.max_per_hour === 0)) return 'claimed';
  // The limits span incidents, so the incident's lock is not enough: this row's lock makes their checks take turns.
  await writeSetting(tx, 'limits_checked', { at: now });
  const { step, step_key } = sideEffectOf(run, intent, now);

  if (limits.cooldown_seconds > 0) {
    const recent = await sentToTarget(tx, { target, after: now - Math.ceil(limits.cooldown_seconds * 1000) });
    if (recent.some(({ run_id }) => run_id !== run.id)) return 'cooling_down';
    const byOtherItem = recent.some((other) => other.step_key === step_key && other.step !== step);
    if (byOtherItem && limits.isTargetTheRequest) return 'sent_by_other_item';
  }
  if (limits.max_per_hour === 0) return 'claimed';
  const sent = await countSentByStep(tx, { step_key, after: now - HOUR_MS });
  return (sent?.count ?? 0) >= limits.max_per_hour ? 'over_hourly_limit' : 'claimed';
}
