import type { Alert } from '../alerts/alert.js';
import { approvalView, type ApprovalView } from './approvals/approval-view.js';
import type { Masker } from '../base/masker.js';
import { isoTime } from '../base/text.js';
import { mapStrings } from '../base/values.js';
import { runSummary, type RunSummary } from './runs/run-view.js';
import { shownAlert } from '../config/masking.js';
import { needsAttention } from './attention.js';
import { leadFirst } from './lead-alert.js';
import { found } from './refusal.js';
import { type RemarkView, remarkView } from './remarks/remark-view.js';
import type { Service } from './service.js';
import { approvalsOfIncident } from '../store/queries/approvals.js';
import { alertsOfIncident, findIncident } from '../store/queries/incidents.js';
import { type MessageRecord, messagesOfIncident } from '../store/queries/outbox.js';
import { sliceOfRemarks } from '../store/queries/remarks.js';
import { runsOfIncident } from '../store/queries/runs.js';
import type { Incident, StoredAlert } from '../store/tables.js';
import type { RelatedIncident } from '../engine/related.js';
import { outageView, type OutageView, relatedOf } from './outages/related.js';

const MOST_REMARKS = 200;

type Shown = 'id' | 'status' | 'pipeline' | 'sender' | 'source' | 'run_id' | 'no_run' | 'acknowledged_by';

export type IncidentSummary = Pick<Incident, Shown> &
  Omit<Incident['headline'], 'details'> & {
    unreported: boolean;
    needs_person: boolean;
    opened_at: string;
    last_seen_at: string;
    acknowledged_at: string | null;
    closed_at: string | null;
  };

export type WholeIncident = IncidentSummary & {
  alerts: (Alert & Pick<StoredAlert, 'status'>)[];
  outage: OutageView | null;
  related: RelatedIncident[];
  runs: RunSummary[];
  approvals: ApprovalView[];
  remarks: RemarkView[];
  messages: (Omit<MessageRecord, 'created_at' | 'delivered_at'> & {
    created_at: string;
    delivered_at: string | null;
  })[];
};

export function incidentSummary(incident: Incident, masker: Masker): IncidentSummary {
  const { id, status, pipeline, sender, source, run_id, no_run, acknowledged_by } = incident;
  const { title, summary, severity, labels } = incident.headline;
  return {
    id,
    status,
    unreported: incident.unreported === 1,
    needs_person: needsAttention(incident),
    pipeline,
    ...mapStrings({ title, summary, severity, labels }, masker.credentials, masker.credentials),
    sender,
    source,
    run_id,
    no_run,
    acknowledged_by,
    opened_at: isoTime(incident.opened_at),
    last_seen_at: isoTime(incident.last_seen_at),
    acknowledged_at: isoTime(incident.acknowledged_at),
    closed_at: isoTime(incident.closed_at),
  };
}

export async function wholeIncident({ store: db, masker }: Service, id: string): Promise<WholeIncident> {
  const incident = found(await findIncident(db, { id }), `incident ${id}`);
  const remarks = await sliceOfRemarks(db, { incident: id, limit: MOST_REMARKS, offset: 0 });
  const alerts = await alertsOfIncident(db, { incident: id });
  return {
    ...incidentSummary(incident, masker),
    alerts: leadFirst(incident, alerts).map(({ alert, status }) => ({ status, ...shownAlert(alert, masker) })),
    outage: await outageView(db, incident, masker),
    related: await relatedOf({ masker }, db, incident),
    runs: (await runsOfIncident(db, { incident: id })).map(runSummary),
    approvals: (await approvalsOfIncident(db, { incident: id })).map((each) => approvalView(each, masker)),
    remarks: remarks.reverse().map((each) => remarkView(each, masker)),
    messages: (await messagesOfIncident(db, { incident: id })).map((message) => ({
      ...message,
      created_at: isoTime(message.created_at),
      delivered_at: isoTime(message.delivered_at),
    })),
  };
}
