// A side effect is sent only behind a journaled intent. An intent with no result is an unknown outcome.
import { keyOf } from '../../base/hash.js';
import { isRecord } from '../../base/values.js';
import { showDraft } from '../../pipeline/draft.js';
import type { Step } from '../../pipeline/types.js';
import type { Claim, Confirm, Intent } from '../host.js';
import { type Errand, type Obstacle, refusal } from '../replay/errand.js';
import type { Action } from '../result.js';
import { approvalsGiven, type Scope } from '../scope.js';
import type { Request } from './call.js';
import type { Attempt } from './reply.js';

export const REFUSALS: Record<Exclude<Claim, 'claimed'>, [Action, string]> = {
  incident_closed: ['cancel', 'the incident is no longer open'],
  cancelled: ['cancel', 'the run was cancelled'],
  begun_before: ['escalate', 'an earlier run of this incident already began it, and nobody approved it again'],
  no_longer_firing: ['stop', 'no firing alert has the while_firing labels any more'],
};

const intentKey = (key: string): string => `intent:${key}`;

/** The other end may have acted. */
export function mayHaveArrived(attempt: Attempt): boolean {
  if (attempt.is === 'error') return !attempt.notSent;
  return attempt.is === 'halted' ? attempt.wasSent === true : attempt.is !== 'refused';
}

export class SideEffect {
  readonly deed: string;
  readonly identity: string;
  isConfirmed = false;

  constructor(
    step: Step,
    private readonly scope: Scope,
    private readonly path: string,
  ) {
    this.deed = `"${path}" was not sent`;
    this.identity = keyOf([step.name, ...scope.items.map(identityOf)]);
  }

  wasBegun(key: string): boolean {
    return this.scope.run.timeline.has(intentKey(key));
  }

  /** Null also if the errand was hindered before the answer came. */
  async confirm(
    errand: Errand,
    confirm: Confirm,
    { step, executor, prompt, draft }: Request,
    isHindered: () => true | undefined,
  ): Promise<Obstacle | null> {
    const sending = errand.run.host.masker.value({ prompt: prompt || null, config: showDraft(draft) });
    const question = new AbortController();
    const objection = await errand.race(confirm({ step, executor, ...sending }, question.signal), isHindered);
    question.abort();
    this.isConfirmed = objection === null;
    return objection && objection !== true ? refusal(objection.action, objection.cause, this.deed) : null;
  }

  /** Null if a hold came while the intent was being written: it is given up, to be claimed again afterwards. */
  async send(errand: Errand, key: string, call: () => Promise<Attempt>): Promise<Attempt | null> {
    const { timeline, begun } = errand.run;
    const intent = this.intent();
    begun.set(key, this.identity);
    const claim = await errand.race(timeline.claim(intentKey(key), intent), () =>
      timeline.isClosed ? 'cancelled' : undefined,
    );
    if (claim !== 'claimed') return refusal(...REFUSALS[claim], this.deed);
    // The run may have become bound to end while the intent was being written.
    const attempt = errand.obstacle(this.deed) ?? (errand.run.isHeld ? null : await call());
    if (attempt && mayHaveArrived(attempt)) return attempt;
    // An earlier round of a `repeat`, or an equal item, may have begun the same one.
    if (![...begun].some(([other, identity]) => other !== key && identity === this.identity)) errand.frees = intent;
    return attempt;
  }

  /** Once an attempt: claims the intent again, in case the alert or the run has ended since the call began. */
  async recheck({ run }: Errand, key: string): Promise<Obstacle | null> {
    const claim = await run.timeline.claim(`${intentKey(key)}:again`, this.intent());
    if (claim !== 'claimed') return refusal(...REFUSALS[claim], this.deed);
    return run.cancellation && refusal('cancel', run.cancellation.reason, this.deed);
  }

  private intent(): Intent {
    const consents = approvalsGiven(this.scope);
    return {
      step: this.path,
      identity: this.identity,
      approved: consents.length > 0,
      whileFiring: consents.flatMap(({ whileFiring }) => (whileFiring ? [whileFiring] : [])),
    };
  }
}

/** What stays the same from run to run: an alert's values change, and a model orders an object's keys as it likes. */
function identityOf(item: unknown): unknown {
  if (Array.isArray(item)) return item.map(identityOf);
  if (!isRecord(item)) return item;
  if (typeof item.fingerprint === 'string' && isRecord(item.labels)) return { fingerprint: item.fingerprint };
  const names = Object.keys(item).sort();
  return Object.fromEntries(names.map((name) => [name, identityOf(item[name])]));
}
