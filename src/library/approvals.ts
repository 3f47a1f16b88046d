import type { Clock } from '../base/clock.js';
import { toList } from '../base/values.js';
import type { Masker } from '../base/masker.js';
import { errorText } from '../engine/errors.js';
import type { ApprovalRequest, Approvals, Decision } from '../engine/host.js';

/**
 * Decides a `human` step: `true`, or `{ by }` with those who approved, lets it pass, and anything else rejects it.
 * The signal aborts when the request times out or is withdrawn.
 */
export type Approve = (request: ApprovalRequest, signal: AbortSignal) => Answer | Promise<Answer>;

type Answer = boolean | { by: string | string[] };

const CALLER = 'the caller';

/** Puts each request to the caller's function, and hands what comes of it to `decide`. */
export class CallerApprovals implements Approvals {
  private readonly open = new Map<string, () => void>();

  constructor(
    private readonly approve: Approve | undefined,
    private readonly clock: Clock,
    private readonly masker: Masker,
    private readonly decide: (key: string, decision: Decision) => void,
  ) {}

  ask(request: ApprovalRequest): Promise<Decision | null> {
    const { approve } = this;
    if (!approve) return Promise.resolve(unanswered('nobody can approve it, as runPipeline has no approve option'));
    const controller = new AbortController();
    const settle = (decision: Decision): void => {
      this.open.delete(request.key);
      cancelTimer();
      this.decide(request.key, decision);
    };
    const cancelTimer = this.clock.after(request.timeout_seconds * 1000, () => {
      settle({ status: 'expired' });
      controller.abort();
    });
    this.open.set(request.key, () => {
      cancelTimer();
      controller.abort();
    });
    Promise.resolve()
      .then(async () => decisionOf(await approve(structuredClone(request), controller.signal), request))
      .then(settle, (error: unknown) => settle(unanswered(`approve threw: ${errorText(error, this.masker)}`)));
    return Promise.resolve(null);
  }

  withdraw(key: string): Promise<void> {
    this.open.get(key)?.();
    this.open.delete(key);
    return Promise.resolve();
  }
}

function unanswered(reason: string): Decision {
  return { status: 'expired', reason };
}

function decisionOf(answer: unknown, { min_approvals }: ApprovalRequest): Decision {
  if (answer === true) return { status: 'approved', by: [CALLER] };
  const { by = [] } = Object(answer) as { by?: unknown };
  const people = [...new Set(toList(by))].filter((name): name is string => typeof name === 'string' && name !== '');
  if (people.length === 0) return { status: 'rejected', by: CALLER, comment: null };
  if (people.length < min_approvals) return unanswered(`only ${people.length} of ${min_approvals} people approved`);
  return { status: 'approved', by: people };
}
