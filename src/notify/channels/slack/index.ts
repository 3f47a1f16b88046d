// Slack as a channel. Its libraries are large, so connection.ts is loaded only when `slack.bot_token` is set.
import { messageOf } from '../../../base/text.js';
import type { Config } from '../../../config/types.js';
import { Refusal } from '../../../incidents/refusal.js';
import { isSlackGroup } from '../../../pipeline/people.js';
import type { ChatChannel, LaneSender } from '../../channel.js';
import type { SlackConnection } from './connection.js';
import { EDIT_LANE, POST_LANE } from './stored.js';

export function slackChannel({ bot_token, app_token, signing_secret }: Config['slack']): ChatChannel {
  let loading: Promise<SlackConnection> | undefined;
  let slack: SlackConnection | undefined;
  const loaded = (): Promise<SlackConnection> => loading ?? Promise.reject(new Error('Slack is not configured'));
  return {
    name: 'slack',
    title: 'Slack',
    isConfigured: Boolean(bot_token),
    addressOf: (_, { channel }) => ({ destination: channel, lane: POST_LANE + channel }),
    senderFor(lane) {
      if (!bot_token || (lane !== EDIT_LANE && !lane.startsWith(POST_LANE))) return null;
      let sender: LaneSender | undefined;
      return async (signal) => (sender ??= (await loaded()).senderFor(lane))(signal);
    },
    clickEndpoint:
      bot_token && signing_secret && !app_token
        ? { path: '/slack/events', handler: async (...args) => (await loaded()).handleEvent(...args) }
        : null,
    async isInGroup(user, names) {
      const groups = names.filter(isSlackGroup);
      const lookups = await Promise.allSettled(groups.map(async (group) => (await loaded()).groups.members(group)));
      if (lookups.some((lookup) => lookup.status === 'fulfilled' && lookup.value.has(user))) return true;
      if (lookups.every((lookup) => lookup.status === 'fulfilled')) return false;
      throw new Refusal('forbidden', 'Slack could not say who is in the approver groups; try again in a moment');
    },
    async start(deps) {
      if (!bot_token) return;
      loading = import('./connection.js').then(({ SlackConnection }) => (slack = new SlackConnection(deps)));
      await loading
        .then((connection) => connection.start())
        .catch((error: unknown) => {
          deps.onFailure('the Slack libraries could not be loaded');
          deps.service.log.error('the Slack libraries could not be loaded', { error: messageOf(error) });
        });
    },
    health: () =>
      slack?.health() ?? {
        api: { status: bot_token ? 'starting' : 'off', error: null },
        socket: app_token && bot_token ? 'connecting' : 'off',
      },
    finishClicks: async () => slack?.finishClicks(),
    close: async () => slack?.close(),
  };
}
