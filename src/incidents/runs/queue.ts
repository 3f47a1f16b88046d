export interface Ticket {
  id: string;
  incident_id: string;
  /** Lower goes first. */
  priority: number;
}

/** Never rejects. `signal` aborts if the work has been handed to another replica. */
export type Advance = (ticket: Ticket, signal: AbortSignal | null) => Promise<void>;

/** Goes on until its signal aborts: on `stop`, or when another replica takes over. */
export type LeaderTask = (signal: AbortSignal) => Promise<void>;

/** Rows are the truth; the queue only wakes. A lost wake-up is made good by the sweep. */
export interface Queue {
  /** The longest that the runs of a dead process take to be handed out again. */
  readonly takeoverMs: number;
  /** Has the run advanced soon, or at `at`. A wake-up that comes while it is being advanced is not dropped. */
  wake(ticket: Ticket, at?: number): void;
  /** Those of these runs that are neither in line nor in a worker's hands, on any replica. */
  missing(ids: string[]): Promise<ReadonlySet<string>>;
  /** Rejects if the queue's own tables cannot be read. */
  check(): Promise<void>;
  /** Starts handing out runs: each to one worker at a time, at most `runs.max_concurrency` in this process. */
  start(advance: Advance): Promise<void>;
  /** Runs `duty` on one replica at a time. */
  lead(name: string, duty: LeaderTask): void;
  /** Hands out no more runs, and resolves when those in hand have returned. Duties go on. */
  drain(): Promise<void>;
  /** Ends the duties and lets go of connections. */
  stop(): Promise<void>;
}
