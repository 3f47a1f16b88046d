// Tells a clicker, and nobody else, what came of the click.
import { backOff, sleep, waitAtMost } from '../../../base/clock.js';
import { messageOf } from '../../../base/text.js';
import { sendHttp } from '../../../executors/http.js';
import type { Click } from './clicks.js';
import type { SlackDeps } from './deps.js';
import { faultOf } from './errors.js';
import { escape } from './escape.js';
import { cut, mentionOf } from './mrkdwn.js';

const SLACK_HOOKS = ['https://hooks.slack.com', 'https://hooks.slack-gov.com'];
const TIMEOUT_MS = 5000;
const ATTEMPTS = 4;
const OUTCOME_WITHIN_MS = 2000;
/** Slack waits 3 s. */
const ACK_WITHIN_MS = 2500;
const NOT_YET =
  'tocsin is still working on your click. If no other answer follows within a minute, it may not have counted: please try again.';

interface Answering {
  /** The click may be acknowledged. Until then Slack itself reports a crash, and after it nothing would. */
  told: Promise<void>;
  done: Promise<void>;
}

/** Tells the clicker the `outcome` unless it is null, and if that is slow to come, first says so. */
export function answerInTime(
  deps: SlackDeps,
  click: Click,
  outcome: Promise<string | null>,
  signal: AbortSignal,
): Answering {
  const { clock } = deps.service;
  const tell = async (words: string | null): Promise<void> => {
    if (words !== null) await answer(deps, click, words, signal);
  };
  let words: string | null = NOT_YET;
  const known = outcome.then((last) => (words = last));
  const first = waitAtMost(clock, OUTCOME_WITHIN_MS, known).then(() => words);
  const told = first.then(tell);
  const done = told.then(async () => ((await first) === NOT_YET ? tell(await outcome) : undefined));
  return { told: waitAtMost(clock, ACK_WITHIN_MS, told), done };
}

/** A payload's URL is used only if it is Slack's own. */
function isSlackUrl(url: string, apiUrl: string | undefined): boolean {
  const origin = URL.parse(url)?.origin ?? '';
  return SLACK_HOOKS.includes(origin) || (apiUrl !== undefined && origin === new URL(apiUrl).origin);
}

async function answer({ service, api }: SlackDeps, click: Click, words: string, signal: AbortSignal): Promise<void> {
  const { config, log, masker, clock } = service;
  // Only the clicker sees it, so naming people here notifies none of them.
  const text = cut(escape(masker.text(words)).replace(/\b[SUW](?=[A-Z]*\d)[A-Z0-9]{4,}\b/g, mentionOf), 2000);
  const url = click.response_url;
  // Without this it lands in the channel. A card with replies names itself as its thread, and is answered where it stands.
  const { ts, thread_ts: parent } = click.message ?? {};
  const thread_ts = parent && parent !== ts ? parent : undefined;
  if (url && isSlackUrl(url, config.slack.api_url)) {
    try {
      const json = { text, response_type: 'ephemeral', replace_original: false, thread_ts };
      await sendHttp(config.network, { method: 'POST', url, json }, AbortSignal.timeout(TIMEOUT_MS));
      return;
    } catch (error) {
      log.debug("a click's response_url failed", { error: messageOf(error) });
    }
  }
  const args = {
    channel: click.channel?.id ?? click.container?.channel_id,
    user: click.user.id,
    text,
    parse: 'none',
    thread_ts,
  };
  for (let attempt = 1; !signal.aborted; attempt++) {
    const fault = await api.call('chat.postEphemeral', args, signal).then(() => null, faultOf);
    if (!fault) return;
    if (!fault.isTransient || attempt === ATTEMPTS) {
      log.warn('a click could not be answered', { error: fault.message });
      return;
    }
    await sleep(clock, backOff(attempt, TIMEOUT_MS), signal);
  }
}
