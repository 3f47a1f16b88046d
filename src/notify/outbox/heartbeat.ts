// Whether any replica is delivering messages. One that is not would report no failure, since it tries nothing.
import type { Service } from '../../incidents/service.js';
import { sqlitePath } from '../../store/open.js';
import { readSetting, writeSetting } from '../../store/queries/settings.js';

const STORE_EVERY_MS = 5000;
/** Well above the time that another replica needs to take over. */
const SILENT_MS = 30_000;

export class DeliveryHeartbeat {
  private readonly isShared: boolean;
  /** It starts as the time of the start, so that a replica has a while to get going. */
  private beatAt: number;
  private storedAt = -Infinity;

  constructor(private readonly service: Pick<Service, 'config' | 'store' | 'clock'>) {
    this.isShared = sqlitePath(service.config.database.url) === null;
    this.beatAt = service.clock.monotonic();
  }

  /** The replica that delivers calls it at each look at the outbox. */
  async beat(): Promise<void> {
    const { store, clock } = this.service;
    this.beatAt = clock.monotonic();
    if (!this.isShared || this.beatAt - this.storedAt < STORE_EVERY_MS) return;
    this.storedAt = this.beatAt;
    await store.write((tx) => writeSetting(tx, 'delivering', { at: clock.now() }));
  }

  async isAlive(): Promise<boolean> {
    const { store, clock } = this.service;
    if (clock.monotonic() - this.beatAt < SILENT_MS) return true;
    const stored = this.isShared ? await readSetting(store, 'delivering').catch(() => null) : null;
    return stored !== null && clock.now() - stored.at < SILENT_MS;
  }
}
