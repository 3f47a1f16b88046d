import { describe, expect, test } from '@jest/globals';
import { KnownChannels } from '../../src/notify/channels/slack/channels.js';
import { SlackApi } from '../../src/notify/channels/slack/api.js';
import { PostLane } from '../../src/notify/channels/slack/posts.js';
import { SlackStatus } from '../../src/notify/channels/slack/status.js';
import { StoreUnavailable } from '../../src/store/store.js';
import { ONCALL, restart, signOff, startWorld, triage } from './world.js';

const ask = { steps: [signOff(), restart] };
const heads = (slack) => slack.messages.map(({ body }) => /\*([^*]+)\*/.exec(body)[1]);
const postsOf = (slack) => slack.calls.filter(({ method }) => method === 'chat.postMessage');

describe('delivery to Slack', () => {
  test("an hour's outage loses nothing, through a restart, and `undelivered` tells someone meanwhile", async () => {
    const config = { notifications: { undelivered: { channel: 'webhook', config: { url: '${TARGET_URL}/page' } } } };
    const world = await startWorld({ pipelines: { ask }, config, clicks: 'http', before: (slack) => slack.outage() });
    const { slack, target, fire, resolve, pass, drained, health, messagesOf } = world;
    const doubt = await fire('Doubt', { score: '0.3' });
    await fire('Asked', { p: 'ask' });
    await pass(280_000, 10_000);
    expect(target.requests).toEqual([]);
    await world.eventually('two pages', () => target.requests.length === 2, 1000);
    await resolve('Doubt', { score: '0.3' });
    await world.stop();
    await world.start();
    await pass(3_600_000, 60_000);
    expect(await health()).toMatchObject({ slack: { status: 'unreachable' }, outbox: { depth: 6 } });
    expect((await messagesOf(doubt)).filter(({ channel }) => channel === 'slack').map(({ status }) => status)).toEqual(
      Array(3).fill('pending'),
    );

    slack.recover();
    await drained();
    const threadOf = (name) => slack.messages.filter(({ body }) => body.includes(name));
    expect(heads({ messages: threadOf('Doubt') })).toEqual(['Resolved: Doubt', 'Escalated: Doubt', 'Resolved: Doubt']);
    expect(heads({ messages: threadOf('Asked') })).toEqual([
      'Firing: Asked',
      'Approval expired: Asked',
      'Escalated: Asked',
    ]);
    expect(slack.find('Approval expired')).toMatchObject({ buttons: [], notified: [] });
    expect(target.requests.map(({ body }) => JSON.parse(body).text).join()).toMatch(
      /Slack has not taken this escalation for 5 min/,
    );
    expect(target.requests).toHaveLength(3);
    expect((await health()).slack).toEqual({ status: 'ok', error: null });
  });

  test('a post whose reply was lost is found, and one that never arrived is sent again', async () => {
    const { slack, fire, resolve, posted, drained, pass } = await startWorld();
    for (const fault of ['lost', 'cut', 'html', 500, 'internal_error', 'lost']) slack.fail('chat.postMessage', fault);
    await fire('Once', { score: '0.3' });
    await drained();
    await posted('Escalated: Once');
    // Slack goes away altogether before the look.
    slack.fail('chat.postMessage', 'lost');
    slack.fail('*', 503, Infinity);
    await resolve('Once', { score: '0.3' });
    await pass(300_000, 5000);
    slack.recover();
    await drained();
    await posted('Resolved after');
    expect(heads(slack)).toEqual(['Resolved: Once', 'Escalated: Once', 'Resolved: Once']);
  });

  test('a post in flight at a stop is looked for at the next start; where looking is refused, it is sent again', async () => {
    const world = await startWorld();
    const { slack, fire, posted, drained } = world;
    slack.fail('chat.postMessage', 'stall');
    await fire('Stalled', { p: 'none' });
    await posted('Stalled');
    await world.tocsin.app.messaging.stop(0);
    await world.stop();
    await world.start();
    await drained();
    expect(heads(slack)).toEqual(['Firing: Stalled']);

    slack.scopes = ['chat:write'];
    slack.fail('chat.postMessage', 'lost');
    await fire('Blind', { p: 'none' });
    await drained();
    expect(slack.findAll('Blind')).toHaveLength(2);
  });

  test('a 429 is waited out, and is never reported through Slack', async () => {
    const { slack, fire, posted, drained } = await startWorld();
    slack.fail('chat.postMessage', { retryAfter: 20 });
    await fire('Limited', { score: '0.3' });
    await posted('Escalated: Limited');
    await drained();
    const [refused, next] = postsOf(slack);
    expect(next.at - refused.at).toBeGreaterThanOrEqual(20_000);
    expect(postsOf(slack).map(({ outcome }) => outcome)).toEqual([{ retryAfter: 20 }, 'ok', 'ok']);
  });

  test('refused blocks go as plain text, and a message that Slack never takes does not block the rest', async () => {
    const { slack, tocsin, fire, posted, messagesOf, eventually } = await startWorld({
      pipelines: { ask },
      clicks: 'http',
    });
    const { id } = await fire('Plain', { p: 'ask' });
    await posted('Firing: Plain');
    slack.fail('chat.postMessage', 'invalid_blocks');
    const request = await posted('Approval needed');
    expect(request.notified).toEqual([ONCALL]);
    await eventually('an edit to bring the buttons', () => request.buttons.length === 2);
    expect(request.earlier[0]).toMatch(/Restart Plain\?.*Decide in the console.*short form/s);
    expect((await messagesOf({ id })).map(({ status }) => status)).toEqual(['delivered', 'delivered']);

    slack.fail('chat.postMessage', 'never_heard_of_it', 6);
    const cursed = await fire('Cursed', { p: 'none' });
    await fire('Next', { p: 'none' });
    await posted('Firing: Next');
    expect(await messagesOf(cursed)).toMatchObject([{ status: 'failed', error: 'Slack: never_heard_of_it' }]);
    expect(tocsin.logged).toContainEqual(
      expect.objectContaining({ message: expect.stringContaining('Firing: Cursed') }),
    );
  });

  test('a channel that refuses us is replaced by the default one, and the record says why', async () => {
    const pipelines = Object.fromEntries(
      ['typo', 'team'].map((p) => [p, { slack: { channel: `#${p}` }, steps: [triage] }]),
    );
    const world = await startWorld({ pipelines, slack: { channels: { incidents: {}, team: {} } } });
    const { slack, fire, resolve, posted, messagesOf, drained, eventually } = world;
    const lost = await fire('Lost', { p: 'typo', score: '0.3' });
    expect(await posted('Escalated: Lost')).toMatchObject({ channelName: '#incidents', notified: [ONCALL] });
    expect(slack.find('Firing: Lost').body).toContain(
      'This was meant for #typo, but Slack answered channel_not_found.',
    );
    expect((await messagesOf(lost))[0]).toMatchObject({
      status: 'delivered',
      error: expect.stringContaining('channel_not_found'),
    });

    await fire('Moved', { p: 'team' });
    await posted('Completed: Moved');
    slack.channel('#team').is_archived = true;
    await resolve('Moved', { p: 'team' });
    const reply = await posted('Nothing fires any more');
    expect(reply).toMatchObject({ channelName: '#incidents', thread_ts: slack.find('is_archived').ts });

    slack.channel('#incidents').is_member = false;
    await fire('Held', { p: 'none' });
    await eventually(
      'the refusal',
      async () => (await world.health()).slack.error === 'Slack: not_in_channel for #incidents',
    );
    slack.channel('#incidents').is_member = true;
    await drained();
    expect(slack.findAll('Held')).toHaveLength(1);
  });

  test('a deleted card is posted anew, and bad credentials hold the queue', async () => {
    const { slack, fire, resolve, posted, health, pass, drained } = await startWorld();
    await fire('Deleted', { p: 'none' });
    slack.delete(await posted('Firing: Deleted'));
    await resolve('Deleted', { p: 'none' });
    await posted('Resolved after');
    await posted('Nothing fires any more');
    await drained();

    slack.fail('*', 'token_revoked', Infinity);
    await fire('Held', { score: '0.3' });
    await pass(600_000, 10_000);
    expect(await health()).toMatchObject({
      slack: { status: 'unauthorized', error: 'Slack: token_revoked' },
      outbox: { depth: 2 },
    });
    slack.recover();
    expect((await posted('Escalated: Held')).blocks).not.toEqual([]);
  });

  test.each(['deleted', 'archived'])('an open request follows its card, when that was %s', async (how) => {
    const pipelines = { ask: { steps: [signOff()], slack: { channel: '#team' } } };
    const { slack, tocsin, fire, posted, pass, drained } = await startWorld({ pipelines, clicks: 'http' });
    const { id } = await fire('Moved', { p: 'ask' });
    await posted('Approval needed');
    await pass(5000);
    if (how === 'deleted') slack.delete(slack.cards[0]);
    else slack.channel('team').is_archived = true;
    await tocsin.post(`/api/incidents/${id}/acknowledge`);
    await pass(20_000);
    await drained();

    const card = slack.cards.at(-1);
    expect(card.body).toContain('Decide 1 approval in the thread');
    expect(slack.repliesTo(card).filter(({ buttons }) => buttons.includes('Approve'))).toHaveLength(1);
  });

  test('a database that fails between a post and its record causes no duplicate', async () => {
    const { slack, tocsin, fire, posted, pass, drained } = await startWorld();
    const { store } = tocsin.app.service;
    const write = store.write.bind(store);
    let down = true;
    store.write = (work) =>
      down && slack.messages.length > 0 ? Promise.reject(new StoreUnavailable('full')) : write(work);
    await fire('Full', { p: 'none' });
    await posted('Firing: Full');
    await pass(10_000, 1000);
    down = false;
    await drained();
    expect(heads(slack)).toEqual(['Firing: Full']);
  });

  test('a leader that froze after choosing a post sends nothing when it wakes', async () => {
    const { clock, slack, tocsin, fire, posted, drained, eventually, messagesOf } = await startWorld();
    const { service } = tocsin.app;
    slack.fail('chat.postMessage', { retryAfter: 5 });
    const receipt = await fire('Contested', { p: 'none' });
    await eventually('the 429', async () => (await messagesOf(receipt))[0].error, 0);
    let thaw;
    let frozen;
    const write = async (work) => {
      await (frozen ??= new Promise((resolve) => (thaw = resolve)));
      return service.store.write(work);
    };
    const store = Object.assign(Object.create(service.store), { write });
    const api = new SlackApi(service.config, clock, service.log, 1000);
    const delivery = {
      service: { ...service, store },
      api,
      channels: new KnownChannels(clock),
      status: new SlackStatus(service.log, () => {}),
    };
    const turn = new PostLane(delivery, 'slack:#incidents').next(new AbortController().signal);
    await eventually('the old leader to freeze', () => thaw, 0);
    await posted('Contested');
    await drained();
    thaw();
    await turn;
    await api.close();
    expect(postsOf(slack)).toHaveLength(2);
  });
});
