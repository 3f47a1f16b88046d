import type { Incident } from '../store/tables.js';
import { requireOpen } from './actions.js';
import { changeIncident, emit } from './change-incident.js';
import { authorize, type Person } from './people.js';
import { typedText } from './remarks/remark.js';
import type { Service } from './service.js';
import { closeUnresolved } from './stopped-alerts.js';

/** It silences nothing: an alert that still fires opens an incident again with its sender's next notification. */
export async function closeByHand(
  service: Service,
  incidentId: string,
  person: Person,
  reason?: string | null,
): Promise<Incident> {
  await authorize(service, person, 'close', incidentId);
  const detail = typedText(service, 'reason', reason);
  return changeIncident(service, incidentId, async (change) => {
    requireOpen(change.incident);
    emit(change, { kind: 'acted', by: person.id, did: 'closed', detail });
    await closeUnresolved(change, 'closed');
    return change.incident;
  });
}
