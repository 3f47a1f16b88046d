// A side effect is sent only behind a journaled intent. An intent with no result is an unknown outcome.
import type { Labels } from '../../alerts/alert.js';
import { keyOf } from '../../base/hash.js';
import { showDraft } from '../../pipeline/request/draft.js';
import { subjectPaths } from '../../pipeline/reads.js';
import type { Step } from '../../pipeline/types.js';
import type { Variables } from '../../pipeline/template/types.js';
import { errorText } from '../errors.js';
import type { Call, Destination, TargetState } from '../executor.js';
import type { Confirm, Intent, IntentDecision, SideEffectFacts } from '../host.js';
import { type PendingOperation, type Blocker, denial } from '../replay/pending-operation.js';
import { approvalsGiven, type Scope } from '../scope.js';
import { noteCredentials, shown } from '../shown.js';
import { denied } from './denials.js';
import { atDestination, deriveBinding, writtenLabels } from './binding.js';
import { namesUsed } from './names.js';
import type { AttemptRequest } from '../calls/call.js';
import type { RenderedStep } from '../approvals/preview.js';
import { changeUnder, inheritedLabels, showed, statesShown, whyNotCovered } from '../approvals/consent.js';
import { readTargetState } from '../approvals/target-state.js';
import { type Attempt, fromError, permanentError } from '../answers/reply.js';
import { factsOf, loggedOutcome } from './result.js';
import { escalateIfPartlySent, lastSent, type Sent } from './sent.js';
import { identityOf, targetOf, writtenTarget } from './target.js';
import { changeSinceSent, withStateLeft } from './undo.js';

type Recheck = (chosen?: unknown) => Promise<Blocker | null>;

export const intentKey = (key: string): string => `intent:${key}`;

/** The other end may have acted. */
export function mayHaveArrived(attempt: Attempt): boolean {
  if (attempt.is === 'error') return !attempt.notSent;
  return attempt.is === 'halted' ? attempt.wasSent === true : attempt.is !== 'refused';
}

/** A call that is stopped after its first write has acted, so its outcome is unknown. Its tool calls stay on record. */
function asHalfDone(attempt: Attempt): Attempt {
  if (mayHaveArrived(attempt)) return attempt;
  const cause = attempt.is === 'refused' ? attempt.reason : 'its run or branch ended';
  return { ...attempt, ...permanentError(`it had begun to act, but ${cause}`, false) };
}

export class SideEffect implements Sent {
  /** For `PendingOperation.blocker`. An undo has none, so it is still sent while the run is ending. */
  readonly skippedAction: string | undefined;
  readonly name: string;
  readonly path: string;
  readonly identity: string;
  isConfirmed = false;
  /** As its executor last gave it. */
  destination: Destination | null = null;
  left: Attempt['left'];
  output: Sent['output'];
  private readonly notSent: string;
  private readonly target: string | null;

  constructor(
    private readonly step: Step,
    readonly scope: Scope,
    private readonly variables: Variables,
    private readonly rendered: RenderedStep,
  ) {
    this.name = step.name;
    this.path = rendered.step;
    this.notSent = `"${this.path}" was not sent`;
    this.skippedAction = step.safeguards.undoes === null ? this.notSent : undefined;
    const target = (this.target = writtenTarget(step, variables));
    const items = scope.iterations.map(({ item }) => identityOf(item));
    this.identity = keyOf([step.name, ...items, ...(target === null ? [] : [{ target }])]);
  }

  /** The side effect that this one takes back. */
  get undone(): Sent | undefined {
    const { undoes } = this.step.safeguards;
    return undoes === null ? undefined : lastSent(undoes, this.scope);
  }

  /** Keeps what its own undo will need. */
  noteResult(attempt: Attempt | null): void {
    this.left = attempt?.left;
    this.output = attempt?.is === 'output' ? attempt.output : undefined;
  }

  wasBegun(key: string): boolean {
    return this.scope.run.timeline.has(intentKey(key));
  }

  readTarget(): Promise<TargetState | undefined> {
    const { step, path, variables, scope } = this;
    return readTargetState({ step, path, variables, iterations: scope.iterations }, scope.run, true);
  }

  /** Asks the host's `confirm`. Null if it agreed, or if the operation was blocked or suspended before the answer. */
  async confirm(
    operation: PendingOperation,
    confirm: Confirm,
    { step, executor, prompt, draft }: AttemptRequest,
    isBlocked: () => true | undefined,
  ): Promise<Blocker | null> {
    const { host, seen } = operation.run;
    const sending = shown(host.masker.value({ prompt: prompt || null, config: showDraft(draft) }), seen);
    const question = new AbortController();
    const objection = await operation.race(
      confirm({ step, executor, host: this.destination?.text ?? null, ...sending }, question.signal),
      isBlocked,
    );
    question.abort();
    this.isConfirmed = objection === null;
    return objection && objection !== true ? denial(objection.action, objection.cause, this.notSent) : null;
  }

