// Makes a replay take the same path as the first pass, even through parallel branches.
//
// The walk (the code in entries/) learns of the outside world only from journal entries. They are delivered one at a
// time, in the order of writing, and each only when the walk has done all that it can with the one before. Live,
// results arrive far apart; in a replay all are there at once. Delivered together, they would let branches interleave
// by how many `await`s each has, and a branch could reach a side effect that another's ending had prevented.
//
// Nothing reports that async code has gone as far as it can, so this rests on Node's ordering: the walk advances only
// in microtasks, and Node empties that queue before it runs a `nextTick` callback requested from it. So the walk must
// never await I/O or a timer itself: such work goes through `RunState.journaled`.
import { nextTick } from 'node:process';
import type { Clock } from '../../base/clock.js';
import type { IntentDecision, Intent, Journal, SideEffectResult } from '../host.js';

/** What the journal stores under a key. */
interface JournalEntry<T = unknown> {
  /** Its place in the order of writing. */
  n: number;
  at: number;
  value: T;
  /** Milliseconds used so far by each branch around it that has a timeout. */
  used?: number[];
}

interface Queued {
  key: string;
  entry: JournalEntry;
  isDurable: boolean;
}

interface SideEffectEnd {
  unsentIntent?: Intent | undefined;
  result?: SideEffectResult | undefined;
}

export interface TimelineOwner {
  /** Every entry has been delivered, and all work that waited for the replay has started. */
  onIdle(): void;
  onError(error: unknown): void;
}

const SETTLED = Promise.resolve();

export class Timeline {
  /** The journal has been replayed. */
  isLive: boolean;
  isClosed = false;
  /** All of this pass and the earlier ones, in the order of writing. */
  readonly entries: Pick<Queued, 'key' | 'entry'>[];
  private readonly keys: Set<string>;
  private readonly listeners = new Map<string, (entry: JournalEntry) => void>();
  private readonly withoutListener = new Map<string, Queued>();
  private readonly queue: Queued[];
  private delivered = 0;
  private written: number;
  private waitingToStart: (() => void)[] = [];
  private isScheduled = false;

  constructor(
    private readonly journal: Journal,
    private readonly clock: Clock,
    /** The time as the walk sees it: that of the last entry delivered, so it is the same in a replay. */
    public now: number,
    private readonly owner: TimelineOwner,
  ) {
    this.keys = new Set(journal.past.keys());
    this.queue = [...journal.past].map(([key, entry]) => ({ key, entry: entry as JournalEntry, isDurable: true }));
    this.queue.sort((a, b) => a.entry.n - b.entry.n);
    this.entries = [...this.queue];
    this.written = this.queue.at(-1)?.entry.n ?? 0;
    this.isLive = this.queue.length === 0;
  }

  has(key: string): boolean {
    return this.keys.has(key);
  }

  hasOnly(test: (key: string) => boolean): boolean {
    return [...this.keys].every(test);
  }

  /** Calls back when the entry with this key is delivered. */
  on<T>(key: string, listener: (entry: JournalEntry<T>) => void): void {
    this.listeners.set(key, listener as (entry: JournalEntry) => void);
    // Its turn may have passed already, if the version of tocsin that wrote the journal walked in another order.
    const early = this.withoutListener.get(key);
    if (early) this.queue.push(early);
  }

  /** With `unsentIntent`, the same write frees that intent for later runs. */
  write(key: string, value: unknown, used?: number[], { unsentIntent, result }: SideEffectEnd = {}): void {
    this.append(key, value, used, (entry) =>
      unsentIntent ? this.journal.release(key, entry, unsentIntent, result) : this.journal.write(key, entry, result),
    );
  }

  /** Resolves after all earlier entries are delivered, so the caller knows by then if one of them ends the run. */
  claim(key: string, intent: Intent): Promise<IntentDecision> {
    return new Promise((resolve) => {
      let claim: IntentDecision;
      this.on(key, () => resolve(claim));
      this.append(key, null, undefined, async (entry) => {
        claim = await this.journal.claim(key, entry, intent);
      });
    });
  }

  /** Starts work once the journal is replayed and no stored entry awaits delivery. `first` is ahead of other work. */
  whenLive(start: () => void, place: 'first' | 'last' = 'last'): void {
    if (place === 'first') this.waitingToStart.unshift(start);
    else this.waitingToStart.push(start);
    this.schedule();
  }

  schedule(): void {
    if (this.isScheduled) return;
    this.isScheduled = true;
    // A tick requested from a microtask runs only when no microtask is left, so the walk has gone as far as it can.
    void SETTLED.then(this.requestTick);
  }

  private readonly requestTick = (): void => nextTick(this.onTick);

  private readonly onTick = (): void => {
    this.isScheduled = false;
    try {
      if (!this.isClosed) this.advance();
    } catch (error) {
      // Thrown from a tick, it would end the process and every other run.
      this.owner.onError(error);
    }
  };

  private advance(): void {
    const next = this.queue[this.delivered];
    if (next?.isDurable) {
      this.deliver(next);
      return;
    }
    if (!next) this.isLive = true;
    if (this.isLive && this.waitingToStart.length > 0) this.startWaiting();
    else if (!next) this.owner.onIdle();
  }

  private deliver(queued: Queued): void {
    if (++this.delivered === this.queue.length) this.delivered = this.queue.length = 0;
    const { key, entry } = queued;
    this.now = Math.max(this.now, entry.at);
    const listener = this.listeners.get(key);
    this.listeners.delete(key);
    if (listener) listener(entry);
    else this.withoutListener.set(key, queued);
    this.schedule();
  }

  private startWaiting(): void {
    const { waitingToStart } = this;
    this.waitingToStart = [];
    for (const start of waitingToStart) if (!this.isClosed) start();
    this.schedule();
  }

  private append(
    key: string,
    value: unknown,
    used: number[] | undefined,
    store: (entry: JournalEntry) => Promise<void>,
  ): void {
    if (this.isClosed) return;
    const entry: JournalEntry = { n: ++this.written, at: this.clock.now(), value };
    if (used) entry.used = used;
    const queued = { key, entry, isDurable: false };
    this.keys.add(key);
    this.entries.push(queued);
    this.queue.push(queued);
    store(entry).then(
      () => {
        queued.isDurable = true;
        this.schedule();
      },
      (error: unknown) => this.owner.onError(error),
    );
  }
}
