// A mention of the bot in an incident's thread is a question.
import { z } from 'zod';
import { keyOf } from '../../../base/hash.js';
import { messageOf } from '../../../base/text.js';
import { audited } from '../../../incidents/audit/audited.js';
import { Refusal } from '../../../incidents/refusal.js';
import { ask, turnAway } from '../../../incidents/remarks/questions.js';
import type { Service } from '../../../incidents/service.js';
import { findRemark, incidentWithCardAt } from '../../../store/queries/remarks.js';
import { personOf, slackId } from './clicks.js';
import type { SlackDeps } from './deps.js';
import type { Place } from './stored.js';

const NO_THREAD = "I answer questions in an incident's thread. Reply to its card, and mention me there.";

const workspace = { team_id: z.string().nullish(), enterprise_id: z.string().nullish() };

const mentionSchema = z.object({
  ...workspace,
  authorizations: z.array(z.object({ user_id: z.string(), ...workspace })).catch([]),
  event: z.object({
    user: slackId,
    user_team: z.string().nullish(),
    team: z.string().nullish(),
    channel: slackId,
    ts: slackId,
    thread_ts: slackId.nullish(),
    text: z.string(),
    // Two bots could keep each other talking. Slack sends a mention again each time that its message is edited.
    bot_id: z.null().optional(),
    edited: z.null().optional(),
  }),
});

type Mention = z.output<typeof mentionSchema>;

/** Resolves once the question, or its refusal, is stored. If it rejects, Slack should deliver the event again. */
export async function takeMention(deps: SlackDeps, payload: unknown, signal: AbortSignal): Promise<void> {
  const { service } = deps;
  const mention = mentionSchema.safeParse(payload).data;
  if (!mention || mention.event.user === mention.authorizations[0]?.user_id) return;
  const { user, user_team, team, channel, ts, thread_ts } = mention.event;
  const incidentId = thread_ts && (await incidentOfThread(service, { channel, ts: thread_ts }));
  if (!incidentId) return void pointToThreads(deps, mention, signal);
  const key = keyOf([channel, ts]);
  // A repeat changes nothing, and so belongs in no log.
  if (await findRemark(service.store, { key })) return;
  const text = questionIn(mention);
  // In a Slack Connect channel the event itself names the workspace that made the channel, which may not be ours.
  const { team_id, enterprise_id } = mention.authorizations.find((each) => each.team_id) ?? mention;
  const asker = {
    user: { id: user, team_id: user_team ?? team },
    team: team_id ? { id: team_id } : null,
    enterprise: enterprise_id ? { id: enterprise_id } : null,
  };
  try {
    await audited(
      service,
      { who: user, via: 'slack', action: 'ask', subject: incidentId, details: { text } },
      (service) => ask(service, incidentId, { text, key, inThread: true }, personOf(service, asker)),
    );
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    service.log.info('a question was refused', { user, incident: incidentId, reason: error.message });
    await turnAway(service, incidentId, key, user, error.message);
  }
}

async function incidentOfThread({ store }: Service, place: Place): Promise<string | undefined> {
  return (await incidentWithCardAt(store, { place }))?.incident_id;
}

/** The words as they were typed: without the bot's name, and without Slack's markup for links and signs. */
function questionIn({ event, authorizations: [bot] }: Mention): string {
  const withoutBot = bot ? event.text.replaceAll(`<@${bot.user_id}>`, '') : event.text.replace(/<@\w+>/, '');
  return withoutBot
    .replace(/^[\s,:]+/, '')
    .replace(/<([^<>|]*)(?:\|([^<>]*))?>/g, (_, target: string, label: string | undefined) =>
      !label || target === label ? target : target.endsWith(`//${label}`) ? label : `${label} (${target})`,
    )
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll('&amp;', '&');
}

/** Only the asker sees it, so nothing is stored to keep it from being said twice. */
async function pointToThreads({ service, api }: SlackDeps, { event }: Mention, signal: AbortSignal): Promise<void> {
  const { channel, user, thread_ts } = event;
  await api
    .call('chat.postEphemeral', { channel, user, thread_ts, text: NO_THREAD }, signal)
    .catch((error: unknown) => service.log.warn('a mention could not be answered', { error: messageOf(error) }));
}
