import { messageOf } from '../base/text.js';
import { writeSetting } from '../store/queries/settings.js';
import { DAMAGE_CURE, StoreDamaged } from '../store/store.js';
import { TABLE_NAMES } from '../store/json-columns.js';
import type { Service } from '../incidents/service.js';

export interface DatabaseStatus {
  state: 'ok' | 'down' | 'damaged';
  /** The cause, and the cure where one is known. */
  error: string | null;
}

const OK: DatabaseStatus = { state: 'ok', error: null };
/** Anyone may ask, so asking must not be a way to flood the disk. */
const PROBE_EVERY_MS = 1000;

/** The one answer that `/readyz`, the status and the metrics give about the database. Its changes are logged. */
export class DatabaseHealth {
  private last: { at: number; status: Promise<DatabaseStatus> } | null = null;
  private logged = OK.state;

  constructor(private readonly service: Pick<Service, 'store' | 'queue' | 'clock' | 'log' | 'masker'>) {}

  /** Never rejects. */
  check(): Promise<DatabaseStatus> {
    const at = this.service.clock.monotonic();
    const hasNews = this.service.store.damage !== null && this.logged !== 'damaged';
    if (!this.last || hasNews || at - this.last.at >= PROBE_EVERY_MS) {
      const status = this.probe().then(() => OK, this.explain);
      this.last = { at, status: status.then(this.logChange) };
    }
    return this.last.status;
  }

  private async probe(): Promise<void> {
    const { store, queue, clock } = this.service;
    if (store.damage) throw store.damage;
    await store.write((tx) => writeSetting(tx, 'write_probe', { at: clock.now() }));
    // Reading all of each table would take too long. Damage further in shows when a query meets it.
    for (const table of TABLE_NAMES) await store.execute(`select * from ${table} limit 1`, []);
    await queue.check();
  }

  private readonly explain = (error: unknown): DatabaseStatus => {
    const cause = this.service.masker.text(messageOf(error));
    return error instanceof StoreDamaged
      ? { state: 'damaged', error: `${cause}; ${DAMAGE_CURE}` }
      : { state: 'down', error: cause };
  };

  private readonly logChange = (status: DatabaseStatus): DatabaseStatus => {
    const { log } = this.service;
    if (status.state !== this.logged) {
      if (status.error) log.error(`not ready: ${status.error}`);
      else log.info('the database works again');
    }
    this.logged = status.state;
    return status;
  };
}
