import { describe, expect, test } from '@jest/globals';
import { StoreUnavailable } from '../../src/store/store.js';
import { signed } from '../support/slack.js';
import { ONCALL, restart, signOff, startWorld } from './world.js';

const pipelines = {
  ask: { steps: [signOff(), restart] },
  pair: { steps: [signOff({ min_approvals: 2 }), restart] },
};
const approvals = { approvers: ['U0ANA', ONCALL] };
const settings = { pipelines, config: { approvals }, slack: { groups: { [ONCALL]: ['U0BEN'] } } };

async function asked({ fire, posted }, name, p = 'ask') {
  await fire(name, { p });
  const request = await posted(`Approval needed: ${name}`);
  return { request, approve: request.actions[0], reject: request.actions[1] };
}

test('a click is answered where it was made: in the thread, or beside the card', async () => {
  const world = await startWorld({ ...settings, clicks: 'http' });
  const { slack } = world;
  const { request } = await asked(world, 'Leak');
  const [card] = slack.cards;
  expect(request.text).toContain('they are in the thread');
  await slack.click(request, 'Approve', 'U0EVE');
  await slack.click(request, 'Approve', 'U0EVE', { payload: { response_url: null } });
  await slack.click(card, 'Acknowledge', 'U0ANA', { payload: { message: { ts: card.ts, thread_ts: card.ts } } });
  expect(slack.ephemerals.map(({ thread_ts }) => thread_ts)).toEqual([card.ts, card.ts, undefined]);
});

/** Holds every write until the returned function is called. */
function holdWrites({ tocsin }) {
  const { store } = tocsin.app.service;
  const write = store.write.bind(store);
  const held = [];
  store.write = (work) => new Promise((resolve) => held.push(resolve)).then(() => write(work));
  return () => (delete store.write, held.forEach((release) => release()));
}

test("the stand-in does not take another click's answer for that of a click which got none", async () => {
  const world = await startWorld({ ...settings, clicks: 'http' });
  const { slack, eventually } = world;
  const { request } = await asked(world, 'Leak');
  const release = holdWrites(world);
  let isAcked = false;
  const clicking = slack.click(request, 'Approve', 'U0ANA', { onAck: () => (isAcked = true) });
  await eventually('the acknowledgement', () => isAcked);
  slack.call('chat.postEphemeral', { channel: request.channel, user: 'U0ANA', text: 'You acknowledged it.' });
  release();
  expect(await clicking).toBe('You approved it.');
});

