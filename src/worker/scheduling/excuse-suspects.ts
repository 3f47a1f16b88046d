import { changeIncident } from '../../incidents/change-incident.js';
import { ticketOf } from '../../incidents/runs/queue-run.js';
import type { Service } from '../../incidents/service.js';
import { runsLostBy } from '../../store/queries/lines.js';
import { lockRun, updateRun } from '../../store/queries/runs.js';
import { SUSPECTS_LINE, withoutLastCrash } from './suspects.js';

/** A takeover cannot tell a dead worker from one that is frozen or cut off. The worker itself can, once it is back. */
export async function excuseSuspects(service: Service, worker: string): Promise<void> {
  for (const { id, incident_id } of await runsLostBy(service.store, { line: SUSPECTS_LINE, worker })) {
    await changeIncident(service, incident_id, async ({ tx, now }) => {
      const run = await lockRun(tx, { id });
      if (run?.waits_for !== SUSPECTS_LINE || run.worker !== worker || !run.crashes) return;
      const crashes = withoutLastCrash(run.crashes);
      await updateRun(tx, id, { worker: null, ...(crashes && { crashes, waits_for: null, due_at: now }) });
      if (crashes) tx.afterCommit(() => service.queue.wake(ticketOf(run)));
    });
  }
}
