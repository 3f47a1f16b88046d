import type { ApprovalRequest, Decision } from '../engine/host.js';
import type { Offer } from './tables.js';

export const APPROVAL_STATUSES = ['pending', 'approved', 'rejected', 'expired', 'withdrawn'] as const;

export interface Vote {
  by: string;
  /** Every id that this person goes by. */
  ids: string[];
  decision: 'approve' | 'reject';
  comment: string | null;
  at: number;
}

export interface Approval {
  id: string;
  run_id: string;
  incident_id: string;
  pipeline: string;
  /** A hash of `request.key`. */
  key: string;
  status: (typeof APPROVAL_STATUSES)[number];
  /** Its `approvers` are final: null means operators only. `offer` is the verdict that led to it. */
  request: ApprovalRequest & { offer?: Offer | undefined };
  votes: Vote[];
  decision: Decision | null;
  created_at: number;
  expires_at: number;
  settled_at: number | null;
}
