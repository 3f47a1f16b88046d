// The incidents of an outage that cards, pages and templates show. A large outage costs no more than a small one.
import type { Member, Outage } from '../../store/outage-tables.js';
import { earliestMembers, findOutage, mostUrgentOfOutage } from '../../store/queries/outages.js';
import type { Db } from '../../store/store.js';
import type { Incident, Run } from '../../store/tables.js';
import { findRuns } from '../../store/queries/runs.js';
import { findIncidents } from '../../store/queries/incidents.js';

export interface ListedIncident {
  member: Member;
  incident: Incident;
  /** Its newest. */
  run: Run | undefined;
}

export interface OutageListing {
  outage: Outage;
  /** In the order in which they began. */
  listed: ListedIncident[];
}

/** Null while the incident is alone, and then with no query unless `correlate` has given it an outage. */
export async function sharedOutage(db: Db, { audience }: Incident): Promise<Outage | null> {
  const outage = audience.outage ? await findOutage(db, { id: audience.outage }) : undefined;
  return outage && outage.size > 1 ? outage : null;
}

/** Of more than `most`: those that are `wanted`, the most urgent up to half, and the earliest, where a cause is likeliest. */
export async function listOutage(db: Db, outage: Outage, most: number, wanted: Member[] = []): Promise<OutageListing> {
  const [urgent, earliest] = await Promise.all([
    outage.size > most ? mostUrgentOfOutage(db, { id: outage.id, limit: Math.floor(most / 2) }) : [],
    earliestMembers(db, { outage: outage.id, limit: most }),
  ]);
  const candidates = [...wanted, ...earliest.slice(0, 1), ...urgent, ...earliest];
  const members = [...new Map(candidates.map((each) => [each.incident_id, each])).values()]
    .slice(0, most)
    .sort((a, b) => a.began_at - b.began_at || (a.incident_id < b.incident_id ? -1 : 1));
  const incidents = await findIncidents(db, { ids: members.map(({ incident_id }) => incident_id) });
  const runs = await findRuns(db, { ids: incidents.flatMap(({ run_id }) => run_id ?? []) });
  const listed = members.flatMap((member) => {
    const incident = incidents.find(({ id }) => id === member.incident_id);
    return incident ? [{ member, incident, run: runs.find(({ id }) => id === incident.run_id) }] : [];
  });
  return { outage, listed };
}