  /** Null if the run was suspended while the intent was being written: it is freed, and claimed again later. */
  async send(
    operation: PendingOperation,
    key: string,
    config: Call['config'],
    call: (recheck: Recheck) => Promise<Attempt>,
  ): Promise<Attempt | null> {
    const { timeline, begun, sent, host } = operation.run;
    const sending = { ...this.rendered, config };
    const approvals = approvalsGiven(this.scope);
    const uncovered = whyNotCovered(approvals, this.rendered, config, this.destination, operation.run);
    if (uncovered) return denied(uncovered, this.notSent, this.step);
    const change = changeUnder(approvals, this.path);
    if (change) return denied('not_as_approved', this.notSent, this.step, change);
    try {
      const since = await changeSinceSent(this.undone, statesShown(approvals, this.path));
      if (since) return denied('changed_since', this.notSent, this.step, since);
    } catch (error) {
      return fromError(error, host.masker, true);
    }
    let intent: Intent;
    try {
      intent = this.intent(sending);
    } catch (error) {
      return { ...permanentError(errorText(error, host.masker), true), isFatal: true };
    }

    begun.set(key, this.identity);
    const claim = await operation.race(timeline.claim(intentKey(key), intent), () =>
      timeline.isClosed ? 'cancelled' : undefined,
    );
    if (claim !== 'claimed') return this.deniedBy(claim, this.notSent);
    // The run may have begun ending, or been cancelled, while the intent was being written.
    let attempt: Attempt | null = operation.blocker(this.skippedAction) ?? null;
    if (!attempt && !operation.run.isSuspended) {
      sent.add(this);
      let writes = 0;
      attempt = await call((chosen) => {
        const names = (): string[] => this.names({ ...sending, config: { ...config, chosen } });
        return this.recheck(operation, key, { ...intent, names }, ++writes);
      });
      if (writes > 1) attempt = asHalfDone(attempt);
    }
    if (attempt && mayHaveArrived(attempt)) return attempt.is === 'output' ? withStateLeft(attempt, this) : attempt;
    sent.delete(this);
    // The intent stays claimed if an earlier round of a `repeat`, or an equal item, began the same side effect.
    const isShared = [...begun].some(([other, identity]) => other !== key && identity === this.identity);
    if (!isShared) operation.unsentIntent = intent;
    return attempt;
  }

  /** Notes the result, and turns a denial into an escalation if the run has already sent part of the work. */
  finish(operation: PendingOperation, key: string, attempt: Attempt | null): Attempt | null {
    const { seen } = operation.run;
    // The result is logged before the walk gets the attempt.
    if (attempt) noteCredentials(seen, attempt, this.step.executor, true);
    if (attempt || this.wasBegun(key)) operation.result = { ...this.facts(), ...shown(loggedOutcome(attempt), seen) };
    if (attempt?.is !== 'refused') return attempt;
    return { ...attempt, ...escalateIfPartlySent(attempt, this.step, this.scope) };
  }

  /** Claims the intent again before each write of a call under way, which are counted from 1. */
  private async recheck(
    operation: PendingOperation,
    key: string,
    intent: Intent,
    write: number,
  ): Promise<Blocker | null> {
    const { run } = operation;
    // The first write may itself have resolved the alert, and that must not leave the work half done.
    const isUndo = intent.isUndo || write > 1;
    // The first claim has already counted against the limits.
    const claim = await run.timeline.claim(`${intentKey(key)}:again:${write}`, { ...intent, isUndo, limits: null });
    if (claim !== 'claimed') return this.deniedBy(claim, write > 1 ? 'its next write was not sent' : this.notSent);
    return (run.cancellation && operation.blocker(isUndo ? undefined : this.skippedAction)) ?? null;
  }

  private deniedBy(claim: Exclude<IntentDecision, 'claimed'>, skippedAction: string): Blocker {
    const { kind, detail } = typeof claim === 'string' ? { kind: claim, detail: undefined } : claim;
    return denied(kind, skippedAction, this.step, detail);
  }

  private intent(sending: RenderedStep): Intent {
    const { step, scope } = this;
    const { undoes, while_firing, target, cooldown_seconds, max_per_hour } = step.safeguards;
    return {
      step: this.path,
      name: step.name,
      identity: this.identity,
      target: targetOf(this.target, sending, this.destination, scope.run.input),
      approved: approvalsGiven(scope).length > 0,
      isUndo: undoes !== null,
      whileFiring:
        undoes === null && while_firing !== false ? atDestination(this.binding(), this.destination, scope) : [],
      names: () => this.names(sending),
      limits: { cooldown_seconds, max_per_hour, isTargetTheRequest: target === null },
      facts: this.facts(),
    };
  }

  private names(sending: RenderedStep): string[] {
    return namesUsed(this.step, this.scope, this.variables, sending, this.target);
  }

  private facts(): SideEffectFacts {
    return factsOf(this.step, this.scope, this.rendered, this.destination);
  }

  private binding(): Labels[] {
    const { step, scope, variables, path } = this;
    const { while_firing: written } = step.safeguards;
    const consents = approvalsGiven(scope);
    const inherited = inheritedLabels(consents, path);
    if (written) return [writtenLabels(written, variables, scope.run), ...inherited];
    const fromDepth = consents.findLast((consent) => showed(consent, path))?.writtenAtDepth ?? undefined;
    return [...deriveBinding(scope, subjectPaths(step, scope.run.pipeline), variables, fromDepth), ...inherited];
  }
}
