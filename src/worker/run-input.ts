import { sourcesServing } from '../config/sources/choose.js';
import type { RunInput } from '../engine/host.js';
import type { Pipeline } from '../pipeline/types.js';
import type { Change } from '../incidents/change-incident.js';
import { historyOf } from '../incidents/history/history.js';
import { leadFirst } from '../incidents/lead-alert.js';
import { isAutomatic } from '../incidents/runs/queue-run.js';
import { presentAlerts } from '../store/queries/incidents.js';
import { findRemark } from '../store/queries/remarks.js';
import type { Run, StoredAlert } from '../store/tables.js';
import { relatedOf } from '../incidents/outages/related.js';

/** What a run would begin with now, and the keys of the alerts among those that no run has covered. */
export async function presentInput(
  { service, tx, incident, now }: Change,
  run: Run,
  pipeline: Pipeline | null,
  only?: StoredAlert[],
): Promise<{ input: RunInput; uncoveredKeys: string[] }> {
  const rows = leadFirst(incident, only ?? (await presentAlerts(tx, incident.id)));
  const firstUncovered = rows.findIndex(({ is_news }) => is_news);
  const alerts = rows.map(({ alert }) => alert);
  const lead = Math.max(0, firstUncovered);
  // Also for a pipeline that does not read it, since an edited one may be replayed on this run.
  const history = await historyOf(tx, incident, alerts[lead]?.labels ?? {});
  const hint = isAutomatic(run.started_by) ? undefined : (await findRemark(tx, { key: run.id }))?.said.text;
  const input: RunInput = {
    id: run.id,
    incident_id: incident.id,
    started_by: run.started_by,
    started_at: run.started_at ?? now,
    mode: pipeline ? (pipeline.mode ?? service.config.mode) : incident.audience.mode,
    source: incident.source,
    alerts,
    lead,
    ...(history.length > 0 && { history }),
    ...(incident.audience.outage && { related: await relatedOf(service, tx, incident) }),
    ...(hint && { hint }),
    ...sourcesServing(service.config.sources, alerts),
  };
  return { input, uncoveredKeys: rows.filter(({ is_news }) => is_news).map(({ key }) => key) };
}
