import type { Config } from '../config/types.js';
import { insertIncidents, lockIncident, updateIncident } from '../store/queries/incidents.js';
import type { Tx } from '../store/store.js';
import type { Incident } from '../store/tables.js';
import { forgetSilence, isCriticalAndUnattended } from './attention.js';
import type { IncidentEvent } from './events.js';
import { found } from './refusal.js';
import type { Service } from './service.js';

/** A locked incident inside a transaction. Use cases set its fields; whoever locked it stores them. */
export interface Change {
  service: Service;
  tx: Tx;
  incident: Incident;
  now: number;
}

/** Intake, approvals, cancellations and intents all pass through this lock, so the database settles their races. */
export async function withIncident<T>(
  service: Service,
  tx: Tx,
  id: string,
  work: (change: Change) => Promise<T>,
): Promise<T> {
  const before = found(await lockIncident(tx, { id }), `incident ${id}`);
  const change = { service, tx, incident: { ...before }, now: service.clock.now() };
  const result = await work(change);
  await saveIncident(change, before);
  return result;
}

/** `withIncident` in a transaction of its own. */
export function changeIncident<T>(service: Service, id: string, work: (change: Change) => Promise<T>): Promise<T> {
  return service.store.write((tx) => withIncident(service, tx, id, work));
}

/** `before` is null for an incident that this transaction opens. */
export function saveIncident({ service, tx, incident, now }: Change, before: Incident | null): Promise<void> {
  incident.critical_since = isCriticalAndUnattended(incident) ? (incident.critical_since ?? now) : null;
  incident.due_at = dueAt(incident, service.config);
  if (!before) return insertIncidents(tx, [incident]);
  const patch: Record<string, unknown> = {};
  for (const column of Object.keys(incident) as (keyof Incident)[]) {
    if (incident[column] !== before[column]) patch[column] = incident[column];
  }
  return updateIncident(tx, incident.id, patch);
}

/** Only ever moves earlier, so that a repeat rewrites no index; the sweep moves it on when it comes too soon. */
function dueAt(incident: Incident, config: Config): number | null {
  if (incident.status !== 'open') return null;
  const timers = [incident.due_at, unattendedAt(incident), followUpAt(incident, config), expiresAt(incident, config)];
  return Math.min(...timers.map((at) => at ?? Infinity));
}

/** The deadline of `escalate_after_seconds`, which waits while nothing is known to fire. */
export function unattendedAt({ unreported, escalate_at }: Incident): number | null {
  return unreported ? null : escalate_at;
}

export function followUpAt(incident: Incident, config: Config): number | null {
  if (!incident.has_news || incident.run_unfinished || incident.unreported) return null;
  return incident.run_started_at === null ? 0 : incident.run_started_at + config.incidents.rerun_after_seconds * 1000;
}

export function expiresAt(incident: Incident, config: Config): number {
  return incident.last_seen_at + config.incidents.expire_after_seconds * 1000;
}

export async function emit({ service, tx, incident, now }: Change, event: IncidentEvent): Promise<void> {
  if (event.kind !== 'changed' && event.kind !== 'approval_changed') incident.told_at = now;
  if (event.kind === 'joined') forgetSilence(incident);
  if (await service.notifier.emit(tx, incident, event)) incident.people_called = 1;
}
