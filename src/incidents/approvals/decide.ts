import { personName } from '../../base/lines.js';
import { countPeople, isSamePerson } from '../../config/approvers.js';
import { amendAudit } from '../audit/audited.js';
import { type Change, changeIncident, emit } from '../change-incident.js';
import { authorize, type Person } from '../people.js';
import { found, Refusal } from '../refusal.js';
import type { Service } from '../service.js';
import { findApproval, updateApproval } from '../../store/queries/approvals.js';
import type { Approval, Vote } from '../../store/tables.js';
import { linkedVotes, waitsForOthers } from './quorum.js';
import { expireIfOverdue, settle, WITHDRAWN } from './settle.js';
import { stopEscalationTimer } from '../operations.js';

interface VoteRequest {
  decision: Vote['decision'];
  comment?: string | null | undefined;
}

/** One person's decision, whether it comes from Slack, the console or the API. */
export async function decideApproval(
  service: Service,
  id: string,
  person: Person,
  ballot: VoteRequest,
): Promise<Approval> {
  amendAudit(service, { action: ballot.decision });
  const { incident_id, request } = found(await findApproval(service.store, { id }), `approval ${id}`);
  await authorize(service, person, { decide: request.approvers });
  const outcome = await changeIncident(service, incident_id, async (change) => {
    const approval = found(await expireIfOverdue(change, id), `approval ${id}`);
    // Returned and not thrown, so that an expiry found just now is kept.
    const why = whyNot(service, approval, person, ballot);
    return why ? new Refusal('conflict', why) : countVote(change, approval, person, ballot);
  });
  if (outcome instanceof Refusal) throw outcome;
  return outcome;
}

function whyNot({ config }: Service, approval: Approval, person: Person, ballot: VoteRequest): string | null {
  const { decision, request } = approval;
  switch (decision?.status) {
    case 'approved':
      return `it was already approved by ${decision.by.map(personName).join(', ')}`;
    case 'rejected':
      return `it was already rejected by ${personName(decision.by)}`;
    case 'expired':
      return 'it has expired';
    case 'withdrawn':
      return `it was withdrawn: ${WITHDRAWN[decision.why]}`;
    case undefined: {
      // Someone who approved may still reject.
      const again = ballot.decision === 'approve' && waitsForOthers(config, approval, person);
      return again ? `you have already approved it; it needs ${request.min_approvals} different people` : null;
    }
  }
}

async function countVote(change: Change, before: Approval, person: Person, ballot: VoteRequest): Promise<Approval> {
  const comment = ballot.comment ? change.service.masker.text(ballot.comment) : null;
  const vote = { by: person.id, ids: person.ids, decision: ballot.decision, comment, at: change.now };
  const earlier = linkedVotes(change.service.config, before.votes);
  const isRepeat = vote.decision === 'approve' && earlier.some((each) => isSamePerson(each, vote));
  const votes = isRepeat ? earlier : [...earlier, ...linkedVotes(change.service.config, [vote])];
  const approval = { ...before, votes };
  if (ballot.decision === 'approve' && countPeople(votes) < approval.request.min_approvals) {
    await updateApproval(change.tx, approval.id, { votes });
    emit(change, { kind: 'approval_changed', approval, headline: change.incident.headline });
    return approval;
  }
  stopEscalationTimer(change);
  if (vote.decision === 'reject') return settle(change, approval, { status: 'rejected', by: person.id, comment });
  return settle(change, approval, { status: 'approved', by: votes.map(({ by }) => by) });
}
