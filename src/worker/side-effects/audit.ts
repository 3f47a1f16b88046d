import type { SideEffectFacts, SideEffectResult } from '../../engine/host.js';
import { aboutIncident, entryOf } from '../../incidents/audit/entry.js';
import type { Change } from '../../incidents/change-incident.js';
import { isAutomatic } from '../../incidents/runs/queue-run.js';
import { saveAuditEntry } from '../../store/queries/audit.js';
import type { Run } from '../../store/tables.js';

/** Logs a side effect's intent or its result, in the transaction that journals it. */
export function auditSideEffect(
  { service, tx, incident }: Change,
  run: Run,
  logged: SideEffectResult | (SideEffectFacts & { outcome: 'begun'; reason: null }),
): Promise<void> {
  const { outcome, reason, ...facts } = logged;
  const automatic = facts.approved_by.length === 0 && isAutomatic(run.started_by);
  const details = { ...facts, started_by: run.started_by, automatic };
  const draft = { who: 'tocsin', via: 'run', action: 'side_effect', outcome, reason, details } as const;
  return saveAuditEntry(tx, entryOf(service, { ...draft, ...aboutIncident(incident, run) }));
}
