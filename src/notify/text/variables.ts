import type { RelatedIncident } from '../../engine/related.js';
import { runlessVariables } from '../../engine/variables.js';
import type { Pipeline } from '../../pipeline/types.js';
import { historyOf } from '../../incidents/history/history.js';
import { leadFirst } from '../../incidents/lead-alert.js';
import { AUTOMATIC } from '../../incidents/runs/queue-run.js';
import { presentAlerts } from '../../store/queries/incidents.js';
import type { Db } from '../../store/store.js';
import type { Incident, StoredAlert } from '../../store/tables.js';
import type { Variables } from '../../pipeline/template/types.js';

/** What a notification's templates see when no run's ending caused it. Once nothing fires, `alerts` is what did. */
export async function incidentVariables(
  db: Db,
  incident: Incident,
  pipeline: Pipeline | null,
  related: RelatedIncident[],
  only?: StoredAlert[],
): Promise<Variables> {
  const alerts = leadFirst(incident, only ?? (await presentAlerts(db, incident.id))).map(({ alert }) => alert);
  const { id: incident_id, run_id, opened_at: started_at, source, audience } = incident;
  const input = {
    id: '',
    incident_id,
    started_by: AUTOMATIC,
    started_at,
    mode: audience.mode,
    source,
    alerts,
    lead: 0,
    history: await historyOf(db, incident, incident.headline.labels),
    related,
  };
  return { ...runlessVariables(pipeline, input), pipeline_name: incident.pipeline, pipeline_run_id: run_id };
}
