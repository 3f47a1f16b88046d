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
} from '../../../store/queries/deliveries.js';
import type { Tx } from '../../../store/store.js';
import type { Message } from '../../../store/tables.js';
import { planAnnouncement } from './announcement.js';
import { POST_INTERVAL_MS } from './channels.js';
import type { Delivery } from './delivery.js';
import { DIGEST_CHARS, planDigest } from './digest.js';
import { faultOf, type SlackFault } from './errors.js';
import { AS_TEXT, layOut, layOutPlain, NO_PREVIEWS } from './layout.js';
import { lookFor, metadataOf } from './find-post.js';
import { destinationOf, type Post, postFor } from './next-post.js';
import { pageOf } from './messages.js';
import { RetryState } from './retries.js';
import { EDIT_LANE, type Place, type Sending } from './stored.js';

/** A request that was cut off may still be on its way into the channel. */
const LANDING_MS = 2000;
/** Well under the time after which another replica can take over. */
const FRESH_MS = 2000;
/** Approvals go first, but a flood of them must not hide everything else. */
const POSTS_BETWEEN_DIGESTS = 4;
const PLAIN_DIGEST_CHARS = 2000;
const MOST_LOOKS = 3;

export class PostLane {
  private readonly retries: RetryState;
  private readonly startedAt: number;
  private sinceDigest = 0;

  constructor(
    private readonly delivery: Delivery,
    private readonly lane: string,
  ) {
    this.retries = new RetryState(delivery.service.clock);
    this.startedAt = delivery.service.clock.monotonic();
  }

  readonly next = async (signal: AbortSignal): Promise<number | null> => {
    const { service, api, channels } = this.delivery;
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
    const { store } = this.delivery.service;
    return (await dueMessages(store, { lane: this.lane, by: Number.MAX_SAFE_INTEGER, limit: 1 }))[0];
  }

  /** All channels share the workspace's rate. This one asks again whenever it has something more urgent to say. */
  private async awaitTurn(signal: AbortSignal): Promise<void> {
    const { service, api } = this.delivery;
    const turns: Promise<boolean>[] = [];
    let rank = Infinity;
    for (let urgent = await this.mostUrgent(); urgent; urgent = await this.mostUrgent()) {
      signal.throwIfAborted();
      if (urgent.priority < rank) {
        rank = urgent.priority;
        turns.push(
          api
            .pacer('chat.postMessage')
            .take(rank, signal)
            .then(() => true),
        );
      }
      if (await Promise.race([...turns, sleep(service.clock, POST_INTERVAL_MS, signal)])) return;
    }
  }

  private async choose(urgent: Message): Promise<Post> {
    const { service, channels } = this.delivery;
    const mayMerge = !awaitsDecision(urgent) || this.sinceDigest >= POSTS_BETWEEN_DIGESTS;
    const room = this.retries.plain ? PLAIN_DIGEST_CHARS : DIGEST_CHARS;
    const busySince = Math.max(this.startedAt, this.retries.restedAt);
    const digest = mayMerge && (await planDigest(service, this.lane, room, busySince));
    const topLevel = { thread_ts: null, ...destinationOf(service, channels, this.lane) };
    if (digest) return { ...topLevel, messages: digest.messages, standIn: { kind: 'digest', page: digest.page } };
    const post = await postFor(service, channels, urgent);
    if (this.retries.unthreaded || post.thread_ts === null) return { ...post, thread_ts: null };
    const ahead = await planAnnouncement(service, this.lane, post.messages);
    return ahead
      ? { ...topLevel, messages: ahead.messages, standIn: { kind: 'announcement', page: ahead.page } }
      : post;
  }

