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

/** It only wakes runs: their state is in the database, from which the sweep repeats a lost wake-up. */
export interface Queue {
  /** The longest that the runs of a dead process take to be handed out again. */
  readonly takeoverMs: number;
  /** Has the run advanced soon, or at `at`. A wake-up that comes while it is being advanced is not dropped. */
  wake(ticket: Ticket, at?: number): void;
  /** Those of these runs that are neither queued nor being advanced, on any replica. */
  missing(ids: string[]): Promise<ReadonlySet<string>>;
  /** Rejects if the queue's own tables cannot be read. */
  check(): Promise<void>;
  /** Starts handing out runs: each to one worker at a time, at most `runs.max_concurrency` in this process. */
  start(advance: Advance): Promise<void>;
  /** Runs `task` on one replica at a time. */
  lead(name: string, task: LeaderTask): void;
  /** Hands out no more runs, and resolves when the active ones have returned. Leader tasks go on. */
  drain(): Promise<void>;
  /** Ends the leader tasks and closes the connections. */
  stop(): Promise<void>;
}