describe.each(['socket', 'http'])('clicks by %s', (clicks) => {
  // Slack shows an error for a click that is not acknowledged, and nothing for one that a crash then loses.
  test('a click is acknowledged only once its clicker has been told what came of it, or that this is not known yet', async () => {
    const world = await startWorld({ ...settings, clicks });
    const { slack, eventually } = world;
    const { request, approve } = await asked(world, 'Leak');
    const toldAtAck = [];
    const onAck = () => toldAtAck.push(slack.ephemerals.at(-1)?.text);
    await slack.click(request, approve, 'U0EVE', { onAck });

    const release = holdWrites(world);
    const clicking = slack.click(request, approve, 'U0ANA', { onAck });
    await eventually('the acknowledgement', () => toldAtAck.length === 2, 20);
    release();
    expect(toldAtAck).toEqual([
      expect.stringContaining('you are not an approver'),
      expect.stringMatching(/still working on your click.*may not have counted/),
    ]);
    expect(await clicking).toBe('You approved it.');
  });

  test('a click whose answer Slack does not take is acknowledged all the same', async () => {
    const world = await startWorld({ ...settings, clicks });
    const { slack, eventually } = world;
    const { request } = await asked(world, 'Leak');
    slack.fail('response_url', 'hang');
    let isAcked = false;
    const clicking = slack.click(request, 'Approve', 'U0ANA', { onAck: () => (isAcked = true) });
    await eventually('the acknowledgement', () => isAcked && slack.calls.some(({ outcome }) => outcome === 'hang'));
    slack.recover();
    expect(await clicking).toBe('You approved it.');
  });

  test('strangers, outsiders, double clicks and clicks at once get answers, and one restart is sent', async () => {
    const world = await startWorld({ ...settings, clicks });
    const { slack, target, posted } = world;
    const { request, approve } = await asked(world, 'Leak');
    expect(request).toMatchObject({ broadcast: true, notified: [ONCALL] });
    expect(request.body).toContain('/restart"');
    expect(request.body).toContain('"why": "Leak on some host"');

    expect(await slack.click(request, 'Approve', 'U0EVE')).toMatch(/Nothing was changed: you are not an approver/);
    expect(await slack.click(request, 'Reject', 'U0EVE')).toMatch(/not an approver/);
    expect(await slack.click(request, 'Approve', 'U0ANA', { team: 'T0OTHER' })).toMatch(
      /not a member of this workspace/,
    );
    expect(target.requests).toEqual([]);

    const answers = await Promise.all(['U0ANA', 'U0BEN', 'U0ANA'].map((user) => slack.click(request, approve, user)));
    expect(answers.filter((answer) => answer === 'You approved it.')).toHaveLength(1);
    expect(answers.filter((answer) => answer.includes('already approved'))).toHaveLength(2);
    await posted('`restart` was done');
    await posted('Approved: Leak');
    expect(request.buttons).toEqual([]);
    expect(target.requests).toHaveLength(1);
  });

  test('a click after the resolve or after expiry changes nothing, and a restart forgets no vote', async () => {
    const world = await startWorld({ ...settings, clicks });
    const { slack, target, resolve, posted, pass } = world;
    const [gone, slow, pair] = [
      await asked(world, 'Gone'),
      await asked(world, 'Slow'),
      await asked(world, 'Pair', 'pair'),
    ];
    await resolve('Gone', { p: 'ask' });
    expect(await slack.click(gone.request, gone.approve, 'U0ANA')).toMatch(/it was withdrawn/);
    await posted('Approval withdrawn: Gone');

    expect(await slack.click(pair.request, 'Approve', 'U0ANA')).toMatch(/1 of the 2/);
    await posted('1 of 2 approvals so far: <@U0ANA>');
    await world.stop();
    await world.start();
    expect(await slack.click(pair.request, 'Approve', 'U0ANA')).toMatch(/you have already approved/);
    expect(await slack.click(pair.request, 'Reject', 'U0BEN')).toBe('You rejected it.');
    await posted('Rejected by <@U0BEN>');

    await pass(1_800_000, 300_000);
    expect(await slack.click(slow.request, slow.approve, 'U0ANA')).toMatch(/it has expired/);
    await posted('Approval expired: Slow');
    expect([gone, slow, pair].flatMap(({ request }) => request.buttons)).toEqual([]);
    expect(target.requests).toEqual([]);
  });
});

