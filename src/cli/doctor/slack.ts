// It only reads, so nobody in Slack sees anything.
import { systemClock } from '../../base/clock.js';
import { silentLog } from '../../base/log.js';
import type { Config } from '../../config/types.js';
import { SlackApi } from '../../notify/channels/slack/api.js';
import { channelName, isChannelId, listChannels, type Listing } from '../../notify/channels/slack/channels.js';
import { faultOf, type SlackFault } from '../../notify/channels/slack/errors.js';
import { failed, type Finding, ok, warning } from './finding.js';
import { examineHost } from './hosts.js';

const TIMEOUT_MS = 10_000;
export const NETWORK_CURE = 'check the network, and slack.api_url if it is set';
const BOT_TOKEN_CURE =
  'set slack.bot_token to the Bot User OAuth Token (xoxb-) on the OAuth & Permissions page of the app';
const APP_TOKEN_CURE =
  'turn Socket Mode on, and set slack.app_token to an app-level token (xapp-) with connections:write, from Basic Information';

/** What goes wrong without each scope that only some features need. */
const HELPFUL_SCOPES = {
  'channels:history': 'a message whose reply was lost may be posted twice',
  'groups:history': 'in a private channel, a message whose reply was lost may be posted twice',
  'channels:read': 'channels cannot be checked, and the first message to a channel may be posted twice',
  'usergroups:read': 'members of a group in `approvers` cannot approve',
};
const CHAT_SCOPES = { 'app_mentions:read': 'a question in a thread never reaches tocsin' };
const GRAPH_SCOPES = { 'files:write': 'the graph on a card is a line of text' };

const scopeCure = (scope: string): string =>
  scope in CHAT_SCOPES
    ? 'under Event Subscriptions, subscribe to the bot event app_mention, and reinstall the app'
    : `add the bot scope ${scope} under OAuth & Permissions, and reinstall the app`;

function refused(check: string, fault: SlackFault, cure: string): Finding {
  if (!fault.isTransient) return failed(check, `Slack answered ${fault.message}`, cure);
  const detail = `Slack could not be reached: ${fault.message}`;
  return failed(check, detail, NETWORK_CURE);
}

/** `channels` are the config's and the pipelines'. It never rejects. */
export async function probeSlack(
  config: Pick<Config, 'slack' | 'network'> & Partial<Pick<Config, 'sources' | 'chat'>>,
  channels: readonly string[],
): Promise<Finding[]> {
  if (!config.slack.bot_token) {
    const detail = 'Slack is not configured, so messages go to the log and the console';
    return [warning('bot token', detail, BOT_TOKEN_CURE)];
  }
  const api = new SlackApi(config, systemClock, silentLog, TIMEOUT_MS);
  try {
    const identity = await api.send<{ user?: string; team?: string }>('auth.test', {}).catch(faultOf);
    if (identity instanceof Error) return [refused('bot token', identity, BOT_TOKEN_CURE)];
    const { user = 'tocsin', team = 'the workspace', response_metadata } = identity;
    const scopes = response_metadata?.scopes;
    return [
      ok('bot token', `@${user} in ${team}`),
      ...scopeFindings(scopes, {
        ...(config.sources?.prometheus.length && GRAPH_SCOPES),
        ...(config.chat?.agent && CHAT_SCOPES),
      }),
      await probeClicks(config),
      ...(await probeChannels(api, [...new Set(channels)], user, scopes ?? [])),
    ];
  } finally {
    await api.close();
  }
}

function scopeFindings(scopes: string[] | undefined, ofFeatures: Record<string, string>): Finding[] {
  if (!scopes)
    return [{ check: 'scopes', status: 'warning', detail: "Slack did not list the token's scopes", cure: null }];
  const findings = Object.entries({
    'chat:write': 'nothing can be posted',
    ...HELPFUL_SCOPES,
    ...ofFeatures,
  })
    .filter(([scope]) => !scopes.includes(scope))
    .map(([scope, loss]): Finding => {
      const status = scope === 'chat:write' ? 'failed' : 'warning';
      return { check: 'scopes', status, detail: `without ${scope}, ${loss}`, cure: scopeCure(scope) };
    });
  return findings.length > 0 ? findings : [ok('scopes', scopes.join(', '))];
}

async function probeClicks({ slack: settings, network }: Pick<Config, 'slack' | 'network'>): Promise<Finding> {
  const { app_token, signing_secret } = settings;
  if (app_token) {
    // A client of its own, since this method takes its token only in the header.
    const api = new SlackApi(
      { slack: { ...settings, bot_token: app_token }, network },
      systemClock,
      silentLog,
      TIMEOUT_MS,
    );
    const opened = await api.send<{ url?: string }>('apps.connections.open', {}).catch(faultOf);
    await api.close();
    if (opened instanceof Error) return refused('app token', opened, APP_TOKEN_CURE);
    // The socket has a host of its own. Opening a WebSocket there would take clicks away from the running service.
    const host = await examineHost(network, new URL(opened.url ?? ''), ['clicks']);
    return host.status === 'ok' ? ok('app token', 'clicks come by Socket Mode') : { ...host, status: 'failed' };
  }
  if (signing_secret)
    return ok('buttons', 'clicks come to /slack/events; only a real click can test the signing secret');
  const detail =
    'with neither slack.app_token nor slack.signing_secret, messages have no buttons and no question arrives';
  return warning('buttons', detail, APP_TOKEN_CURE);
}

async function probeChannels(api: SlackApi, channels: string[], bot: string, scopes: string[]): Promise<Finding[]> {
  const seesPrivate = scopes.includes('groups:read');
  const found = new Map<string, Listing>();
  let fault: SlackFault | null = null;
  try {
    const types = seesPrivate ? 'public_channel,private_channel' : 'public_channel';
    // Archived channels can outnumber the rest many times, so they are read only to explain one that is missing.
    for (const exclude_archived of [true, false]) {
      if (found.size === channels.length) break;
      for await (const page of listChannels(api, { types, exclude_archived }, null)) {
        for (const channel of channels) {
          const listing = page.find(({ id, name }) => channel === id || channelName(channel) === name);
          if (listing) found.set(channel, listing);
        }
        if (found.size === channels.length) break;
      }
    }
  } catch (error) {
    fault = faultOf(error);
  }
  return channels.map((channel): Finding => {
    const check = `channel ${channel}`;
    const listing = found.get(channel);
    const invite = `type /invite @${bot} in the channel`;
    if (!listing && (fault || (isChannelId(channel) && !seesPrivate))) {
      const cure = fault?.isTransient ? 'try again in a minute' : scopeCure(fault ? 'channels:read' : 'groups:read');
      return warning(check, `it could not be checked: ${fault?.message ?? 'it may be private'}`, cure);
    }
    if (!listing)
      return failed(
        check,
        'the bot sees no such channel',
        `correct the name; if it is private, ${invite} and give its id`,
      );
    if (listing.is_archived) return failed(check, 'it is archived', 'unarchive it, or choose another');
    if (listing.is_private && !isChannelId(channel))
      return failed(check, 'it is private, so it needs its id', `write ${listing.id} in its place`);
    const mayPost = listing.is_member === true || (scopes.includes('chat:write.public') && !listing.is_private);
    return mayPost ? ok(check, `the bot can post in ${listing.id}`) : failed(check, 'the bot is not a member', invite);
  });
}
