import { keyOf } from '../../../base/hash.js';
import type { Env } from '../../../base/variables.js';
import { showDraft } from '../../../pipeline/request/draft.js';
import type { Channel } from '../../channel.js';
import { LANE_PREFIX, webhookSender } from './sender.js';

const ORIGIN = /^\s*(?:https?:\/\/(?:[^/?#]*@)?)?(\$\{(?:file:[^:}]+|\w+)|[^/?#]*)/i;

/** `env` is where a request's `${VAR}` is looked up when it is sent. */
export function webhookChannel(env: Env): Channel {
  return {
    name: 'webhook',
    addressOf({ request = { value: {} } }) {
      // Only the host is shown, since the rest of a URL may be a secret.
      const destination = ORIGIN.exec(String(showDraft(request).url))?.[1]?.replace(/^\$\{.+/, '$&}') ?? '';
      return { destination, lane: LANE_PREFIX + keyOf(request.urlStart ?? destination) };
    },
    senderFor: (lane, deps) => (lane.startsWith(LANE_PREFIX) ? webhookSender({ ...deps, env }, lane) : null),
  };
}
