import type { Decision } from '../../engine/host.js';
import { signalDecision } from '../runs/control.js';
import { type Change, emit } from '../change-incident.js';
import { findApproval, pendingOfIncident, updateApproval } from '../../store/queries/approvals.js';
import type { Approval } from '../../store/tables.js';
import { firingTest } from './firing.js';

/** The one place where an approval stops being pending. */
export async function settle(change: Change, pending: Approval, decision: Decision): Promise<Approval> {
  const patch = { status: decision.status, decision, votes: pending.votes, settled_at: change.now };
  const approval = { ...pending, ...patch };
  await updateApproval(change.tx, approval.id, patch);
  await signalDecision(change, approval.run_id);
  emit(change, { kind: 'approval_changed', approval });
  return approval;
}

/** Resolves to the approval's present state. A vote calls this too, so it cannot count just because the sweep is late. */
export async function expireIfOverdue(change: Change, id: string): Promise<Approval | undefined> {
  const approval = await findApproval(change.tx, { id });
  const overdue = approval?.status === 'pending' && approval.expires_at <= change.now;
  return overdue ? settle(change, approval, { status: 'expired' }) : approval;
}

async function pendingApprovals({ tx, incident }: Change): Promise<Approval[]> {
  return incident.run_unfinished ? pendingOfIncident(tx, { incident: incident.id }) : [];
}

/** Leaves out approvals that cover only undo steps, which are still needed after the alerts end. */
async function pendingWhileFiring(change: Change): Promise<Approval[]> {
  return (await pendingApprovals(change)).filter(({ request }) => !request.only_undoes);
}

export async function withdrawForClose(change: Change): Promise<void> {
  const pending = await pendingWhileFiring(change);
  for (const approval of pending) await settle(change, approval, { status: 'withdrawn', why: 'incident_closed' });
}

/** The incident's other runs keep theirs. */
export async function withdrawOfRun(change: Change, runId: string): Promise<void> {
  const pending = (await pendingApprovals(change)).filter(({ run_id }) => run_id === runId);
  for (const approval of pending) await settle(change, approval, { status: 'withdrawn', why: 'run_ending' });
}

/** Some alerts have stopped firing, and the incident goes on. */
export async function withdrawForStoppedAlerts(change: Change): Promise<void> {
  const pending = await pendingWhileFiring(change);
  if (pending.length === 0) return;
  const stateOf = await firingTest(change, null);
  for (const approval of pending) {
    if (stateOf(approval.request.while_firing ?? {}) !== 'ended') continue;
    await settle(change, approval, { status: 'withdrawn', why: 'no_longer_firing' });
  }
}