describe('buttons', () => {
  test('any colleague may acknowledge, and only approvers re-run or silence', async () => {
    const config = { approvals, alertmanager: { url: '${TARGET_URL}' } };
    const { tocsin, slack, target, fire, posted } = await startWorld({ ...settings, config, clicks: 'http' });
    await fire('Doubt', { score: '0.3' });
    const card = await posted('Someone needs to look');
    const [acknowledge] = card.actions;
    expect(card.buttons).toEqual(['Acknowledge', 'Re-run', 'Silence', 'Re-run with a hint…', 'Add a note…', 'Close…']);
    expect(await slack.click(card, acknowledge, 'U0OUT', { team: 'T0OTHER' })).toMatch(/not a member/);
    const inGrid = { team: 'T0OTHER', payload: { enterprise: { id: 'E0GRID' } } };
    expect(await slack.click(card, acknowledge, 'U0OUT', inGrid)).toMatch(/not an approver/);
    expect(await slack.click(card, acknowledge, 'U0EVE')).toBe('You acknowledged it.');
    expect(await slack.click(card, acknowledge, 'U0ANA')).toBe('It was already acknowledged by <@U0EVE>.');
    for (const button of ['Re-run', 'Silence'])
      expect(await slack.click(card, button, 'U0EVE')).toMatch(/not an approver/);
    const posts = () => target.requests.filter(({ method }) => method === 'POST');
    expect(posts()).toEqual([]);
    expect(await slack.click(card, 'Re-run', 'U0BEN')).toBe('A new run is queued.');
    expect(await slack.click(card, 'Silence', 'U0ANA')).toMatch(/silenced/);
    await posted('Silenced by <@U0ANA>');
    await posted(':eyes: Acknowledged by <@U0EVE>');
    expect(posts().map(({ url }) => url)).toEqual(['/api/v2/silences']);
    expect((await tocsin.all('audit')).map(({ who, action, outcome }) => `${who} ${action} ${outcome}`)).toEqual([
      'U0ANA silence done',
      'U0ANA silence begun',
      'U0BEN rerun done',
      'U0EVE silence refused',
      'U0EVE rerun refused',
      'U0ANA acknowledge done',
      'U0EVE acknowledge done',
      'U0OUT acknowledge refused',
      'U0OUT acknowledge refused',
    ]);
  });

  test('a refusal names the approvers, and whoever approves during a pause is told of it', async () => {
    const world = await startWorld({ ...settings, clicks: 'http' });
    const { slack, target, tocsin } = world;
    const { request } = await asked(world, 'Held');
    expect(await slack.click(request, 'Approve', 'U0EVE')).toContain(`that takes <@U0ANA>, <!subteam^${ONCALL}>`);
    await tocsin.post('/api/pause');
    expect(await slack.click(request, 'Approve', 'U0ANA')).toMatch(/^You approved it. But oncall has paused/);
    expect((await world.posted('Approved: Held')).body).toContain('`restart` was cleared to send:');
    expect(target.requests).toEqual([]);

    const body = `payload=${encodeURIComponent('{"type":"block_actions","user":{"id":"U0EVE"},"actions":[{"action_id":"x"}]}')}`;
    const headers = { ...signed(body), 'content-type': 'application/x-www-form-urlencoded; charset=UTF-8' };
    expect((await fetch(slack.eventsUrl, { method: 'POST', headers, body })).status).toBe(200);
  });

  test('with no approvers nobody in Slack approves; a forged click, a foreign response_url and a dead database are handled', async () => {
    const world = await startWorld({ pipelines, clicks: 'http' });
    const { slack, target, tocsin } = world;
    const { request, approve } = await asked(world, 'Guarded');
    const elsewhere = { payload: { response_url: `${target.url}/collect` } };
    expect(await slack.click(request, 'Approve', 'U0ANA', elsewhere)).toMatch(/that takes an operator/);
    expect(await slack.click(request, { ...approve, value: 'unknown' }, 'U0ANA')).toMatch(/there is no approval/);
    expect(await slack.click(request, { ...approve, action_id: 'launch' }, 'U0ANA')).toMatch(
      /does not know this button/,
    );
    expect(target.requests).toEqual([]);

    const body = 'payload=%7B%7D';
    for (const headers of [signed(body, 'a guess'), signed(body, undefined, 1_000_000), {}]) {
      expect((await fetch(slack.eventsUrl, { method: 'POST', headers, body })).status).toBe(401);
    }

    const { store } = tocsin.app.service;
    store.write = () => Promise.reject(new StoreUnavailable('full'));
    slack.fail('response_url', 500);
    expect(await slack.click(slack.cards[0], 'Acknowledge', 'U0ANA')).toMatch(/cannot reach its database/);
    delete store.write;
  });

  test('the socket comes back after whatever Slack does, and alerts are taken meanwhile', async () => {
    const before = (slack) =>
      [408, 'invalid_auth', 'html', 'cut'].forEach((fault) => slack.fail('apps.connections.open', fault));
    const world = await startWorld({ ...settings, clicks: 'socket', before });
    const { slack, tocsin, eventually, health } = world;
    const socketIs = (state) =>
      eventually(`the socket to be ${state}`, async () => (await health()).socket === state, 1000);
    await socketIs('disconnected');
    const { request } = await asked(world, 'Flaky');
    await socketIs('connected');
    const opens = () => slack.calls.filter(({ method }) => method === 'apps.connections.open').length;
    for (const frame of [null, { type: 'interactive' }, { type: 'events_api', payload: {} }]) slack.sendFrame(frame);
    for (const drop of [
      () => slack.cutSockets(),
      () => slack.sendFrame({ type: 'disconnect', reason: 'refresh_requested' }),
    ]) {
      const before = opens();
      drop();
      await eventually('a new socket', () => opens() > before, 1000);
      await socketIs('connected');
    }
    expect(await slack.click(request, 'Approve', 'U0ANA')).toBe('You approved it.');
    expect(slack.connected).toBe(1);
    expect((await tocsin.request('POST', '/slack/events')).status).not.toBe(200);
  });
});
