import type { Decision } from '../../engine/host.js';
import { signalRun } from '../runs/control.js';
import { type Change, emit } from '../change-incident.js';
import { findApproval, pendingOfIncident, updateApproval } from '../../store/queries/approvals.js';
import { lockRun } from '../../store/queries/runs.js';
import type { Approval } from '../../store/tables.js';
import { markFixRejected } from '../operations.js';
import { countWait } from '../totals/response-times.js';
import { firingTest } from './firing.js';

/** Why a request was withdrawn, for its message and for whoever decides too late. */
export const WITHDRAWN: Record<Extract<Decision, { status: 'withdrawn' }>['why'], string> = {
  no_longer_firing: 'the alert that it was for no longer fires',
  incident_closed: 'the incident is over',
  paused: 'a pause for maintenance covers an alert of its run',
  run_ending: 'the run ended first',
};

/** The one place where an approval stops being pending. */
export async function settle(change: Change, pending: Approval, decision: Decision): Promise<Approval> {
  const patch = { status: decision.status, decision, votes: pending.votes, settled_at: change.now };
  const approval = { ...pending, ...patch };
  await updateApproval(change.tx, approval.id, patch);
  if (decision.status !== 'withdrawn') {
    await countWait(change, decision.status === 'expired' ? 'expired' : 'decided', approval.created_at);
  }
  if (decision.status === 'rejected') markFixRejected(change);
  const run = await lockRun(change.tx, { id: approval.run_id });
  if (run?.finished_at === null) await signalRun(change, run);
  emit(change, { kind: 'approval_changed', approval, headline: change.incident.headline });
  return approval;
}

/** Resolves to the approval's present state. A vote calls this too, so it cannot count just because the sweep is late. */
export async function expireIfOverdue(change: Change, id: string): Promise<Approval | undefined> {
  const approval = await findApproval(change.tx, { id });
  const overdue = approval?.status === 'pending' && approval.expires_at <= change.now;
  return overdue ? settle(change, approval, { status: 'expired' }) : approval;
}

/** The incident's other runs keep theirs. In a pause the run may still undo what it has done. */
export async function withdrawOfRun(
  change: Change,
  runId: string,
  why: 'run_ending' | 'paused' = 'run_ending',
): Promise<void> {
  for (const approval of await pendingOfIncident(change.tx, change.incident)) {
    if (approval.run_id !== runId || (why === 'paused' && approval.request.only_undoes)) continue;
    await settle(change, approval, { status: 'withdrawn', why });
  }
}

/** Withdraws those whose alerts have ended, or all after a close. Undo steps are still needed then, so theirs stay. */
export async function withdrawForStoppedAlerts(change: Change): Promise<void> {
  const pending = (await pendingOfIncident(change.tx, change.incident)).filter(({ request }) => !request.only_undoes);
  if (pending.length === 0) return;
  const stateOf = change.incident.status === 'open' ? await firingTest(change, null) : null;
  for (const approval of pending) {
    if (stateOf && stateOf(approval.request.while_firing ?? {}) !== 'ended') continue;
    await settle(change, approval, { status: 'withdrawn', why: stateOf ? 'no_longer_firing' : 'incident_closed' });
  }
}
