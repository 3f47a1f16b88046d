// Delivers webhook notifications at least once, since a lost page is worse than a repeated one.
import { backOff } from '../../../base/clock.js';
import { messageOf } from '../../../base/text.js';
import type { Env } from '../../../base/variables.js';
import { CallError } from '../../../engine/executor.js';
import { sendHttp } from '../../../executors/http.js';
import { followsPage } from '../../../store/message.js';
import { fillDraft } from '../../../pipeline/request/draft.js';
import type { Service } from '../../../incidents/service.js';
import {
  claimMessage,
  dueMessages,
  earlierMessages,
  finishMessage,
  postpone,
} from '../../../store/queries/deliveries.js';
import { lockIncident } from '../../../store/queries/incidents.js';
import type { Db } from '../../../store/store.js';
import type { Message } from '../../../store/tables.js';
import { type DeliveryDeps, type LaneSender, TIMEOUT_MS } from '../../channel.js';
import { unsentPage } from '../../../store/queries/outages.js';

export const LANE_PREFIX = 'webhook:';
const AT_ONCE = 8;
const LONGEST_BACK_OFF_MS = 60_000;
const LONGEST_RETRY_AFTER_MS = 3_600_000;
const GIVE_UP_AFTER_MS = 86_400_000;
/** Keeps a dead target with a long backlog from being tried flat out. */
const AFTER_FAILURE_MS = 1000;

type WebhookDeps = DeliveryDeps & { env: Env };

export function webhookSender(deps: WebhookDeps, lane: string): LaneSender {
  const { store, clock } = deps.service;
  return async (signal) => {
    const due = await dueMessages(store, { lane, by: clock.now(), limit: AT_ONCE });
    if (due.length === 0) return null;
    // Checked before any is sent, so that two of one incident never go at the same time.
    const waits = await Promise.all(due.map((message) => waitsUntil(deps.service, store, message)));
    const ready = due.filter((_, index) => waits[index] === null);
    // Before the others are claimed, or these would wait out the whole claim.
    await Promise.all(due.filter((each) => !ready.includes(each)).map((message) => standBack(deps.service, message)));
    return Math.max(0, ...(await Promise.all(ready.map((message) => deliver(deps, message, signal)))));
  };
}

/**
 * An incident's webhooks reach each target in order. Some services open and close an alert at different URLs, so an
 * acknowledgement or resolve that has no page at its own URL also waits for earlier pages to the same host.
 */
async function waitsUntil({ config }: Service, db: Db, message: Message): Promise<number | null> {
  const {
    kind,
    destination,
    created_at: by,
    content: { page_key },
  } = message;
  // Another incident's page that came after the outage's resolve would open it again, for good.
  const shared =
    config.correlate && page_key && followsPage(kind) && (await unsentPage(db, { page_key, destination, by }));
  if (shared) return shared.due_at;
  const earlier = await earlierMessages(db, { ...message, lanes: `${LANE_PREFIX}%` });
  const sameUrl = earlier.filter(({ lane }) => lane === message.lane);
  const sameHost = earlier.filter((each) => each.destination === destination && !followsPage(each.kind));
  const wasOpenedElsewhere = followsPage(kind) && sameUrl.every((each) => followsPage(each.kind));
  const ahead = wasOpenedElsewhere ? [...sameUrl, ...sameHost] : sameUrl;
  return ahead.find(({ due_at }) => due_at !== null)?.due_at ?? null;
}

/** The time is read again in the transaction, since a step of the clock may have moved it. */
function standBack(service: Service, message: Message): Promise<void> {
  return service.store.write(async (tx) => {
    const behind = (await waitsUntil(service, tx, message)) ?? 0;
    await postpone(tx, { ...message, until: Math.max(behind, service.clock.now()) + 1 });
  });
}

/** Resolves to how long the lane should wait. */
async function deliver(deps: WebhookDeps, message: Message, stop: AbortSignal): Promise<number> {
  const { config, store, clock, masker } = deps.service;
  // If this process dies now, the row falls due again once the request can no longer be in flight.
  const claimed = await store.write((tx) => claimMessage(tx, { ...message, until: clock.now() + TIMEOUT_MS }));
  if (claimed === 0 || stop.aborted) return 0;
  const deadline = new AbortController();
  const giveUp = (): void => deadline.abort(new Error('it took too long'));
  const timer = setTimeout(giveUp, TIMEOUT_MS);
  stop.addEventListener('abort', giveUp);
  try {
    await sendHttp(
      config.network,
      fillDraft(message.content.request ?? { value: {} }, deps.env, masker),
      deadline.signal,
    );
  } catch (error) {
    return await failed(deps, message, error);
  } finally {
    clearTimeout(timer);
    stop.removeEventListener('abort', giveUp);
  }
  await store.write((tx) =>
    finishMessage(tx, { ...message, status: 'delivered', delivered_at: clock.now(), problem: null }),
  );
  return 0;
}

async function failed(deps: WebhookDeps, message: Message, thrown: unknown): Promise<number> {
  const { store, clock, masker, log } = deps.service;
  const problem = { error: masker.text(messageOf(thrown)) };
  const fields = { incident: message.incident_id, ...problem };
  const failure = thrown instanceof CallError ? thrown.failure : null;
  if (failure?.isRetryable && clock.now() - message.created_at < GIVE_UP_AFTER_MS) {
    const asked = Math.min(failure.retryAfterMs ?? 0, LONGEST_RETRY_AFTER_MS);
    const waitMs = Math.max(asked, backOff(message.attempts + 1, LONGEST_BACK_OFF_MS));
    if (message.attempts === 0) log.warn('a webhook failed, and will be tried again', fields);
    deps.onFailure('a webhook failed, and will be tried again');
    await store.write((tx) => postpone(tx, { ...message, until: clock.now() + waitMs, problem }));
    return Math.max(asked, AFTER_FAILURE_MS);
  }
  log.error('a webhook failed for good', fields);
  deps.onFailure('a webhook failed for good');
  await store.write(async (tx) => {
    const incident = await lockIncident(tx, { id: message.incident_id });
    await finishMessage(tx, { ...message, status: 'failed', delivered_at: null, problem });
    if (incident) await deps.notifier.writer(tx, incident).webhookFailed(message.kind, problem.error);
  });
  return 0;
}
