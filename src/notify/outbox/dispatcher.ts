// Gives each lane in which something waits a worker of its own, so that no lane ever waits for another.
import { setMaxListeners } from 'node:events';
import { sleep } from '../../base/clock.js';
import { messageOf } from '../../base/text.js';
import type { Service } from '../../incidents/service.js';
import { busyLanes } from '../../store/queries/deliveries.js';
import type { LaneSender } from '../channel.js';

/** How soon a row that another replica wrote is found. */
const POLL_MS = 250;
const AFTER_TROUBLE_MS = 1000;
const BETWEEN_WARNINGS_MS = 60_000;

interface Handlers {
  senderFor(lane: string): LaneSender;
  /** Runs at each poll, whether or not anything waits. */
  onPoll(): Promise<void>;
}

interface Term {
  signal: AbortSignal;
  shutdownSignal: AbortSignal;
}

export class Dispatcher {
  private readonly workers = new Map<string, { done: Promise<void>; more: boolean }>();
  /** Aborts when rests are no longer worth waiting out. */
  private readonly closing = new AbortController();
  private wakeSignal = new AbortController();
  /** Of the present turn as leader. `shutdownSignal` also aborts at a shutdown. */
  private term: Term | null = null;
  private quietUntil = 0;

  constructor(
    private readonly service: Pick<Service, 'store' | 'clock' | 'log'>,
    private readonly handlers: Handlers,
  ) {}

  readonly wake = (): void => this.wakeSignal.abort(null);

  /** Delivers until the signal aborts. */
  async run(signal: AbortSignal): Promise<void> {
    const term = (this.term = { signal, shutdownSignal: AbortSignal.any([signal, this.closing.signal]) });
    setMaxListeners(0, signal, term.shutdownSignal);
    signal.addEventListener('abort', this.wake, { once: true });
    let pollAt = 0;
    while (!signal.aborted) {
      this.wakeSignal = new AbortController();
      await this.dispatch(term);
      if (this.service.clock.monotonic() >= pollAt) {
        pollAt = this.service.clock.monotonic() + POLL_MS;
        await this.handlers.onPoll().catch(this.report);
      }
      await sleep(this.service.clock, POLL_MS, this.wakeSignal.signal);
    }
    await this.idle();
  }

  /** Resolves once every lane is empty or has failed, for a shutdown. */
  async flush(): Promise<void> {
    this.closing.abort();
    if (this.term) await this.dispatch(this.term);
    await this.idle();
  }

  private async idle(): Promise<void> {
    await Promise.all([...this.workers.values()].map(({ done }) => done));
  }

  private async dispatch(term: Term): Promise<void> {
    if (term.signal.aborted) return;
    for (const lane of (await busyLanes(this.service.store).catch(this.report)) ?? []) {
      const busy = this.workers.get(lane);
      if (busy) {
        busy.more = true;
        continue;
      }
      const sender = this.handlers.senderFor(lane);
      const worker = { done: Promise.resolve(), more: false };
      this.workers.set(lane, worker);
      worker.done = this.work(sender, worker, term).finally(() => this.workers.delete(lane));
    }
  }

  private async work(sender: LaneSender, worker: { more: boolean }, { signal, shutdownSignal }: Term): Promise<void> {
    const hasMore = (): boolean => worker.more;
    while (!signal.aborted) {
      worker.more = false;
      const rest = await sender(signal).catch((error: unknown) => {
        if (!signal.aborted) this.report(error);
        return AFTER_TROUBLE_MS;
      });
      if (rest === null && !hasMore()) return;
      if (!rest) continue;
      await sleep(this.service.clock, rest, shutdownSignal);
      if (shutdownSignal.aborted) return;
    }
  }

  /** The rows stay where they are, so trouble costs only time. */
  private readonly report = (error: unknown): undefined => {
    const { clock, log } = this.service;
    if (clock.monotonic() < this.quietUntil) return;
    this.quietUntil = clock.monotonic() + BETWEEN_WARNINGS_MS;
    log.warn('messages cannot be delivered for now', { error: messageOf(error) });
  };
}
