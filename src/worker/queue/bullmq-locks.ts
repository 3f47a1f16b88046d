// BullMQ renews and expires locks by each replica's wall clock, so one step would free them all, or none for an hour.
// Here a lock has run out when another replica has watched it go unrenewed, on its own monotonic clock.
import type { PostgresQueueBackend } from 'bullmq';
import type { Backend } from './bullmq-backend.js';

export const RENEW_MS = 1000;
/** What BullMQ is told, so that it never finds a lock expired. */
export const NO_EXPIRY_MS = 100 * 365 * 86_400_000;
export const OWN_LOCKING = { skipStalledCheck: true, skipLockRenewal: true, lockDuration: NO_EXPIRY_MS };
/** After a longer gap between two looks this replica was frozen, and the holder may have been too. */
const LONGEST_GAP_MS = 3000;

interface Lock {
  id: string;
  token: string;
  /** Changes with each renewal. */
  stamp: string;
}

export class LockWatch {
  private unchangedSince = new Map<string, number>();
  private lookedAt = -Infinity;

  constructor(
    private readonly backend: Backend,
    private readonly queue: { name: string; getBackend(): PostgresQueueBackend },
    private readonly lockMs: number,
  ) {}

  /** Puts the jobs of dead workers back in line, and resolves to their ids. */
  async reclaim(): Promise<string[]> {
    const { backend, queue } = this;
    const { rows } = await backend.query<Lock>(
      "select id, lock_token as token, locked_until_ms as stamp from job where queue = $1 and state = 'active'",
      [queue.name],
    );
    const now = performance.now();
    // Nobody could renew while the database was away.
    if (now - this.lookedAt > LONGEST_GAP_MS || backend.troubleAt > this.lookedAt) this.unchangedSince.clear();
    this.lookedAt = now;
    const sinceOf = (lock: Lock): number => this.unchangedSince.get(keyOf(lock)) ?? now;
    this.unchangedSince = new Map(rows.map((lock) => [keyOf(lock), sinceOf(lock)]));
    const lapsed = rows.filter((lock) => now - sinceOf(lock) >= this.lockMs - RENEW_MS);
    // It fails for a job that another replica has just put back.
    const moves = await Promise.allSettled(lapsed.map((lock) => this.putBack(lock)));
    return lapsed.filter((_, index) => moves[index]?.status === 'fulfilled').map(({ id }) => id);
  }

  /** BullMQ moves no job whose lock has expired, and one that an earlier tocsin took may have. */
  private async putBack({ id, token }: Lock): Promise<void> {
    const { backend, queue } = this;
    const text =
      'update job set locked_until_ms = locked_until_ms + $4 where queue = $1 and id = $2 and lock_token = $3';
    await backend.query(text, [queue.name, id, token, NO_EXPIRY_MS]);
    await queue.getBackend().moveJobFromActiveToWait(id, token);
  }
}

const keyOf = ({ id, token, stamp }: Lock): string => `${id} ${token} ${stamp}`;
