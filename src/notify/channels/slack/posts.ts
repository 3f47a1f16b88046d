// Posts one channel's messages, one at a time. Each post is recorded before it is sent and settled after.
import { sleep } from '../../../base/clock.js';
import { newId } from '../../../base/ids.js';
import { plainText } from '../../../base/lines.js';
import { awaitsDecision } from '../../../store/message.js';
import {
  advanceLane,
  dueMessages,
  findLane,
  finishMessage,
  giveUp,
  markAnnounced,
  markShown,
  noteProblem,
  requeueRequests,
} from '../../../store/queries/deliveries.js';
import { CARD_SEQ, findCard } from '../../../store/queries/outbox.js';
import type { Tx } from '../../../store/store.js';
import type { Message } from '../../../store/tables.js';
import { planAnnouncement } from './announcement.js';
import { POST_INTERVAL_MS } from './channels.js';
import type { SlackDeps } from './deps.js';
import { DIGEST_CHARS, planDigest } from './digest.js';
import { faultOf, type SlackFault } from './errors.js';
import { AS_TEXT, layOut, layOutPlain, NO_PREVIEWS } from './layout.js';
import { findPost, metadataOf } from './find-post.js';
import { destinationOf, type Post, postFor, threadOfDigest } from './next-post.js';
import { renderMessages } from './messages.js';
import { RetryState } from './retries.js';
import { EDIT_LANE, type Place, POST_LANE, type Sending } from './stored.js';

/** A request that was cut off may still be on its way into the channel. */
const IN_FLIGHT_MS = 2000;
/** After a slower claim the lane is checked again, since another replica may have become the leader. */
const SLOW_CLAIM_MS = 2000;
/** Approvals go first, but a flood of them must not hide everything else. */
const POSTS_BETWEEN_DIGESTS = 4;
const PLAIN_DIGEST_CHARS = 2000;
const MOST_SEARCHES = 3;

export class PostLane {
  private readonly retries: RetryState;
  private readonly startedAt: number;
  private sinceDigest = 0;

  constructor(
    private readonly deps: SlackDeps,
    private readonly lane: string,
  ) {
    this.retries = new RetryState(deps.service.clock);
    this.startedAt = deps.service.clock.monotonic();
  }

  readonly next = async (signal: AbortSignal): Promise<number | null> => {
    const { service, api, channels } = this.deps;
    const { lane } = this;
    // Read first: whatever another leader does to the lane after this makes the claim fail.
    const { epoch, sending } = (await findLane(service.store, { lane })) ?? { epoch: 0, sending: null };
    if (sending) return this.recover(epoch, sending as Sending, signal);
    if (!(await this.mostUrgent())) return null;
    // Choosing after the waits lets an approval that arrives during them go next.
    await channels.pacer(destinationOf(service, channels, lane).channel).ready(signal);
    await this.awaitTurn(signal);
    const urgent = await this.mostUrgent();
    if (!urgent) return null;
    const post = await this.choose(urgent);
    await channels.pacer(post.channel).take(urgent.priority, signal);
    if (api.pacer('chat.postMessage').isHeld) return 0;
    return this.send(epoch + 1, post, signal);
  };

  private async mostUrgent(): Promise<Message | undefined> {
    const { store } = this.deps.service;
    return (await dueMessages(store, { lane: this.lane, by: Number.MAX_SAFE_INTEGER, limit: 1 }))[0];
  }

  /** All channels share the workspace's rate. If a more urgent message arrives meanwhile, it queues at its own rank. */
  private async awaitTurn(signal: AbortSignal): Promise<void> {
    const { service, api } = this.deps;
    const pacer = api.pacer('chat.postMessage');
    const turns: Promise<boolean>[] = [];
    let rank = Infinity;
    for (let urgent = await this.mostUrgent(); urgent; urgent = await this.mostUrgent()) {
      signal.throwIfAborted();
      if (urgent.priority < rank) {
        rank = urgent.priority;
        turns.push(pacer.take(rank, signal).then(() => true));
      }
      if (await Promise.race([...turns, sleep(service.clock, POST_INTERVAL_MS, signal)])) return;
    }
  }

  private async choose(urgent: Message): Promise<Post> {
    const { service, channels } = this.deps;
    const mayMerge = !awaitsDecision(urgent) || this.sinceDigest >= POSTS_BETWEEN_DIGESTS;
    const room = this.retries.plain ? PLAIN_DIGEST_CHARS : DIGEST_CHARS;
    const busySince = Math.max(this.startedAt, this.retries.backOffEndsAt);
    const digest = mayMerge && (await planDigest(service, this.lane, room, busySince));
    const topLevel = { thread_ts: null, ...destinationOf(service, channels, this.lane) };
    if (digest) {
      const thread = !this.retries.unthreaded && (await threadOfDigest(service, channels, digest.messages));
      return { ...(thread || topLevel), messages: digest.messages, summary: digest };
    }
    const post = await postFor(service, channels, urgent);
    if (this.retries.unthreaded || post.thread_ts === null) return { ...post, thread_ts: null };
    const summary = await planAnnouncement(service, this.lane, post.messages);
    return summary ? { ...topLevel, messages: summary.messages, summary } : post;
  }

