// What templates, approvers and the API are told of an outage's other incidents.
import type { Labels } from '../../alerts/alert.js';
import type { Masker } from '../../base/masker.js';
import { isoTime, truncate } from '../../base/text.js';
import { mapStrings } from '../../base/values.js';
import type { RelatedIncident } from '../../engine/related.js';
import type { Outage } from '../../store/outage-tables.js';
import { sliceOfAlerts } from '../../store/queries/incidents.js';
import { findOutage } from '../../store/queries/outages.js';
import type { Db } from '../../store/store.js';
import type { Incident, Run } from '../../store/tables.js';
import { type ListedIncident, listOutage, sharedOutage } from './listing.js';

export type OtherIncident = Omit<RelatedIncident, 'alerts'>;

const MOST_RELATED = 10;
const MOST_ALERTS = 3;
const MOST_FIELDS = 30;
const LONGEST_VALUE = 300;
const LONGEST_FINDING = 1000;

export interface OutageView {
  id: string;
  labels: Labels;
  incidents: number;
  open_incidents: number;
}

export async function outageView(db: Db, { audience }: Incident, masker: Masker): Promise<OutageView | null> {
  const outage = audience.outage ? await findOutage(db, { id: audience.outage }) : undefined;
  if (!outage) return null;
  return {
    id: outage.id,
    labels: shortened(outage.labels, masker),
    incidents: outage.size,
    open_incidents: outage.open_count,
  };
}

/** In the order in which they began. */
export async function relatedOf(
  { masker }: { masker: Masker },
  db: Db,
  incident: Incident,
): Promise<RelatedIncident[]> {
  const outage = await sharedOutage(db, incident);
  if (!outage) return [];
  const withAlerts = async (other: OtherIncident): Promise<RelatedIncident> => {
    const rows = await sliceOfAlerts(db, { incident: other.incident_id, limit: MOST_ALERTS, offset: 0 });
    const alerts = rows.map(({ status, alert }) => {
      const [labels, annotations] = [shortened(alert.labels, masker), shortened(alert.annotations, masker)];
      return { status, labels, annotations, starts_at: alert.starts_at };
    });
    return { ...other, alerts };
  };
  return Promise.all((await othersIn({ store: db, masker }, outage, incident, MOST_RELATED)).map(withAlerts));
}

/** Up to `most` of the outage's incidents beside this one, without their alerts. */
export async function othersIn(
  { store, masker }: { store: Db; masker: Masker },
  outage: Outage,
  { id }: Incident,
  most: number,
): Promise<OtherIncident[]> {
  const { listed } = await listOutage(store, outage, most + 1);
  return listed
    .filter(({ incident }) => incident.id !== id)
    .slice(0, most)
    .map((each) => describe(each, masker));
}

/** Masked, since it is shown, and outlives the run in its recording. */
function describe({ member, incident, run }: ListedIncident, masker: Masker): OtherIncident {
  const { title, summary, severity, labels } = incident.headline;
  const { finding, confidence } = findingOf(run);
  return {
    incident_id: incident.id,
    pipeline: incident.pipeline,
    status: incident.status,
    began_at: isoTime(member.began_at),
    ...mapStrings({ title, summary, severity }, masker.credentials),
    labels: shortened(labels, masker),
    finding: finding && truncate(masker.text(finding), LONGEST_FINDING),
    confidence,
    run_status: run?.status ?? null,
    actions: run?.verdict?.actions ?? [],
  };
}

/** An agent's latest answer; before there is one, what a source has shown. */
function findingOf(run: Run | undefined): Pick<RelatedIncident, 'finding' | 'confidence'> {
  if (!run || run.marked === 'wrong') return { finding: null, confidence: null };
  const answer = run.verdict ? run.verdict.offers?.findLast(({ summary }) => summary) : run.activity?.answer;
  const evidence = (run.verdict ?? run.activity)?.evidence?.[0];
  return { finding: answer?.summary ?? evidence?.summary ?? null, confidence: answer?.score ?? null };
}

function shortened(fields: Labels, { credentials }: Masker): Labels {
  const short = (text: string): string => truncate(credentials(text), LONGEST_VALUE);
  return mapStrings(Object.fromEntries(Object.entries(fields).slice(0, MOST_FIELDS)), short, short);
}
