import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { decideApproval } from '../../src/incidents/approvals/decide.js';
import { chatPerson } from '../../src/incidents/people.js';
import { dueMessages, markShown } from '../../src/store/queries/deliveries.js';
import { findCard } from '../../src/store/queries/outbox.js';
import { ONCALL, restart, signOff, startWorld } from './world.js';

/** A chat channel with lanes, places and groups that look nothing like Slack's. */
function boardChannel(posted) {
  return {
    name: 'board',
    isConfigured: true,
    addressOf: (_, { channel }) => ({ destination: channel, lane: 'board' }),
    isInGroup: async (user, names) => user === 'ana' && names.includes(ONCALL),
    senderFor(lane, { service: { store, clock } }) {
      return async () => {
        const [message] = await dueMessages(store, { lane, by: clock.now(), limit: 1 });
        if (!message) return null;
        const place = message.place ?? { number: posted.push(message) };
        await store.write((tx) => markShown(tx, { ...message, place, now: clock.now() }));
        return 0;
      };
    },
  };
}

describe('channels', () => {
  test('another chat channel carries an approval, with its own lanes, places and groups', async () => {
    const pipelines = { ask: { steps: [signOff({ approvers: [ONCALL] }), restart] } };
    const { tocsin, target, fire, eventually, drained } = await startWorld({ pipelines, slack: null });
    const { service } = tocsin.app;
    const posted = [];
    Object.assign(service.notifier.channels.chat, boardChannel(posted));

    const { id } = await fire('Asked', { p: 'ask' });
    const request = await eventually('the request', () => posted.find(({ kind }) => kind === 'approval'));
    expect(request.content).toMatchObject({ channel: 'board', mention: [ONCALL] });
    const approve = (user) =>
      decideApproval(service, request.subject, chatPerson(service.config, user), { decision: 'approve' });
    await expect(approve('bo')).rejects.toThrow('you are not an approver');
    await approve('ana');
    await eventually('the ending', () => posted.some(({ kind }) => kind === 'ending'));
    await drained();

    expect(target.requests.map(({ url }) => url)).toEqual(['/restart']);
    expect((await findCard(service.store, id)).place).toEqual({
      number: posted.findIndex(({ kind }) => kind === 'card') + 1,
    });
  });

  test('messages left for a channel that is no longer configured go to the log', async () => {
    const world = await startWorld({ before: (slack) => slack.outage() });
    const { tocsin, fire, eventually, messagesOf, drained } = world;
    const receipt = await fire('Left', { score: '0.3' });
    await eventually('the escalation', async () => (await messagesOf(receipt)).length === 2);
    await world.stop();
    const { configFile } = tocsin.site;
    writeFileSync(configFile, readFileSync(configFile, 'utf8').replace(/^ +bot_token:.*\n/m, ''));
    await world.start();
    await drained();

    const left = (await messagesOf(receipt)).filter(({ channel }) => channel === 'slack');
    expect(left.map(({ error }) => error)).toEqual(
      Array(2).fill('Slack is no longer configured, so it went to the log'),
    );
    expect(tocsin.logged).toContainEqual(expect.objectContaining({ level: 'warn', kind: 'escalation' }));
  });
});