  private async send(epoch: number, post: Post, signal: AbortSignal): Promise<number> {
    const { service, api, channels, standing } = this.delivery;
    const { store, clock } = service;
    const { lane } = this;
    const { plain } = this.retries;
    const { channel, thread_ts, note, messages, standIn } = post;
    const page = standIn
      ? { ...standIn.page, footer: [[note ?? ''], ...(standIn.page.footer ?? [])] }
      : await pageOf(service, messages, note);
    const { text, blocks } = plain ? layOutPlain(page) : layOut(page);
    const refs = messages.map(({ incident_id, seq, revision }) => {
      // A short form stands for no revision, so an edit will try to give it its buttons.
      return { incident_id, seq, revision: plain && page.buttons?.length ? -1 : revision };
    });
    const sending: Sending = {
      id: newId(),
      at: clock.now(),
      channel,
      thread_ts,
      digest: standIn?.kind === 'digest',
      announcement: standIn?.kind === 'announcement',
      messages: refs,
    };
    const began = clock.monotonic();
    if ((await store.write((tx) => advanceLane(tx, { lane, epoch, sending }))) === 0) return 0;
    if (clock.monotonic() - began > FRESH_MS && (await findLane(store, { lane }))?.epoch !== epoch) return 0;
    signal.throwIfAborted();

    const reply_broadcast = thread_ts !== null && messages[0].content.broadcast ? true : null;
    const args = {
      channel,
      thread_ts,
      reply_broadcast,
      text,
      blocks: plain ? null : blocks,
      metadata: metadataOf(sending),
    };
    const answer = await api
      .send<Partial<Place>>('chat.postMessage', { ...args, ...AS_TEXT, ...NO_PREVIEWS })
      .catch(faultOf);
    if (!(answer instanceof Error) && answer.channel) channels.learn(channel, answer.channel);
    // Counted from the answer, since a slow request would otherwise arrive just before the next.
    channels.pacer(channel).holdFor(POST_INTERVAL_MS);
    if (answer instanceof Error) return signal.aborted ? 0 : this.failed(epoch, post, answer);
    standing.ok();
    await this.posted(epoch, sending, { channel: answer.channel ?? channel, ts: answer.ts ?? '' }, note);
    return 0;
  }

  private async posted(epoch: number, sending: Sending, place: Place, note: string | null): Promise<void> {
    const now = this.delivery.service.clock.now();
    const problem = note ? { error: note } : null;
    this.retries.clear();
    this.sinceDigest = sending.digest ? 0 : this.sinceDigest + 1;
    await this.settle(epoch, async (tx) => {
      for (const message of sending.messages) {
        if (sending.announcement) await markAnnounced(tx, message);
        else if (sending.digest)
          await finishMessage(tx, { ...message, status: 'digested', delivered_at: now, problem });
        else await markShown(tx, { ...message, place, now, problem, lane: EDIT_LANE });
      }
    });
  }

  /** Ends the attempt, unless another leader has already done so. */
  private settle(epoch: number, record?: (tx: Tx) => Promise<unknown>): Promise<void> {
    return this.delivery.service.store.write(async (tx) => {
      if ((await advanceLane(tx, { lane: this.lane, epoch: epoch + 1, sending: null })) > 0) await record?.(tx);
    });
  }

  private async failed(epoch: number, post: Post, fault: SlackFault): Promise<number> {
    const { service, channels, standing } = this.delivery;
    const message = { ...post.messages[0], problem: { error: standing.failed(fault, post.channel) } };
    const rest = this.retries.note(fault);
    if (fault.kind === 'channel') channels.refused(post.channel, fault.message);
    if (fault.kind === 'unsure') {
      // The attempt stays on record, and the next turn looks for it.
      await service.store.write((tx) => noteProblem(tx, message));
      return Math.max(rest, LANDING_MS);
    }
    // One message must not block the channel. Its alarm stays set, so `undelivered` still tells of it.
    const permanentError = this.retries.isHopeless && post.standIn?.kind !== 'digest';
    // Without its announcement, the message itself may still be taken.
    const abandon = post.standIn ? markAnnounced : giveUp;
    await this.settle(epoch, (tx) => (permanentError ? abandon : noteProblem)(tx, message));
    if (permanentError) {
      const what = post.standIn ? 'the announcement of this message' : 'this message';
      service.log.error(`Slack will not take ${what}:\n${plainText(message.content.lines)}`, message.problem);
      this.retries.clear();
    }
    return rest;
  }

  /** An earlier attempt has no known outcome. */
  private async recover(epoch: number, sending: Sending, signal: AbortSignal): Promise<number> {
    const { service, api, channels, standing } = this.delivery;
    const landing = sending.at + LANDING_MS - service.clock.now();
    // Capped, since the clock may have stepped back.
    if (landing > 0) await sleep(service.clock, Math.min(landing, LANDING_MS), signal);
    const found = await lookFor(api, channels, sending, signal).catch(faultOf);
    signal.throwIfAborted();
    if (found instanceof Error && found.isPassing) {
      standing.failed(found);
      // While all of Slack is away there is nothing to gain by sending blind.
      const isUp = await api.call('auth.test', {}, signal).then(
        () => true,
        () => false,
      );
      if (!isUp || ++this.retries.looks < MOST_LOOKS) return this.retries.rest();
    }
    if (found instanceof Error) {
      service.log.warn('Slack cannot say whether a post arrived, so it is sent again', { error: found.message });
    }
    if (found === null || found instanceof Error) await this.settle(epoch);
    else await this.posted(epoch, sending, found, null);
    return 0;
  }
}
