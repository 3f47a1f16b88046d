import { findMember, waitingOnCard } from '../../store/queries/outages.js';
import { acknowledgeLocked } from '../actions.js';
import { changeIncident } from '../change-incident.js';
import { authorize, type Person } from '../people.js';
import { found, Refusal } from '../refusal.js';
import type { Service } from '../service.js';

/** Small, because a webhook's reply waits for the commit that it shares with these. */
const BATCH = 50;

/**
 * Acknowledges the incidents on this one's card that call the same people, and resolves to how many. One that has joined
 * or risen since `revision` is left out: the clicker has not seen it.
 */
export async function acknowledgeCard(
  service: Service,
  incidentId: string,
  revision: number,
  person: Person,
): Promise<number> {
  await authorize(service, person, 'acknowledge');
  const { card, team } = found(await findMember(service.store, { incident: incidentId }), `incident ${incidentId}`);
  const waiting = (await waitingOnCard(service.store, { card: card ?? '', team, revision })).map(
    (each) => each.incident_id,
  );
  const detail = waiting.length > 1 ? { detail: `${waiting.length} incidents of this outage` } : {};
  const acknowledgeOne = (id: string, isTold: boolean): Promise<boolean> =>
    changeIncident(service, id, async (change) => {
      const member = await findMember(change.tx, { incident: id });
      if (!member || member.revision > revision) return false;
      return acknowledgeLocked(change, person, { ...detail, isTold });
    });

  let count = 0;
  for (let done = 0; done < waiting.length;) {
    // One at a time, until one has told the thread.
    const batch = waiting.slice(done, (done += count === 0 ? 1 : BATCH));
    const isTold = count > 0;
    count += (await Promise.all(batch.map((id) => acknowledgeOne(id, isTold)))).filter(Boolean).length;
  }
  if (count === 0) throw new Refusal('conflict', 'what the card showed has been acknowledged, or has changed since');
  return count;
}
