// Posts one channel's messages, one at a time. Each post is recorded before it is sent and settled after.
import { newId } from '../base/ids.js';
import { EDIT_LANE } from '../notify/message.js';
import { backOff } from '../notify/pacer.js';
import type { Service } from '../service/service.js';
import {
  advanceLane,
  dueMessages,
  findLane,
  finishMessage,
  giveUp,
  markShown,
  noteProblem,
} from '../store/deliveries.js';
import type { Tx } from '../store/store.js';
import type { Message, Place, Sending } from '../store/tables.js';
import type { SlackApi } from './api.js';
import { type Channels, POST_INTERVAL_MS } from './channels.js';
import { DIGEST_CHARS, planDigest } from './digest.js';
import { faultOf, type SlackFault } from './faults.js';
import { layOut, layOutPlain } from './layout.js';
import { lookFor, metadataOf } from './look.js';
import { destinationOf, isApproval, type Post, postFor } from './next-post.js';
import { pageOf } from './pages.js';
import type { Standing } from './standing.js';

export const LONGEST_REST_MS = 15_000;
export const AS_TEXT = { parse: 'none', link_names: false, unfurl_links: false, unfurl_media: false };
/** A request that was cut off may still be on its way into the channel. */
const LANDING_MS = 2000;
/** Well under the time after which another replica can take over. */
const FRESH_MS = 2000;
/** Approvals go first, but a flood of them must not hide everything else. */
const POSTS_BETWEEN_DIGESTS = 4;
const PLAIN_DIGEST_CHARS = 2000;
const MOST_LOOKS = 3;
const MOST_REFUSALS = 6;
const NO_TROUBLE = { failures: 0, refusals: 0, looks: 0, plain: false, unthreaded: false };

export interface Delivery {
  service: Service;
  api: SlackApi;
  channels: Channels;
  standing: Standing;
}

export class PostLane {
  /** What has gone wrong since the last post that Slack took. */
  private trouble = { ...NO_TROUBLE };
  private sinceDigest = 0;

  constructor(
    private readonly delivery: Delivery,
    private readonly lane: string,
  ) {}

  readonly next = async (signal: AbortSignal): Promise<number | null> => {
    const { service, api, channels } = this.delivery;
    const { lane } = this;
    // Read first: whatever another leader does to the lane after this makes the claim fail.
    const { epoch, sending } = (await findLane(service.store, { lane })) ?? { epoch: 0, sending: null };
    if (sending) return this.recover(epoch, sending, signal);
    if (!(await this.mostUrgent())) return null;
    // Choosing after the wait lets an approval that arrives during it go next.
    await channels.pacer(destinationOf(service, channels, lane).channel).ready(signal);
    await api.pacer('chat.postMessage').ready(signal);
    const urgent = await this.mostUrgent();
    if (!urgent) return null;
    const post = await this.choose(urgent);
    await channels.pacer(post.channel).take(urgent.priority, signal);
    await api.pacer('chat.postMessage').take(urgent.priority, signal);
    return this.send(epoch + 1, post, signal);
  };

  private async mostUrgent(): Promise<Message | undefined> {
    const { store } = this.delivery.service;
    return (await dueMessages(store, { lane: this.lane, by: Number.MAX_SAFE_INTEGER, limit: 1 }))[0];
  }

  private async choose(urgent: Message): Promise<Post> {
    const { service, channels } = this.delivery;
    const mayMerge = !isApproval(urgent) || this.sinceDigest >= POSTS_BETWEEN_DIGESTS;
    const digest =
      mayMerge && (await planDigest(service, this.lane, this.trouble.plain ? PLAIN_DIGEST_CHARS : DIGEST_CHARS));
    if (digest)
      return {
        messages: digest.messages,
        digest: digest.page,
        thread_ts: null,
        ...destinationOf(service, channels, this.lane),
      };
    const post = await postFor(service, channels, urgent);
    return this.trouble.unthreaded ? { ...post, thread_ts: null } : post;
  }

