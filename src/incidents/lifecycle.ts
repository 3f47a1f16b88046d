import { withdrawAll } from './approvals/settle.js';
import type { Config } from '../config/types.js';
import { cancelRuns } from './runs/control.js';
import { clearAcknowledgement } from './attention.js';
import { type Change, emit } from './change-incident.js';
import type { Incident } from '../store/tables.js';
import { escalateAt } from './new-incident.js';

export function canReopen(incident: Incident, config: Config, now: number): boolean {
  const window = config.incidents.reopen_window_seconds * 1000;
  return incident.is_latest === 1 && incident.closed_at !== null && now - incident.closed_at <= window;
}

/** Whoever acknowledged it has seen it resolve, and may have gone back to bed. */
export function reopen(change: Change): void {
  change.incident.status = 'open';
  change.incident.closed_at = null;
  resetAttention(change);
}

export function resetAttention({ service, incident, now }: Change): void {
  clearAcknowledgement(incident);
  const pipeline = service.pipelines.named(incident.pipeline ?? '') ?? null;
  incident.escalate_at ??= incident.escalated_unattended ? null : escalateAt(pipeline, now);
}

export async function close(change: Change, status: 'resolved' | 'expired'): Promise<void> {
  const { incident } = change;
  incident.status = status;
  incident.closed_at = change.now;
  incident.escalate_at = incident.check_at = null;
  incident.has_news = incident.unreported = 0;
  // From here it marks only a run that has acted and then falls short.
  incident.run_fell_short = 0;
  await cancelRuns(change, { reason: `the incident ${status}`, soft: true });
  await withdrawAll(change, 'incident_closed');
  await emit(change, { kind: 'closed' });
}
