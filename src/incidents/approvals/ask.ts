import { keyOf } from '../../base/hash.js';
import { newId } from '../../base/ids.js';
import type { ApprovalRequest, Decision, Preview } from '../../engine/host.js';
import { type Change, emit } from '../change-incident.js';
import { findApprovalOfStep, insertApprovals } from '../../store/queries/approvals.js';
import { lastSentToTarget } from '../../store/queries/side-effects.js';
import type { Tx } from '../../store/store.js';
import type { Approval, Offer, Run } from '../../store/tables.js';
import { callBeyondAcknowledgement } from '../operations.js';
import { firingTest } from './firing.js';
import { settle } from './settle.js';

/** Asks once for each step of a run; asked again, it gives the decision so far. */
export async function askApproval(
  change: Change,
  run: Run,
  request: ApprovalRequest,
  offer: () => Promise<Offer> | undefined,
): Promise<Decision | null> {
  const { service, tx, incident, now } = change;
  const key = keyOf(request.key);
  const asked = await findApprovalOfStep(tx, { run: run.id, key });
  if (asked) return asked.decision;
  if (run.cancellation?.soft === false) return { status: 'withdrawn', why: 'run_ending' };
  if (run.cancellation && !request.only_undoes) return { status: 'withdrawn', why: 'incident_closed' };
  if (!request.only_undoes && (await firingTest(change, null))(request.while_firing ?? {}) === 'ended') {
    return { status: 'withdrawn', why: 'no_longer_firing' };
  }
  const previews = await withLastActed(tx, request.previews);
  const approvers = request.approvers ?? service.config.approvals.approvers ?? null;
  const approval: Approval = {
    id: newId(),
    run_id: run.id,
    incident_id: incident.id,
    pipeline: run.pipeline,
    key,
    status: 'pending',
    request: { ...request, previews, approvers, offer: await offer() },
    votes: [],
    decision: null,
    created_at: now,
    expires_at: now + request.timeout_seconds * 1000,
    settled_at: null,
  };
  await insertApprovals(tx, [approval]);
  callBeyondAcknowledgement(change);
  emit(change, { kind: 'approval_requested', approval });
  return null;
}

async function withLastActed(tx: Tx, previews: Preview[]): Promise<Preview[]> {
  const dated: Preview[] = [];
  for (const preview of previews) {
    const { target } = preview;
    const last = target === null ? undefined : await lastSentToTarget(tx, { target });
    dated.push({ ...preview, last_acted_at: last?.sent_at ?? undefined });
  }
  return dated;
}

export async function withdrawApproval(change: Change, runId: string, requestKey: string): Promise<void> {
  const approval = await findApprovalOfStep(change.tx, { run: runId, key: keyOf(requestKey) });
  if (approval?.status === 'pending') await settle(change, approval, { status: 'withdrawn', why: 'run_ending' });
}
