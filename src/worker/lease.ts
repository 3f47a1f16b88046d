import { sleep } from '../base/clock.js';
import { type Change, keysUnlessCorrelated, withIncident } from '../incidents/change-incident.js';
import type { Service } from '../incidents/service.js';
import { appendJournal, lockLease } from '../store/queries/runs.js';
import { isOutage, type Tx } from '../store/store.js';
import type { Run, Tables } from '../store/tables.js';

/** Another worker has claimed the run, or this process has abandoned it. */
export class LeaseLost extends Error {
  override readonly name = 'LeaseLost';
}

interface Write {
  /** Made only when its turn comes, or hundreds of waiting answers would each be held twice. */
  row?: () => Tables['journal'];
  alongside?: ((tx: Tx) => Promise<void>) | undefined;
  work?: (change: Change) => unknown;
  resolve: (value: unknown) => void;
  reject: (error: unknown) => void;
}

interface Stored {
  paused: boolean;
  results: unknown[];
}

const changesIncident = ({ work }: Write): boolean => work !== undefined;

const RETRY_MS = 500;

/** All that a worker writes for its run goes through here: in order, and only while the run's epoch is still its own. */
export class Lease {
  /** Set when this process abandons the run. Every write fails from then on. */
  isLost = false;
  /** The run's, as of the latest write: it may be marked while it is in progress. */
  marked: Run['marked'] = null;
  private readonly waiting: Write[] = [];
  private flushing = false;
  private hasWarned = false;

  constructor(
    private readonly service: Service,
    private readonly run: Run,
    /** Each write reads the pause too, so that no next step starts after one. */
    private readonly onPauseRead: (paused: boolean) => void,
  ) {}

  /** `alongside` is done in the same transaction. */
  append(row: Write['row'], alongside?: Write['alongside']): Promise<void> {
    return this.add({ row, alongside }) as Promise<void>;
  }

  /** Runs `work` with the run and its incident locked. */
  change<T>(work: (change: Change) => Promise<T>): Promise<T> {
    return this.add({ work }) as Promise<T>;
  }

  private add(write: Pick<Write, 'row' | 'alongside' | 'work'>): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ row: write.row, alongside: write.alongside, work: write.work, resolve, reject });
      if (!this.flushing) void this.flush();
    });
  }

  private async flush(): Promise<void> {
    this.flushing = true;
    while (this.waiting.length > 0) {
      try {
        const { paused, results } = await this.commit();
        this.onPauseRead(paused);
        this.waiting.splice(0, results.length).forEach((write, index) => write.resolve(results[index]));
      } catch (error) {
        // An answer that is only in memory is worth waiting for: dropping it would repeat a call, or lose an outcome.
        if (isOutage(error) && !this.isLost) await this.waitOut(error);
        else for (const write of this.waiting.splice(0)) write.reject(this.isLost ? new LeaseLost() : error);
      }
    }
    this.flushing = false;
  }

  private waitOut(outage: Error): Promise<void> {
    const { clock, log } = this.service;
    if (!this.hasWarned) log.warn(`a run waits to store its work: ${outage.message}`, { run: this.run.id });
    this.hasWarned = true;
    return sleep(clock, RETRY_MS);
  }

  /** What is added before the transaction begins goes into it too. */
  private commit(): Promise<Stored> {
    const { service, run, waiting } = this;
    const keys = [run.incident_id];
    return service.store.write(
      (tx) => this.store(tx, [...waiting]),
      waiting.some(changesIncident) ? keysUnlessCorrelated(service, keys) : keys,
    );
  }

  private store(tx: Tx, batch: Write[]): Promise<Stored> {
    const apply = async (change: Change | null): Promise<Stored> => {
      const lease = await lockLease(tx, { id: this.run.id });
      if (this.isLost || lease?.epoch !== this.run.epoch) throw new LeaseLost();
      this.marked = lease.marked;
      const rows = batch.flatMap(({ row }) => row?.() ?? []);
      await appendJournal(tx, rows);
      for (const { alongside } of batch) if (alongside) await alongside(tx);
      const results: unknown[] = [];
      for (const { work } of batch) results.push(work && change ? await work(change) : undefined);
      return { paused: lease.paused !== null, results };
    };
    return batch.some(changesIncident) ? withIncident(this.service, tx, this.run.incident_id, apply) : apply(null);
  }
}
