import { followsPage } from '../../store/message.js';
import { pageKey } from '../../incidents/attention.js';
import { outboxOfIncident } from '../../store/queries/outbox.js';
import type { Db } from '../../store/store.js';
import type { Incident } from '../../store/tables.js';

/** Each `page_key` that a webhook has used and no `resolved` has closed since. It may leave out the present one of a live incident. */
export async function openPageKeys(db: Db, incident: Readonly<Incident>, outageKey?: string): Promise<string[]> {
  const open = new Set<string>();
  const needsLook = incident.page_round > 1 || outageKey || incident.audience.mode === 'shadow';
  const sent = needsLook ? await outboxOfIncident(db, { incident: incident.id }) : [];
  for (const { kind, status, content, lane } of sent) {
    // A webhook with no lane could not be rendered, so it opened and closed nothing.
    if (content.channel !== 'webhook' || !lane) continue;
    const key = content.page_key ?? pageKey({ id: incident.id, page_round: 1 });
    if (!followsPage(kind)) open.add(key);
    else if (kind === 'resolved' && status !== 'failed') open.delete(key);
  }
  return [...open];
}
