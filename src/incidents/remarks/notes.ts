import { findRemark } from '../../store/queries/remarks.js';
import type { Remark } from '../../store/remark.js';
import { changeIncident, emit } from '../change-incident.js';
import { authorize, type Person } from '../people.js';
import type { Service } from '../service.js';
import { addRemark, requiredText, type Written } from './remark.js';

/** A closed incident takes notes too, for its postmortem. */
export async function addNote(service: Service, incidentId: string, note: Written, person: Person): Promise<Remark> {
  await authorize(service, person, 'note', incidentId);
  const text = requiredText(service, 'note', note.text);
  return changeIncident(service, incidentId, async (change) => {
    const earlier = note.key && (await findRemark(change.tx, { key: note.key }));
    if (earlier) return earlier;
    emit(change, { kind: 'acted', by: person.id, did: 'noted', detail: text });
    return addRemark(change, 'note', { by: person.id, text }, note.key);
  });
}
