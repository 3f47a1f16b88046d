// What people do to incidents and runs, from Slack, the console or the API.
import type { Labels } from '../alerts/alert.js';
import { readListedAlert } from '../alerts/listed-alert.js';
import { withdrawOfRun } from './approvals/settle.js';
import { amendAudit } from './audit/audited.js';
import { aboutIncident } from './audit/entry.js';
import { canBeAcknowledged } from './attention.js';
import { personName } from '../base/lines.js';
import type { Pipeline } from '../pipeline/types.js';
import { queueRun } from './runs/queue-run.js';
import { cancelRun, unfinishedRuns } from './runs/control.js';
import { type Change, changeIncident, saveIncident, emit } from './change-incident.js';
import { authorize, type Person } from './people.js';
import { found, Refusal } from './refusal.js';
import { addRemark, typedText } from './remarks/remark.js';
import type { Service } from './service.js';
import { presentAlerts } from '../store/queries/incidents.js';
import { findRun } from '../store/queries/runs.js';
import type { Incident, Run } from '../store/tables.js';
import { refuseIfPaused } from './maintenance/windows.js';
import { ownIncident } from './own-incident.js';
import { markAcknowledged } from './operations.js';
import { countWait } from './totals/response-times.js';

export function requireOpen(incident: Incident): void {
  if (incident.status !== 'open') throw new Refusal('conflict', `the incident has ${incident.status}`);
}

/** The first person to acknowledge stays on record. */
export async function acknowledge(service: Service, incidentId: string, person: Person): Promise<Incident> {
  await authorize(service, person, 'acknowledge');
  return changeIncident(service, incidentId, async (change) => {
    const { incident } = change;
    if (await acknowledgeLocked(change, person)) return incident;
    requireOpen(incident);
    amendAudit(service, { reason: 'there was nothing left to acknowledge' });
    return incident;
  });
}

/** False if there is nothing to acknowledge. */
export async function acknowledgeLocked(
  change: Change,
  person: Person,
  told: { detail?: string; isTold?: boolean } = {},
): Promise<boolean> {
  const { incident } = change;
  if (!canBeAcknowledged(incident)) return false;
  markAcknowledged(change, person.id);
  await countWait(change, 'acknowledged', incident.attention_reset_at ?? incident.opened_at);
  emit(change, { kind: 'acted', by: person.id, did: 'acknowledged', ...told });
  return true;
}

/** Refuses an incident that cannot be run again now. */
export function pipelineToRerun(service: Service, incident: Incident): Pipeline {
  requireOpen(incident);
  if (incident.pipeline === null) throw new Refusal('conflict', 'no pipeline matched this incident');
  if (incident.run_unfinished) throw new Refusal('conflict', 'its run has not ended yet');
  return pipelineNamed(service, incident.pipeline);
}

export async function rerun(service: Service, incidentId: string, person: Person, hint?: string | null): Promise<Run> {
  await authorize(service, person, 'rerun', incidentId);
  const text = typedText(service, 'hint', hint);
  return changeIncident(service, incidentId, async (change) => {
    const pipeline = pipelineToRerun(service, change.incident);
    const present = await presentAlerts(change.tx, incidentId);
    refuseIfPaused(
      service,
      pipeline.name,
      present.map(({ alert }) => alert),
    );
    const run = await queueRun(change, pipeline, person.id);
    amendAudit(service, { run_id: run.id });
    if (text) await addRemark(change, 'hint', { by: person.id, text }, run.id);
    emit(change, { kind: 'acted', by: person.id, did: 'reran', detail: text && `with the hint “${text}”` });
    return run;
  });
}

export async function cancel(service: Service, runId: string, person: Person): Promise<void> {
  await authorize(service, person, 'cancel');
  const run = found(await findRun(service.store, { id: runId }), `run ${runId}`);
  await changeIncident(service, run.incident_id, async (change) => {
    const unfinished = (await unfinishedRuns(change)).find(({ id }) => id === runId);
    if (!unfinished) throw new Refusal('conflict', 'the run has already ended');
    await cancelRun(change, unfinished, { reason: `cancelled by ${personName(person.id)}`, soft: false });
    await withdrawOfRun(change, runId);
    emit(change, { kind: 'acted', by: person.id, did: 'cancelled' });
  });
}

interface ManualStart {
  pipeline: string;
  labels: Labels;
  annotations: Labels;
}

/** Runs a pipeline on an alert made up for it, in an incident of its own, so that it has a thread like any other. */
export async function startByHand(service: Service, start: ManualStart, person: Person): Promise<Run> {
  await authorize(service, person, 'start');
  const pipeline = pipelineNamed(service, start.pipeline);
  const now = service.clock.now();
  const annotations = { summary: `${pipeline.name}, started by ${personName(person.id)}`, ...start.annotations };
  const listed = readListedAlert({ labels: start.labels, annotations }, 'firing', now);
  if (listed.unreadable) throw new Refusal('invalid', listed.alert.annotations.summary ?? '');
  const alert = service.redactAlert(listed.alert);
  refuseIfPaused(service, pipeline.name, [alert]);
  return service.store.write(async (tx) => {
    const change = await ownIncident(service, tx, { sender: person.id, source: 'manual' }, pipeline, alert);
    const run = await queueRun(change, pipeline, person.id);
    amendAudit(service, aboutIncident(change.incident, run));
    emit(change, { kind: 'opened', alerts: [alert] });
    await saveIncident(change, null);
    return run;
  });
}

function pipelineNamed(service: Service, name: string): Pipeline {
  return found(service.pipelines.named(name), `pipeline named "${name}"`);
}
