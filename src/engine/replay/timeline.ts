// A walk learns of the world only through the timeline: one journal entry at a time, in the order of writing, and
// each only when the walk has done all it can with the last. So a replay takes every turn that the first walk took.
import { nextTick } from 'node:process';
import type { Clock } from '../../base/clock.js';
import type { IntentDecision, Intent, Journal } from '../host.js';

/** What the journal holds under a key. */
export interface JournalEntry<T = unknown> {
  /** Its place in the order of writing. */
  n: number;
  at: number;
  value: T;
  /** Milliseconds used so far by each branch around it that has a timeout. */
  used?: number[];
}

interface Queued {
  key: string;
  fact: JournalEntry;
  isDurable: boolean;
}

export interface TimelineOwner {
  /** Everything that was written has been heard, and everything that was due has started. */
  onIdle(): void;
  onError(error: unknown): void;
}

const NOW = Promise.resolve();

export class Timeline {
  /** The journal has been replayed. */
  isLive: boolean;
  isClosed = false;
  private readonly keys: Set<string>;
  private readonly listeners = new Map<string, (fact: JournalEntry) => void>();
  private readonly unheard = new Map<string, Queued>();
  private readonly queue: Queued[];
  private heard = 0;
  private written: number;
  private due: (() => void)[] = [];
  private isScheduled = false;

  constructor(
    private readonly journal: Journal,
    private readonly clock: Clock,
    /** The walk's own time: that of the last fact it heard. */
    public now: number,
    private readonly owner: TimelineOwner,
  ) {
    this.keys = new Set(journal.past.keys());
    this.queue = [...journal.past].map(([key, fact]) => ({ key, fact: fact as JournalEntry, isDurable: true }));
    this.queue.sort((a, b) => a.fact.n - b.fact.n);
    this.written = this.queue.at(-1)?.fact.n ?? 0;
    this.isLive = this.queue.length === 0;
  }

  has(key: string): boolean {
    return this.keys.has(key);
  }

  holdsOnly(test: (key: string) => boolean): boolean {
    return [...this.keys].every(test);
  }

  /** Calls back when that fact's turn comes. */
  on<T>(key: string, listener: (fact: JournalEntry<T>) => void): void {
    this.listeners.set(key, listener as (fact: JournalEntry) => void);
    // Another version of tocsin may have walked in another order.
    const early = this.unheard.get(key);
    if (early) this.queue.push(early);
  }

  /** With `frees`, the write also says that this intent was never sent. */
  write(key: string, value: unknown, used?: number[], frees?: Intent): void {
    this.append(key, value, used, (fact) =>
      frees ? this.journal.release(key, fact, frees) : this.journal.write(key, fact),
    );
  }

  /** Resolves once the walk has heard all that was written before, so an ending on its way is known by then. */
  claim(key: string, intent: Intent): Promise<IntentDecision> {
    return new Promise((resolve) => {
      let claim: IntentDecision;
      this.on(key, () => resolve(claim));
      this.append(key, null, undefined, async (fact) => {
        claim = await this.journal.claim(key, fact, intent);
      });
    });
  }

  /** Starts work once the journal is replayed and the walk has heard all it can. */
  whenLive(start: () => void): void {
    this.due.push(start);
    this.schedule();
  }

  /** The same, but ahead of all work that has not started. */
  whenLiveFirst(start: () => void): void {
    this.due.unshift(start);
    this.schedule();
  }

  schedule(): void {
    if (this.isScheduled) return;
    this.isScheduled = true;
    // A tick that a microtask asks for runs when no microtask is left, which is when the walk can go no further.
    void NOW.then(this.askForTurn);
  }

  private readonly askForTurn = (): void => nextTick(this.takeTurn);

  private readonly takeTurn = (): void => {
    this.isScheduled = false;
    try {
      if (!this.isClosed) this.turn();
    } catch (error) {
      // Thrown from a tick, it would end the process and every other run.
      this.owner.onError(error);
    }
  };

  private turn(): void {
    const next = this.queue[this.heard];
    if (next?.isDurable) {
      this.tell(next);
      return;
    }
    if (!next) this.isLive = true;
    if (this.isLive && this.due.length > 0) this.startDue();
    else if (!next) this.owner.onIdle();
  }

  private tell(queued: Queued): void {
    if (++this.heard === this.queue.length) this.heard = this.queue.length = 0;
    const { key, fact } = queued;
    this.now = Math.max(this.now, fact.at);
    const listener = this.listeners.get(key);
    this.listeners.delete(key);
    if (listener) listener(fact);
    else this.unheard.set(key, queued);
    this.schedule();
  }

  private startDue(): void {
    const { due } = this;
    this.due = [];
    for (const start of due) if (!this.isClosed) start();
    this.schedule();
  }

  private append(
    key: string,
    value: unknown,
    used: number[] | undefined,
    store: (fact: JournalEntry) => Promise<void>,
  ): void {
    if (this.isClosed) return;
    const fact: JournalEntry = { n: ++this.written, at: this.clock.now(), value };
    if (used) fact.used = used;
    const queued = { key, fact, isDurable: false };
    this.keys.add(key);
    this.queue.push(queued);
    store(fact).then(
      () => {
        queued.isDurable = true;
        this.schedule();
      },
      (error: unknown) => this.owner.onError(error),
    );
  }
}
