// All that is known of one incident, for its report.
import type { Alert } from '../../alerts/alert.js';
import { shownAlert } from '../../config/masking.js';
import { addCost, type Cost } from '../../engine/cost/cost.js';
import { type Evidence, evidenceOf } from '../../engine/evidence.js';
import type { StepResult } from '../../engine/result.js';
import { countAlerts } from '../../store/queries/alert-counts.js';
import { sliceOfApprovals, sliceOfMessages, sliceOfRuns } from '../../store/queries/console.js';
import { findIncident, sliceOfAlerts } from '../../store/queries/incidents.js';
import type { MarkedVerdict } from '../../store/mark-tables.js';
import type { Approval, Incident, Message, Run, StoredAlert } from '../../store/tables.js';
import { markedVerdictsOf } from '../marks/mark-view.js';
import { listOutage, type OutageListing, sharedOutage } from '../outages/listing.js';
import { found } from '../refusal.js';
import { wholeRun } from '../runs/run-view.js';
import type { Service } from '../service.js';
import { type Recurrence, recurrenceOf } from './history.js';

export const MOST_REPORTED = { alerts: 50, runs: 100, approvals: 500, messages: 500, related: 50 };

export interface ReportedRun extends Run {
  evidence: Evidence[];
  sideEffects: Pick<StepResult, 'step' | 'side_effect_outcome' | 'started_at' | 'finished_at'>[];
  cost: Cost | undefined;
}

/** Its lists have the oldest first, but for the alerts. */
export interface ReportFacts {
  incident: Incident;
  alerts: (Alert & Pick<StoredAlert, 'status'>)[];
  alertCounts: Awaited<ReturnType<typeof countAlerts>>;
  runs: ReportedRun[];
  approvals: Approval[];
  messages: Message[];
  verdicts: MarkedVerdict[];
  recurrence: Recurrence | null;
  outage: OutageListing | null;
  cost: Cost | undefined;
}

export async function reportFacts(service: Service, id: string): Promise<ReportFacts> {
  const { store, masker, config } = service;
  const incident = found(await findIncident(store, { id }), `incident ${id}`);
  const latest = (limit: number): { incident: string; limit: number; offset: number } => ({
    incident: id,
    limit,
    offset: 0,
  });
  const runs: ReportedRun[] = [];
  // One at a time, since a run's steps can take megabytes.
  for (const run of await sliceOfRuns(store, latest(MOST_REPORTED.runs))) {
    const { steps, cost } = await wholeRun(service, run.id);
    const sideEffects = steps.flatMap(({ step, side_effect_outcome, started_at, finished_at }) =>
      side_effect_outcome ? { step, side_effect_outcome, started_at, finished_at } : [],
    );
    runs.unshift({ ...run, evidence: evidenceOf(steps), sideEffects, cost });
  }
  const alerts = await sliceOfAlerts(store, latest(MOST_REPORTED.alerts));
  const outage = await sharedOutage(store, incident);
  return {
    incident,
    outage: outage && (await listOutage(store, outage, MOST_REPORTED.related)),
    alerts: alerts.map(({ alert, status }) => ({ ...shownAlert(alert, masker), status })),
    alertCounts: await countAlerts(store, id),
    runs,
    approvals: (await sliceOfApprovals(store, latest(MOST_REPORTED.approvals))).reverse(),
    messages: (await sliceOfMessages(store, latest(MOST_REPORTED.messages))).reverse(),
    verdicts: await markedVerdictsOf(store, runs),
    recurrence: await recurrenceOf(store, incident, config.retention_days),
    cost: runs.reduce<Cost | undefined>((sum, { cost }) => (cost ? addCost(sum, cost) : sum), undefined),
  };
}
