import { verdictKey } from '../../incidents/marks/offers.js';
import { priorityOf } from '../../store/message.js';
import { approvalsOfRun } from '../../store/queries/approvals.js';
import { outboxOfIncident, touchMessage } from '../../store/queries/outbox.js';
import type { MarkedVerdict } from '../../store/mark-tables.js';
import type { OutboxWriter } from './writer.js';

/** Has each message that offers the verdict edited, behind all that is urgent. Nothing new is posted. */
export async function showMark(writer: OutboxWriter, { run_id, key }: MarkedVerdict): Promise<void> {
  const { tx, incident, now } = writer;
  if (!(await writer.updateCard('reply'))) return;
  const approvals = await approvalsOfRun(tx, { run: run_id });
  const asked = new Set(
    approvals.flatMap(({ id, request: { offer } }) => (offer && verdictKey(offer) === key ? id : [])),
  );
  const priority = priorityOf('reply', incident.rank);
  for (const { incident_id, seq, subject, content } of await outboxOfIncident(tx, { incident: incident.id })) {
    if (content.run_id === run_id || asked.has(subject ?? ''))
      await touchMessage(tx, { incident_id, seq, priority, now });
  }
}
