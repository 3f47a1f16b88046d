import { severityRank } from '../alerts/severity.js';
import { SeenCredentials } from '../base/seen-credentials.js';
import type { Pipeline } from '../pipeline/types.js';
import { Branch } from './branch.js';
import { Budget } from './budget.js';
import type { Sent } from './side-effects/sent.js';
import type { SlotRequest } from './calls/slot.js';
import type { Cancellation, Decision, Host, RunInput } from './host.js';
import { PendingOperation } from './replay/pending-operation.js';
import { type TimelineOwner, Timeline } from './replay/timeline.js';
import { Timers } from './replay/timers.js';
import type { RelatedIncident } from './related.js';
import type { Output } from './result.js';
import type { Ending } from './verdict.js';

const CANCELLED = 'cancelled';
const RESOLVED = 'resolved';

/**
 * What all branches of one pass share. Work can be stopped in four ways:
 * - suspended (`isSuspended`): a pause. Nothing starts until it is lifted, and calls in flight finish.
 * - ending (`Branch.isEnding`, or a soft `cancellation`): no new side effect or approval, but reads and undos go on.
 * - cancelled (`Branch.isCancelled`): nothing new starts and reads are aborted. A side effect in flight finishes.
 * - closed (`Timeline.isClosed`): this pass is over and writes nothing more. A later pass may resume the run.
 */
export class RunState {
  readonly timeline: Timeline;
  readonly timers: Timers;
  readonly budget: Budget;
  readonly root = new Branch();
  readonly rank: number;
  /** Noted as attempts are delivered, so a replay knows them too. */
  readonly seen = new SeenCredentials();
  /** By attempt key, the identity of each side effect that may have arrived or whose intent is being claimed. */
  readonly begun = new Map<string, string>();
  /** The side effects that may have arrived. */
  readonly sent = new Set<Sent>();
  /** The operations that wait for an approval's decision, by the approval's key. */
  readonly awaitedDecisions = new Map<string, PendingOperation>();
  readonly decisions = new Map<string, Decision>();
  /** A soft cancellation becomes a full one unless a side effect had begun. */
  cancellation: Cancellation | null = null;
  isSuspended = false;
  /** How many operations are busy, that is, not waiting for a person, a delay or the end of a suspension. */
  busyOperations = 0;
  /** The slots that operations wait for. Such an operation counts as busy. */
  readonly awaitedSlots = new Set<SlotRequest>();
  /** Set by `Pass.parkIfWaiting`, and cleared when a call gets its slot. */
  parksWhenWaiting = false;
  /** As last read. Undefined until it differs from the input's. */
  related: RelatedIncident[] | undefined;
  /** The walk has reached an approval. */
  hasAsked = false;
  /** Why no further side effect is sent without an approval: see `side-effects/doubt.ts`. */
  doubt: string | null = null;
  /** The answers that passed no check, but that a join or `on_low_confidence: proceed` may let later steps read. */
  readonly uncheckedOutputs = new Set<Output>();
  /** How the run ends if it would otherwise call nobody, since that would rest on a guess. */
  unheard: Ending | null = null;
  private interruptions = 0;

  constructor(
    readonly pipeline: Pipeline,
    readonly input: RunInput,
    readonly host: Host,
    private readonly owner: TimelineOwner,
  ) {
    this.timers = new Timers(host.clock);
    this.timeline = new Timeline(host.journal, host.clock, input.started_at, owner);
    this.budget = new Budget(pipeline);
    this.rank = severityRank(input.alerts[input.lead]?.labels.severity);
    this.timeline.on<Cancellation>(RESOLVED, ({ value }) => {
      this.cancellation ??= value;
      this.root.wake();
    });
    this.timeline.on<Cancellation>(CANCELLED, ({ value }) => {
      this.cancellation = value;
      this.root.cancel();
    });
    this.noteInterruptions();
  }

  /** The value that the journal has under this key. If it has none, runs `work` and journals the result first. */
  journaled<T>(branch: Branch, key: string, work: (operation: PendingOperation) => Promise<T>): Promise<T> {
    return new Promise((resolve) => {
      this.timeline.on<T>(key, ({ value, at, used }) => {
        if (!this.timeline.isLive) used?.forEach((ms, index) => branch.stopwatches[index]?.restore(ms, at));
        resolve(value);
      });
      if (this.timeline.has(key)) return;
      const { interruptions } = this;
      this.timeline.whenLive(
        () => void this.perform(new PendingOperation(this, branch, this.interruptions > interruptions), key, work),
      );
    });
  }

  cancel({ reason, soft }: Cancellation): void {
    const { timeline } = this;
    const cancel = (): void => {
      if (timeline.has(CANCELLED) || (soft && timeline.has(RESOLVED))) return;
      this.cancellation = { reason: this.host.masker.text(reason), soft: soft && this.begun.size > 0 };
      timeline.write(this.cancellation.soft ? RESOLVED : CANCELLED, this.cancellation);
    };
    // Only the replay can tell whether a side effect has begun.
    if (timeline.isLive) cancel();
    else timeline.whenLive(cancel, 'first');
  }

  /** Ends the pass: nothing more is written, and every call, slot and timer is released. */
  close(): void {
    this.timeline.isClosed = true;
    this.timers.cancelAll();
    this.root.wake();
  }

  private async perform(
    operation: PendingOperation,
    key: string,
    work: (operation: PendingOperation) => Promise<unknown>,
  ): Promise<void> {
    const { branch } = operation;
    this.busyOperations++;
    branch.watch(operation);
    try {
      const value = await work(operation);
      const used = branch.stopwatches.length > 0 ? branch.stopwatches.map((each) => each.read()) : undefined;
      this.timeline.write(key, value, used, operation);
    } catch (error) {
      this.owner.onError(error);
    }
    operation.slot?.release();
    branch.unwatch(operation);
    this.busyOperations--;
  }

  /** Journals each interruption, so that it is still known after a suspended pass that resent nothing. */
  private noteInterruptions(): void {
    const { timeline } = this;
    const count = (): number => this.interruptions++;
    let next = 1;
    for (; timeline.has(`interrupted:${next}`); next++) timeline.on(`interrupted:${next}`, count);
    if (!this.host.interrupted) return;
    timeline.isLive = false;
    timeline.on(`interrupted:${next}`, count);
    timeline.write(`interrupted:${next}`, null);
  }
}