  private async send(epoch: number, post: Post, signal: AbortSignal): Promise<number> {
    const { service, api, channels, standing } = this.delivery;
    const { store, clock } = service;
    const {
      lane,
      trouble: { plain },
    } = this;
    const { channel, thread_ts, note, messages } = post;
    const page = post.digest ? { ...post.digest, footer: [[note ?? '']] } : await pageOf(service, messages, note);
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
      digest: Boolean(post.digest),
      messages: refs,
    };
    if ((await store.write((tx) => advanceLane(tx, { lane, epoch, sending }))) === 0) return 0;
    if (clock.now() - sending.at > FRESH_MS && (await findLane(store, { lane }))?.epoch !== epoch) return 0;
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
    const answer = await api.send<Place>('chat.postMessage', { ...args, ...AS_TEXT }).catch(faultOf);
    if (!(answer instanceof Error)) channels.learn(channel, answer.channel);
    // Counted from the answer, since a slow request would otherwise arrive just before the next.
    channels.pacer(channel).holdFor(POST_INTERVAL_MS);
    if (answer instanceof Error) return signal.aborted ? 0 : this.failed(epoch, post, answer);
    standing.ok();
    await this.posted(epoch, sending, { channel: answer.channel, ts: answer.ts }, note);
    return 0;
  }

  private async posted(epoch: number, sending: Sending, place: Place, note: string | null): Promise<void> {
    const now = this.delivery.service.clock.now();
    const problem = note ? { error: note } : null;
    this.trouble = { ...NO_TROUBLE };
    this.sinceDigest = sending.digest ? 0 : this.sinceDigest + 1;
    await this.settle(epoch, async (tx) => {
      for (const message of sending.messages) {
        if (sending.digest) await finishMessage(tx, { ...message, status: 'digested', delivered_at: now, problem });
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
    const { trouble } = this;
    const problem = { error: standing.failed(fault, post.channel) };
    const [message] = post.messages;
    const rest = fault.retryAfterMs === null ? backOff(++trouble.failures, LONGEST_REST_MS) : 0;
    if (fault.kind === 'unsure') {
      // Slack may be choking on these very blocks. The attempt stays on record, and the next turn looks for it.
      trouble.plain = fault.message === 'internal_error' && trouble.failures % 4 === 3;
      await service.store.write((tx) => noteProblem(tx, { ...message, problem }));
      return Math.max(rest, LANDING_MS);
    }
    if (fault.kind === 'channel') channels.refused(post.channel, fault.message);
    else if (fault.kind !== 'busy' && fault.kind !== 'credentials') {
      trouble.refusals++;
      trouble.unthreaded ||= fault.kind === 'thread' || trouble.refusals > 3;
      trouble.plain ||= fault.kind === 'payload' || trouble.refusals > 2;
    }
    // One message that Slack will not take in any form must not block the channel. Its alarm stays set.
    const hopeless = trouble.refusals >= MOST_REFUSALS && !post.digest;
    await this.settle(epoch, (tx) =>
      hopeless ? giveUp(tx, { ...message, problem }) : noteProblem(tx, { ...message, problem }),
    );
    if (hopeless) this.trouble = { ...NO_TROUBLE };
    return rest;
  }

  /** An earlier attempt has no known outcome. */
  private async recover(epoch: number, sending: Sending, signal: AbortSignal): Promise<number> {
    const { service, api, channels, standing } = this.delivery;
    const landing = sending.at + LANDING_MS - service.clock.now();
    if (landing > 0) return landing;
    const found = await lookFor(api, channels, sending, signal).catch(faultOf);
    signal.throwIfAborted();
    if (found instanceof Error && found.isPassing) {
      standing.failed(found);
      // While all of Slack is away there is nothing to gain by sending blind.
      const isUp = await api.call('auth.test', {}, signal).then(
        () => true,
        () => false,
      );
      if (!isUp || ++this.trouble.looks < MOST_LOOKS) return backOff(++this.trouble.failures, LONGEST_REST_MS);
    }
    if (found instanceof Error) {
      service.log.warn('Slack cannot say whether a post arrived, so it is sent again', { error: found.message });
    }
    if (found === null || found instanceof Error) await this.settle(epoch);
    else await this.posted(epoch, sending, found, null);
    return 0;
  }
}
