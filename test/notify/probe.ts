import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { Network } from '../../src/base/connections.js';
import { systemClock } from '../../src/base/clock.js';
import { silentLog } from '../../src/base/log.js';
import { probeSlack } from '../../src/cli/doctor/slack.js';
import { SlackApi } from '../../src/notify/channels/slack/api.js';
import { startSlack } from '../support/slack.js';

const manifest = parse(readFileSync('deploy/slack-manifest.yaml', 'utf8'));
const faults = (findings) =>
  findings
    .filter(({ status }) => status !== 'ok')
    .map(({ check, status, detail, cure }) => `${status} ${check}: ${detail}; ${cure}`);

describe('probing Slack', () => {
  let slack;
  beforeAll(async () => {
    const channels = {
      incidents: {},
      other: { is_member: false },
      old: { is_archived: true },
      secret: { is_private: true },
    };
    slack = await startSlack({ channels, scopes: manifest.oauth_config.scopes.bot });
  });
  afterAll(() => slack.close());

  test('an app made from the manifest passes, and nothing is posted', async () => {
    const findings = await probeSlack({ slack: slack.socketConfig, network: new Network({}) }, [
      '#incidents',
      slack.channel('secret').id,
    ]);
    expect(findings.map(({ status }) => status)).toEqual(Array(5).fill('ok'));
    expect([slack.messages, slack.connected]).toEqual([[], 0]);
  });

  test('each fault comes with its cause and its cure', async () => {
    const probe = async (settings, channels = []) =>
      faults(await probeSlack({ slack: { ...slack.socketConfig, ...settings }, network: new Network({}) }, channels));
    expect(await probe({}, ['#other', '#old', '#secret', '#typo'])).toEqual([
      expect.stringMatching(/^failed channel #other: .*not a member.*\/invite @tocsin/),
      expect.stringMatching(/^failed channel #old: it is archived/),
      expect.stringMatching(/^failed channel #secret: .*write C04/),
      expect.stringMatching(/^failed channel #typo: .*no such channel/),
    ]);
    expect(await probe({ bot_token: 'xoxb-wrong' })).toEqual([
      expect.stringMatching(/^failed bot token: .*invalid_auth.*xoxb-/),
    ]);
    expect(await probe({ app_token: slack.config.bot_token })).toEqual([
      expect.stringMatching(/^failed app token: .*connections:write/),
    ]);
    slack.fail('auth.test', 503);
    expect(await probe({})).toEqual([expect.stringMatching(/could not be reached: HTTP 503/)]);
    slack.scopes = ['channels:history', 'groups:history', 'usergroups:read'];
    expect(await probe({}, ['#incidents'])).toEqual([
      expect.stringMatching(/^failed scopes: without chat:write/),
      expect.stringMatching(/^warning scopes: without channels:read/),
      expect.stringMatching(/^warning channel #incidents: it could not be checked/),
    ]);
  });

  test('the scope for mentions is asked for only where an agent takes questions', async () => {
    slack.scopes = manifest.oauth_config.scopes.bot.filter((scope) => scope !== 'app_mentions:read');
    const probe = async (chat) =>
      faults(await probeSlack({ slack: slack.socketConfig, network: new Network({}), chat }, []));
    expect(await probe({})).toEqual([]);
    expect(await probe({ agent: 'triage' })).toEqual([
      expect.stringMatching(/without app_mentions:read.*bot event app_mention/),
    ]);
  });

  test('a channel is found among many thousands, and one that Slack would not list is not called missing', async () => {
    const large = await startSlack({ channels: {} });
    for (let index = 0; index < 12_000; index++) large.addChannel(`team-${index}`);
    const probe = async (channel) =>
      faults(await probeSlack({ slack: large.socketConfig, network: new Network({}) }, [channel]));
    const found = [await probe('#team-11999'), await probe('#team-11999')];
    await large.close();
    expect(found).toEqual([[], [expect.stringMatching(/^warning channel #team-11999: .*ratelimited; try again/)]]);
  });

  test('a call that hangs is given up, as one that may have arrived', async () => {
    const api = new SlackApi({ slack: slack.config, network: new Network({}) }, systemClock, silentLog, 50);
    slack.fail('auth.test', 'hang');
    await expect(api.send('auth.test', {})).rejects.toMatchObject({ kind: 'unsure', message: 'no answer' });
    await api.close();
  });
});
