import type { RequestHandler } from 'express';
import { systemClock, waitAtMost } from '../base/clock.js';
import { messageOf } from '../base/text.js';
import type { Env } from '../base/variables.js';
import { WEBHOOK_LANE } from '../store/message.js';
import type { Service } from '../incidents/service.js';
import { outboxBacklog } from '../store/queries/outbox.js';
import { Dispatcher } from './outbox/dispatcher.js';
import type { OutboxNotifier } from './notifier.js';
import type { SlackHealth, SlackLink, SlackOptions } from './slack-link.js';
import { logSender, raiseAlarms } from './outbox/undelivered.js';
import { webhookSender } from './channels/webhook.js';

/** For one request to Slack or a webhook. It is real time, as the network's is. */
const TIMEOUT_MS = 10_000;
/** What is left after that is still in the outbox at the next start. */
const LONGEST_FLUSH_MS = 3000;
const REUSE_MS_PER_THOUSAND = 50;

export interface MessagingOptions {
  /** Where a webhook's `${VAR}` is looked up. */
  env: Env;
  /** Called only if Slack is configured. */
  loadSlack: () => Promise<{ Slack: new (service: Service, options: SlackOptions) => SlackLink }>;
}

/** Holds no alert text. */
export interface MessagingHealth extends SlackHealth {
  /** `depth` is null while the database cannot say. */
  outbox: { depth: number | null; oldest_age_seconds: number; last_error: string | null };
}

export interface Messaging {
  groupMembers: (groupId: string) => Promise<ReadonlySet<string>>;
  /** For POST /slack/events, ahead of any body parser. Null unless clicks come by signed HTTP. */
  eventsHandler: RequestHandler | null;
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

/** Starts delivering the outbox and hearing clicks. It never waits for Slack. */
export function startMessaging(service: Service, notifier: OutboxNotifier, options: MessagingOptions): Messaging {
  const { env, loadSlack } = options;
  const { bot_token, app_token, signing_secret } = service.config.slack;
  const stopped = new AbortController();
  let slack: SlackLink | null = null;
  let lastError: string | null = null;
  const onFailure = (error: string): void => void (lastError = error);

  const countBacklog = backlogCounter(service);

  const dispatcher = new Dispatcher(service, {
    courierFor(lane) {
      if (lane.startsWith(WEBHOOK_LANE))
        return webhookSender({ service, notifier, env, timeoutMs: TIMEOUT_MS, onFailure }, lane);
      return bot_token ? (slack?.courierFor(lane) ?? null) : logSender(service, notifier, lane);
    },
    patrol: () => raiseAlarms(service, notifier, slack?.health().slack.error ?? null),
  });
  notifier.onWritten(dispatcher.ring);
  let duty = Promise.resolve();
  service.queue.lead('outbox', (signal) => (duty = dispatcher.run(AbortSignal.any([signal, stopped.signal]))));

  const loading = bot_token
    ? loadSlack().then(({ Slack }) => {
        slack = new Slack(service, { timeoutMs: TIMEOUT_MS, onFailure });
        slack.start();
        dispatcher.ring();
        return slack;
      })
    : null;
  const loaded = loading?.catch((error: unknown) => {
    onFailure('the Slack libraries could not be loaded');
    service.log.error('the Slack libraries could not be loaded', { error: messageOf(error) });
  });

  return {
    async groupMembers(groupId) {
      if (!loading) throw new Error('Slack is not configured');
      return (await loading).groups.members(groupId);
    },
    eventsHandler:
      loading && signing_secret && !app_token
        ? async (request, response, next) => (await loading).handleEvent(request, response, next)
        : null,
    async health() {
      const backlog = await countBacklog();
      const oldest_age_seconds = backlog?.oldest ? Math.round((service.clock.now() - backlog.oldest) / 1000) : 0;
      const waiting = {
        slack: { status: bot_token ? 'starting' : 'off', error: null },
        socket: app_token && bot_token ? 'connecting' : 'off',
      } as const;
      return {
        ...(slack?.health() ?? waiting),
        outbox: { depth: backlog?.depth ?? null, oldest_age_seconds, last_error: lastError },
      };
    },
    async stop(graceMs) {
      await loaded;
      const flushed = Promise.all([slack?.answered(), dispatcher.flush()]);
      await waitAtMost(systemClock, Math.min(graceMs, LONGEST_FLUSH_MS), flushed);
      stopped.abort();
      await slack?.close();
      await duty;
    },
  };
}
