// Edits of cards, approvals and marked endings. Slack counts them across all channels, so they share one lane.
import { backOff } from '../../../base/clock.js';
import type { LaneSender } from '../../channel.js';
import { claimMessage, dueMessages, markShown, requeue } from '../../../store/queries/deliveries.js';
import { findMessage } from '../../../store/queries/outbox.js';
import type { Message } from '../../../store/tables.js';
import type { SlackDeps } from './deps.js';
import { faultOf } from './errors.js';
import { AS_TEXT, layOut, layOutPlain } from './layout.js';
import { renderMessages } from './messages.js';
import { LONGEST_BACK_OFF_MS } from './retries.js';
import { EDIT_LANE, placeOf, POST_LANE } from './stored.js';

export function editSender({ service, api, status, graphs }: SlackDeps): LaneSender {
  const { store, clock } = service;
  const pacer = api.pacer('chat.update');
  const mostUrgent = async (): Promise<Message | undefined> =>
    (await dueMessages(store, { lane: EDIT_LANE, by: clock.now(), limit: 1 }))[0];
  let failures = 0;
  /** The message whose blocks Slack has just refused. */
  let rejected = '';

  return async (signal) => {
    if (!(await mostUrgent())) return null;
    await pacer.take(0, signal);
    const message = await mostUrgent();
    const place = placeOf(message);
    if (!message || !place) return null;
    const plain = rejected === place.ts;
    const view = await renderMessages(service, [message], message.problem?.error ?? null);
    // The claim also moves it to the back of the lane, so that an edit which always fails cannot block the others.
    if ((await store.write((tx) => claimMessage(tx, { ...message, until: clock.now() }))) === 0) return 0;
    signal.throwIfAborted();
    const image = plain ? undefined : message.content.graph?.image;
    const args = { ...place, ...(plain ? layOutPlain(view) : layOut(view, image)), ...AS_TEXT };
    const fault = await api.send('chat.update', args).then(() => null, faultOf);
    signal.throwIfAborted();

    // The image may be to blame, so the card tries without it before it gives up its buttons or waits.
    if (image && fault && fault.kind !== 'busy' && fault.kind !== 'credentials') {
      await graphs.withdraw(message);
      return 0;
    }
    if (fault?.isTransient || fault?.kind === 'credentials') {
      status.failed(fault);
      return fault.retryAfterMs === null ? backOff(++failures, LONGEST_BACK_OFF_MS) : 0;
    }
    failures = 0;
    const isLost = fault?.kind === 'gone' || fault?.kind === 'channel';
    // An ending is edited only to show a mark, which is no reason to call people again.
    const postAnew = isLost && message.content.run_id === undefined;
    rejected = fault && !isLost && !plain ? place.ts : '';
    if (rejected) return 0;
    if (!fault) status.ok();
    else if (!isLost) status.failed(fault);
    await store.write(async (tx) => {
      const now = clock.now();
      const current = await findMessage(tx, message);
      if (!current || placeOf(current)?.ts !== place.ts) return;
      // If another leader has edited it meanwhile, this edit may have landed on top of a newer one.
      const revision = current.attempts === message.attempts + 1 ? message.revision : -1;
      if (postAnew) await requeue(tx, { ...message, lane: POST_LANE + message.destination, now });
      else if (current.status === 'delivered') await markShown(tx, { ...message, revision, place, now });
    });
    return 0;
  };
}
