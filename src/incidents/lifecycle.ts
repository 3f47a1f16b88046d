import { withdrawAll } from './approvals/settle.js';
import type { Config } from '../config/types.js';
import { cancelRuns } from './runs/control.js';
import { type Change, emit } from './change-incident.js';
import type { Incident } from '../store/tables.js';
import { markClosed } from './operations.js';

export function canReopen(incident: Incident, config: Config, now: number): boolean {
  const window = config.incidents.reopen_window_seconds * 1000;
  return incident.is_latest === 1 && incident.closed_at !== null && now - incident.closed_at <= window;
}

export async function close(change: Change, status: 'resolved' | 'expired'): Promise<void> {
  markClosed(change, status);
  await cancelRuns(change, { reason: `the incident ${status}`, soft: true });
  await withdrawAll(change, 'incident_closed');
  emit(change, { kind: 'closed' });
}