  private async send(epoch: number, post: Post, signal: AbortSignal): Promise<number> {
    const { service, api, channels, status } = this.deps;
    const { store, clock } = service;
    const { lane } = this;
    const { plain } = this.retries;
    const { channel, thread_ts, note, messages, summary } = post;
    const view = summary
      ? { ...summary.view, footer: [[note ?? ''], ...(summary.view.footer ?? [])] }
      : await renderMessages(service, messages, note);
    const { text, blocks } = plain ? layOutPlain(view) : layOut(view);
    const refs = messages.map(({ incident_id, seq, revision }) => {
      // The short form lacks its buttons. Revision -1 marks it as outdated, so an edit tries to add them.
      return {
        incident_id,
        seq,
        revision: plain && (view.buttons?.length || view.rows || view.marking) ? -1 : revision,
      };
    });
    const sending: Sending = {
      id: newId(),
      at: clock.now(),
      channel,
      thread_ts,
      digest: summary?.kind === 'digest',
      announcement: summary?.kind === 'announcement',
      messages: refs,
    };
    const began = clock.monotonic();
    if ((await store.write((tx) => advanceLane(tx, { lane, epoch, sending }))) === 0) return 0;
    if (clock.monotonic() - began > SLOW_CLAIM_MS && (await findLane(store, { lane }))?.epoch !== epoch) return 0;
    signal.throwIfAborted();

    const reply_broadcast = thread_ts !== null && messages[0].content.broadcast ? true : null;
    const body = { text, blocks: plain ? null : blocks, ...AS_TEXT, ...NO_PREVIEWS };
    const args = { channel, thread_ts, reply_broadcast, ...body, metadata: metadataOf(sending) };
    const answer = await api.send<Partial<Place>>('chat.postMessage', args).catch(faultOf);
    if (!(answer instanceof Error) && answer.channel) channels.learn(channel, answer.channel);
    // Counted from the answer, since a slow request would otherwise arrive just before the next.
    channels.pacer(channel).holdFor(POST_INTERVAL_MS);
    if (answer instanceof Error) return signal.aborted ? 0 : this.failed(epoch, post, answer);
    status.ok();
    await this.posted(epoch, sending, { channel: answer.channel ?? channel, ts: answer.ts ?? '' }, note);
    return 0;
  }

  private async posted(epoch: number, sending: Sending, place: Place, note: string | null): Promise<void> {
    const problem = note ? { error: note } : null;
    this.retries.clear();
    this.sinceDigest = sending.digest ? 0 : this.sinceDigest + 1;
    const [first] = sending.messages;
    const card = first?.seq === CARD_SEQ && !sending.digest && !sending.announcement ? first.incident_id : null;
    await this.settle(epoch, async (tx) => {
      const now = this.deps.service.clock.now();
      // A card that replaces a lost one sends people to its own thread to decide.
      if (card && (await findCard(tx, card))?.place) await requeueRequests(tx, { card, lanes: POST_LANE, now });
      for (const message of sending.messages) {
        if (sending.announcement) await markAnnounced(tx, message);
        else if (sending.digest)
          await finishMessage(tx, { ...message, status: 'digested', delivered_at: now, problem });
        else await markShown(tx, { ...message, place, now, problem, lane: EDIT_LANE });
      }
    });
    if (card) this.deps.graphs.add(card);
  }

  /** Ends the attempt, unless another leader has already done so. */
  private settle(epoch: number, record?: (tx: Tx) => Promise<unknown>): Promise<void> {
    return this.deps.service.store.write(async (tx) => {
      if ((await advanceLane(tx, { lane: this.lane, epoch: epoch + 1, sending: null })) > 0) await record?.(tx);
    });
  }

  private async failed(epoch: number, post: Post, fault: SlackFault): Promise<number> {
    const { service, channels, status } = this.deps;
    const message = { ...post.messages[0], problem: { error: status.failed(fault, post.channel) } };
    const delay = this.retries.record(fault);
    if (fault.kind === 'channel') channels.rejected(post.channel, fault.message);
    if (fault.kind === 'unsure') {
      // The attempt stays on record, so the next turn searches Slack for the post before sending it again.
      await service.store.write((tx) => noteProblem(tx, message));
      return Math.max(delay, IN_FLIGHT_MS);
    }
    // One message must not block the channel. Its alarm stays set, so `undelivered` still tells of it.
    const isFinal = this.retries.isExhausted && post.summary?.kind !== 'digest';
    // Without its announcement, the message itself may still be taken.
    const abandon = post.summary ? markAnnounced : giveUp;
    await this.settle(epoch, (tx) => (isFinal ? abandon : noteProblem)(tx, message));
    if (isFinal) {
      const what = post.summary ? 'the announcement of this message' : 'this message';
      service.log.error(`Slack will not take ${what}:\n${plainText(message.content.lines)}`, message.problem);
      this.retries.clear();
    }
    return delay;
  }

  /** An earlier attempt has no known outcome. */
  private async recover(epoch: number, sending: Sending, signal: AbortSignal): Promise<number> {
    const { service, api, channels, status } = this.deps;
    const inFlight = sending.at + IN_FLIGHT_MS - service.clock.now();
    // Capped, since the clock may have stepped back.
    if (inFlight > 0) await sleep(service.clock, Math.min(inFlight, IN_FLIGHT_MS), signal);
    const found = await findPost(api, channels, sending, signal).catch(faultOf);
    signal.throwIfAborted();
    if (found instanceof Error && found.isTransient) {
      status.failed(found);
      // While all of Slack is down, sending again would fail too, so that does not count as a search.
      const outage = await api.call('auth.test', {}, signal).then(() => null, faultOf);
      if (outage || ++this.retries.searches < MOST_SEARCHES) return this.retries.backOff();
    }
    if (found instanceof Error) {
      service.log.warn('Slack cannot say whether a post arrived, so it is sent again', { error: found.message });
    }
    if (found === null || found instanceof Error) await this.settle(epoch);
    else await this.posted(epoch, sending, found, null);
    return 0;
  }
}
