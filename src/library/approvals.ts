import { toList } from '../base/values.js';
import type { Masker } from '../base/masker.js';
import { errorText } from '../engine/errors.js';
import type { ApprovalRequest, Decision } from '../engine/host.js';
import type { Ask } from '../engine/in-memory.js';

/**
 * Decides a `human` step: `true`, or `{ by }` with those who approved, lets it pass, and anything else rejects it.
 * The signal aborts when the request times out or is withdrawn.
 */
export type Approve = (request: ApprovalRequest, signal: AbortSignal) => ApproveResult | Promise<ApproveResult>;

type ApproveResult = boolean | { by: string | string[] };

const CALLER = 'the caller';

/** Puts each request to the caller's function. */
export function askCaller(approve: Approve | undefined, masker: Masker): Ask {
  return async (request, signal) => {
    if (!approve) return unanswered('nobody can approve it, as runPipeline has no approve option');
    try {
      return decisionOf(await approve(structuredClone(request), signal), request);
    } catch (error) {
      return unanswered(`approve threw: ${errorText(error, masker)}`);
    }
  };
}

function unanswered(reason: string): Decision {
  return { status: 'expired', reason };
}

function decisionOf(answer: unknown, { min_approvals }: ApprovalRequest): Decision {
  if (answer === true) return { status: 'approved', by: [CALLER] };
  const { by = [], ...others } = Object(answer) as { by?: unknown };
  const people = [...new Set(toList(by))].filter((name): name is string => typeof name === 'string' && name !== '');
  if (people.length === 0) return { status: 'rejected', by: CALLER, comment: null };
  // It may say `approved: false`.
  const [unknown] = Object.keys(others);
  if (unknown !== undefined) return unanswered(`approve gave "${unknown}" beside "by", which is not understood`);
  if (people.length < min_approvals) return unanswered(`only ${people.length} of ${min_approvals} people approved`);
  return { status: 'approved', by: people };
}
