import { askApproval, withdrawApproval } from '../approvals/ask.js';
import { firingTest } from '../approvals/firing.js';
import { keyOf } from '../base/hash.js';
import type { Approvals, Claim, Intent, Journal } from '../engine/host.js';
import { journalRow } from '../runs/journal-rows.js';
import { AUTOMATIC } from '../runs/queue-run.js';
import type { Change } from '../service/change-incident.js';
import { found } from '../service/refusal.js';
import { appendJournal, begunByAnotherRun, findRun, forgetSideEffect, recordSideEffect } from '../store/runs.js';
import type { Run, Tables } from '../store/tables.js';
import type { Claimed } from './claim.js';
import type { Lease } from './lease.js';

export function storedJournal({ run, past }: Claimed, lease: Lease): Journal {
  return {
    past,
    write: (key, value) => lease.append(journalRow(run.id, key, value)),
    claim: (key, value, intent) =>
      lease.change(async (change) => {
        const claim = await judgeIntent(change, await current(change, run), intent);
        if (claim === 'claimed') {
          await recordSideEffect(change.tx, sideEffectOf(run, intent));
          await appendJournal(change.tx, [journalRow(run.id, key, value)]);
        }
        return claim;
      }),
    release: (key, value, intent) =>
      lease.change(async ({ tx }) => {
        await forgetSideEffect(tx, sideEffectOf(run, intent));
        await appendJournal(tx, [journalRow(run.id, key, value)]);
      }),
  };
}

export function storedApprovals({ run }: Claimed, lease: Lease): Approvals {
  return {
    ask: (request) => lease.change(async (change) => askApproval(change, await current(change, run), request)),
    withdraw: (key) => lease.change((change) => withdrawApproval(change, run.id, key)),
  };
}

/** The run's row as it stands under the lock; a cancellation may not have reached its worker yet. */
export async function current({ tx }: Change, { id }: Run): Promise<Run> {
  return found(await findRun(tx, { id }), `run ${id}`);
}

/** The last word before a remediation is sent. */
async function judgeIntent(change: Change, run: Run, intent: Intent): Promise<Claim> {
  if (intent.isUndo) return run.cancellation?.soft === false ? 'cancelled' : 'claimed';
  if (change.incident.status !== 'open' || run.cancellation?.soft) return 'incident_closed';
  if (run.cancellation) return 'cancelled';
  if (intent.whileFiring.length > 0 && !intent.whileFiring.every(await firingTest(change))) return 'no_longer_firing';
  const unattended = run.started_by === AUTOMATIC && !intent.approved;
  return unattended && (await begunByAnotherRun(change.tx, sideEffectOf(run, intent))) ? 'begun_before' : 'claimed';
}

function sideEffectOf(run: Run, intent: Intent): Tables['side_effects'] {
  return { incident_id: run.incident_id, identity: keyOf(intent.identity), run_id: run.id, step: keyOf(intent.step) };
}
