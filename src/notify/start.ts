import { systemClock, waitAtMost } from '../base/clock.js';
import { isoTime } from '../base/text.js';
import type { Service } from '../incidents/service.js';
import { outboxBacklog } from '../store/queries/outbox.js';
import type { ChatChannel, ChatHealth, DeliveryDeps } from './channel.js';
import type { OutboxNotifier } from './notifier.js';
import { Dispatcher } from './outbox/dispatcher.js';
import { DeliveryHeartbeat } from './outbox/heartbeat.js';
import { logSender, raiseAlarms } from './outbox/undelivered.js';

/** What is left after that is still in the outbox at the next start. */
const LONGEST_FLUSH_MS = 3000;
const REUSE_MS_PER_THOUSAND = 50;

/** As the status shows it. Holds no alert text. */
export interface MessagingHealth {
  slack: ChatHealth['api'];
  socket: ChatHealth['socket'];
  /** `depth` is null while the database cannot say. */
  outbox: {
    depth: number | null;
    oldest_age_seconds: number;
    last_error: string | null;
    last_error_at: string | null;
    delivering: boolean;
  };
}

export interface Messaging extends Pick<ChatChannel, 'clickEndpoint'> {
  health(): Promise<MessagingHealth>;
  stop(graceMs: number): Promise<void>;
}

type Backlog = Awaited<ReturnType<typeof outboxBacklog>>;

/** Counting reads every waiting row and anyone may ask for health, so the larger a count, the longer it is reused. */
function backlogCounter({ store, clock }: Service): () => Promise<Backlog> {
  let last: Backlog;
  let until = 0;
  return async () => {
    if (clock.monotonic() < until) return last;
    last = await outboxBacklog(store, {}).catch(() => undefined);
    until = clock.monotonic() + Math.floor((last?.depth ?? 0) / 1000) * REUSE_MS_PER_THOUSAND;
    return last;
  };
}

/** Starts delivering the outbox and taking clicks. It never waits for a channel. */
export function startMessaging(service: Service, notifier: OutboxNotifier): Messaging {
  const { chat, webhook } = notifier.channels;
  const stopped = new AbortController();
  const countBacklog = backlogCounter(service);
  const heartbeat = new DeliveryHeartbeat(service);
  let lastError: Pick<MessagingHealth['outbox'], 'last_error' | 'last_error_at'> = {
    last_error: null,
    last_error_at: null,
  };
  const deps: DeliveryDeps = {
    service,
    notifier,
    onFailure: (error) => void (lastError = { last_error: error, last_error_at: isoTime(service.clock.now()) }),
  };
  const started = chat.start(deps);

  const dispatcher = new Dispatcher(service, {
    senderFor: (lane) => webhook.senderFor(lane, deps) ?? chat.senderFor(lane, deps) ?? logSender(deps, lane),
    async onPoll() {
      await heartbeat.beat();
      await raiseAlarms(deps, chat.health().api.error);
    },
  });
  notifier.onWritten = dispatcher.wake;
  let leading = Promise.resolve();
  service.queue.lead('outbox', (signal) => (leading = dispatcher.run(AbortSignal.any([signal, stopped.signal]))));

  return {
    clickEndpoint: chat.clickEndpoint,
    async health() {
      const backlog = await countBacklog();
      const oldest_age_seconds = backlog?.oldest ? Math.round((service.clock.now() - backlog.oldest) / 1000) : 0;
      const { api: slack, socket } = chat.health();
      const delivering = await heartbeat.isAlive();
      const outbox = { depth: backlog?.depth ?? null, oldest_age_seconds, ...lastError, delivering };
      return { slack, socket, outbox };
    },
    async stop(graceMs) {
      await started;
      const flushed = Promise.all([chat.finishClicks(), dispatcher.flush()]);
      await waitAtMost(systemClock, Math.min(graceMs, LONGEST_FLUSH_MS), flushed);
      stopped.abort();
      await chat.close();
      await leading;
    },
  };
}
