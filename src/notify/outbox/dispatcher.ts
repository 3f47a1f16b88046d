// Gives each lane in which something waits a worker of its own, so that no lane ever waits for another.
import { setMaxListeners } from 'node:events';
import { sleep } from '../../base/clock.js';
import { messageOf } from '../../base/text.js';
import type { Service } from '../../incidents/service.js';
import { busyLanes } from '../../store/queries/deliveries.js';
import type { LaneSender } from '../channel.js';

/** How soon a row that another replica wrote is found. */
const POLL_MS = 250;
const AFTER_ERROR_MS = 1000;
const BETWEEN_WARNINGS_MS = 60_000;

interface Handlers {
  senderFor(lane: string): LaneSender;
  /** Runs at each poll, whether or not anything waits. */
  onPoll(): Promise<void>;
}

interface Leadership {
  signal: AbortSignal;
  shutdownSignal: AbortSignal;
}

export class Dispatcher {
  private readonly workers = new Map<string, { done: Promise<void>; more: boolean }>();
  /** Aborts at a shutdown, when a lane that must back off stops instead. */
  private readonly closing = new AbortController();
  private wakeSignal = new AbortController();
  /** Of the present turn as leader. `shutdownSignal` also aborts at a shutdown. */
  private leadership: Leadership | null = null;
  private nextWarningAt = 0;

  constructor(
    private readonly service: Pick<Service, 'store' | 'clock' | 'log'>,
    private readonly handlers: Handlers,
  ) {}

  readonly wake = (): void => this.wakeSignal.abort(null);

  /** Delivers until the signal aborts. */
  async run(signal: AbortSignal): Promise<void> {
    const leadership = (this.leadership = { signal, shutdownSignal: AbortSignal.any([signal, this.closing.signal]) });
    setMaxListeners(0, signal, leadership.shutdownSignal);
    signal.addEventListener('abort', this.wake, { once: true });
    let pollAt = 0;
    while (!signal.aborted) {
      this.wakeSignal = new AbortController();
      await this.dispatch(leadership);
      if (this.service.clock.monotonic() >= pollAt) {
        pollAt = this.service.clock.monotonic() + POLL_MS;
        await this.handlers.onPoll().catch(this.warn);
      }
      await sleep(this.service.clock, POLL_MS, this.wakeSignal.signal);
    }
    await this.idle();
  }

  /** Resolves once every lane is empty or has failed, for a shutdown. */
  async flush(): Promise<void> {
    this.closing.abort();
    if (this.leadership) await this.dispatch(this.leadership);
    await this.idle();
  }

  private async idle(): Promise<void> {
    await Promise.all([...this.workers.values()].map(({ done }) => done));
  }

  private async dispatch(leadership: Leadership): Promise<void> {
    if (leadership.signal.aborted) return;
    for (const lane of (await busyLanes(this.service.store).catch(this.warn)) ?? []) {
      const busy = this.workers.get(lane);
      if (busy) {
        busy.more = true;
        continue;
      }
      const worker = { done: Promise.resolve(), more: false };
      this.workers.set(lane, worker);
      worker.done = this.work(this.handlers.senderFor(lane), worker, leadership).finally(() =>
        this.workers.delete(lane),
      );
    }
  }

  private async work(
    sender: LaneSender,
    worker: { more: boolean },
    { signal, shutdownSignal }: Leadership,
  ): Promise<void> {
    const hasMore = (): boolean => worker.more;
    while (!signal.aborted) {
      worker.more = false;
      const delay = await sender(signal).catch((error: unknown) => {
        if (!signal.aborted) this.warn(error);
        return AFTER_ERROR_MS;
      });
      if (delay === null && !hasMore()) return;
      if (!delay) continue;
      await sleep(this.service.clock, delay, shutdownSignal);
      if (shutdownSignal.aborted) return;
    }
  }

  /** Only a warning: the rows stay in the outbox, and are tried again. */
  private readonly warn = (error: unknown): undefined => {
    const { clock, log } = this.service;
    if (clock.monotonic() < this.nextWarningAt) return;
    this.nextWarningAt = clock.monotonic() + BETWEEN_WARNINGS_MS;
    log.warn('messages cannot be delivered for now', { error: messageOf(error) });
  };
}
