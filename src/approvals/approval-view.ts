import { isoTime } from '../base/text.js';
import type { Approval, Vote } from '../store/tables.js';

export interface ApprovalView
  extends
    Pick<Approval, 'id' | 'run_id' | 'incident_id' | 'pipeline' | 'status' | 'decision'>,
    Omit<Approval['request'], 'key' | 'timeout_seconds'> {
  votes: (Omit<Vote, 'ids' | 'at'> & { at: string })[];
  created_at: string;
  expires_at: string;
  settled_at: string | null;
}

export function approvalView(approval: Approval): ApprovalView {
  const { id, run_id, incident_id, pipeline, status, decision } = approval;
  const { key, timeout_seconds, ...request } = approval.request;
  return {
    id,
    run_id,
    incident_id,
    pipeline,
    status,
    ...request,
    decision,
    votes: approval.votes.map(({ by, decision, comment, at }) => ({ by, decision, comment, at: isoTime(at) })),
    created_at: isoTime(approval.created_at),
    expires_at: isoTime(approval.expires_at),
    settled_at: isoTime(approval.settled_at),
  };
}
