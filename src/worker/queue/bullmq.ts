import { type BulkJobOptions, type Job, Queue as Jobs, Worker } from 'bullmq';
import type { PgPool, PostgresQueueBackend } from 'bullmq';
import type { Clock } from '../../base/clock.js';
import { newId } from '../../base/ids.js';
import type { Log } from '../../base/log.js';
import type { Trust } from '../../base/network/trust.js';
import { Backend } from './bullmq-backend.js';
import { DeletingEndedJobs } from './bullmq-job-end.js';
import { contendFor } from './bullmq-leader.js';
import { LockWatch, NO_EXPIRY_MS, OWN_LOCKING, RENEW_MS } from './bullmq-locks.js';
import type { Advance, LeaderTask, Queue, Ticket } from '../../incidents/runs/queue.js';
import { WakeTimers } from './wake-timers.js';

/** A `timer` job only wakes. None is added any more, but a database may hold some. */
type Kind = 'advance' | 'timer';

interface NewJob {
  name: Kind;
  data: Ticket;
  opts: BulkJobOptions;
}

const NAME = 'runs';
const LOCK_MS = 8000;
const RETRY_MS = 500;
/** Each takes an advisory lock, and the server has room for a few thousand. */
const MOST_JOBS_AT_ONCE = 100;

/**
 * The queue of several replicas. A run has at most one `advance` job, so a needless wake-up waits behind the live job
 * and cannot take the run from it.
 */
class BullQueue implements Queue {
  readonly takeoverMs = LOCK_MS + RENEW_MS;
  private readonly jobs;
  private worker: Worker<Ticket, void, Kind, PostgresQueueBackend, number, PgPool> | null = null;
  /** By priority, so that a new critical alert does not wait while a backlog is woken. */
  private readonly unsent: (NewJob[] | undefined)[] = [];
  private sending: Promise<void> | null = null;
  private readonly stopping = new AbortController();
  private readonly tasks: Promise<void>[] = [];
  private readonly draining = new AbortController();
  private watching: Promise<void> | null = null;
  /** By job id. */
  private readonly activeJobs = new Map<string, { token: string; lost: AbortController }>();
  private readonly timers: WakeTimers;

  constructor(
    private readonly backend: Backend,
    private readonly concurrency: number,
    clock: Clock,
  ) {
    const { connection, factory } = backend;
    const defaultJobOptions = { removeOnComplete: true, removeOnFail: true };
    this.jobs = new Jobs(NAME, { connection, defaultJobOptions, skipMetasUpdate: true }, factory);
    this.timers = new WakeTimers(clock, (ticket) => this.wake(ticket));
  }

  async start(advance: Advance): Promise<void> {
    const { backend, concurrency } = this;
    const timing = { runRetryDelay: RETRY_MS, drainDelay: 1 };
    const worker = new Worker<Ticket, void, Kind, PostgresQueueBackend, number, PgPool>(
      NAME,
      async ({ id = '', name, data }, token = '') => {
        if (name === 'timer') return this.wake(data);
        const held = { token, lost: new AbortController() };
        this.activeJobs.set(id, held);
        await advance(data, held.lost.signal);
        if (this.activeJobs.get(id) === held) this.activeJobs.delete(id);
      },
      { connection: backend.connection, concurrency, ...timing, ...OWN_LOCKING },
      (name, options) => new DeletingEndedJobs(backend, name, options),
    );
    this.worker = worker;
    worker.on('error', backend.report);
    await worker.waitUntilReady();
    const locks = new LockWatch(backend, worker, LOCK_MS);
    // BullMQ puts a dead worker's job at the back of its line, but its run has begun.
    const takeOver = async (): Promise<void> => {
      for (const id of await locks.reclaim()) await this.moveUp(id, 0);
    };
    this.watching = backend.repeat(RENEW_MS / 2, this.draining.signal, takeOver);
    this.tasks.push(backend.repeat(RENEW_MS, this.stopping.signal, () => this.renew()));
  }

  wake(ticket: Ticket, at?: number): void {
    const { id, priority } = ticket;
    if (this.timers.postpone(ticket, at)) return;
    // The id tells a later wake-up how urgent the job was that it met.
    const opts = { jobId: `p${priority}-${newId()}`, priority, deduplication: { id, keepLastIfActive: true } };
    (this.unsent[priority] ??= []).push({ name: 'advance', data: ticket, opts });
    this.sending ??= this.send();
  }

  // BullMQ can only be asked about one id at a time, so this reads its table.
  async missing(ids: string[]): Promise<ReadonlySet<string>> {
    const { rows } = await this.backend.query<{ id: string }>(
      `select id from unnest($2::text[]) as id
        where not exists (select from dedup where queue = $1 and dedup_id = id offset 0)`,
      [NAME, ids],
    );
    return new Set(rows.map(({ id }) => id));
  }

  async check(): Promise<void> {
    await this.backend.check();
  }

  lead(name: string, task: LeaderTask): void {
    this.tasks.push(contendFor(this.backend, name, task, this.stopping.signal));
  }

  async drain(): Promise<void> {
    this.draining.abort();
    this.timers.close();
    // A closed worker never answers a query.
    await this.watching;
    await this.worker?.close();
    await this.sending;
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.all([this.drain(), ...this.tasks]);
    await this.backend.close();
  }

  private async renew(): Promise<void> {
    const held = new Map(this.activeJobs);
    if (held.size === 0) return;
    const tokens = [...held.values()].map(({ token }) => token);
    const lost = await this.jobs.getBackend().extendLocks([...held.keys()], tokens, NO_EXPIRY_MS);
    for (const id of lost) held.get(id)?.lost.abort();
  }

  /** Wake-ups that come while some are on their way go together. */
  private async send(): Promise<void> {
    await new Promise(setImmediate);
    for (let line; (line = this.unsent.find((jobs) => jobs?.length));) {
      try {
        await this.add(line.splice(0, MOST_JOBS_AT_ONCE));
      } catch (error) {
        this.backend.report(error);
        this.unsent.length = 0;
      }
    }
    this.sending = null;
  }

  private async add(batch: NewJob[]): Promise<void> {
    for (const { id = '', opts } of await this.jobs.addBulk(batch)) {
      const priority = opts.priority ?? 0;
      if (Number.parseInt(id.slice(1)) > priority) await this.moveUp(id, priority);
    }
  }

  private async moveUp(jobId: string, priority: number): Promise<void> {
    const job = (await this.jobs.getJob(jobId)) as Job | undefined;
    if (job && job.priority > priority) await job.changePriority({ priority });
  }
}

export async function openBullQueue(
  url: string,
  trust: Trust,
  concurrency: number,
  clock: Clock,
  log: Log,
): Promise<Queue> {
  const backend = new Backend(url, trust, log);
  try {
    await backend.migrate();
    return new BullQueue(backend, concurrency, clock);
  } catch (error) {
    await backend.close();
    throw error;
  }
}
