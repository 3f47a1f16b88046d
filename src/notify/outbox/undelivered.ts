// What the chat channel or a pager has not taken must still reach a person.
import { duration } from '../../base/lines.js';
import { canBeAcknowledged } from '../../incidents/attention.js';
import { clearAlarm, dueAlarms, dueMessages, finishMessage } from '../../store/queries/deliveries.js';
import { lockIncident } from '../../store/queries/incidents.js';
import { findMessage } from '../../store/queries/outbox.js';
import type { DeliveryDeps, LaneSender } from '../channel.js';

const BATCH = 50;

/** Tells the other channel, once, of each call for a person that has waited too long. */
export async function raiseAlarms({ service, notifier }: DeliveryDeps, cause: string | null): Promise<void> {
  const { store, clock } = service;
  const overdue = await dueAlarms(store, { now: clock.now(), limit: BATCH });
  const raised = overdue.map(({ incident_id, seq }) =>
    store.write(async (tx) => {
      const incident = await lockIncident(tx, { id: incident_id });
      // Read again, since a step of the clock may have moved its times.
      const message = await findMessage(tx, { incident_id, seq });
      if (!message || (message.alarm_at ?? 0) > clock.now()) return;
      if ((await clearAlarm(tx, message)) === 0 || !incident) return;
      if (message.content.channel !== 'webhook') {
        // An approval that was settled meanwhile is no longer broadcast, and needs nobody.
        if (message.content.broadcast)
          await notifier.undelivered(tx, incident, message, message.problem?.error ?? cause);
      } else if (canBeAcknowledged(incident)) {
        const waited = `it has waited ${duration(clock.now() - message.created_at)}, and will still be tried`;
        await notifier
          .writer(tx, incident)
          .webhookFailed(message.kind, message.problem ? `${waited} (${message.problem.error})` : waited);
      }
    }),
  );
  await Promise.all(raised);
}

/** For messages left from a time when the chat channel was configured. */
export function logSender({ service: { store, clock }, notifier }: DeliveryDeps, lane: string): LaneSender {
  const problem = { error: `${notifier.channels.chat.title} is no longer configured, so it went to the log` };
  return async () => {
    const left = await dueMessages(store, { lane, by: clock.now(), limit: BATCH });
    const logged = left.map((message) =>
      store.write(async (tx) => {
        const incident = await lockIncident(tx, { id: message.incident_id });
        if (message.status !== 'pending') return finishMessage(tx, message);
        if (incident) await notifier.writer(tx, incident).toLog(message.kind, message.content.lines);
        return finishMessage(tx, { ...message, status: 'failed', problem });
      }),
    );
    return (await Promise.all(logged)).length > 0 ? 0 : null;
  };
}
