import { expect, test } from '@jest/globals';
import { shiftWaits } from '../../src/store/queries/clock.js';
import { restart, signOff, startWorld } from './world.js';

const HOUR = 3_600_000;

/** A time that is worked out before its transaction is then an hour off. */
function stepBeforeEachWrite({ tocsin, clock: wall }, ms) {
  const { store, clock } = tocsin.app.service;
  const write = store.write.bind(store);
  store.write = (work) =>
    write(async (tx) => {
      await shiftWaits(tx, ms, clock.now());
      wall.step(ms);
      clock.moveBy(ms);
      return work(tx);
    });
}

test('a request that went out in its short form gets its buttons, though the clock steps back before every write', async () => {
  const pipelines = { ask: { steps: [signOff({ approvers: ['U0ANA'] }), restart] } };
  const world = await startWorld({ pipelines, clicks: 'http' });
  const { slack, target, fire, eventually, posted } = world;
  stepBeforeEachWrite(world, -HOUR);
  const call = slack.call.bind(slack);
  slack.call = (method, args) =>
    method === 'chat.postMessage' && args.thread_ts && args.blocks ? 'invalid_blocks' : call(method, args);
  const began = world.clock.monotonic();
  await fire('Leak', { p: 'ask' });
  const request = await posted('Approval needed: Leak');
  await eventually('its buttons', () => request.buttons.includes('Approve'));
  await slack.click(request, 'Approve', 'U0ANA');
  await posted('Approved: Leak');
  await eventually('the restart', () => target.requests.length === 1);
  expect(world.clock.monotonic() - began).toBeLessThan(HOUR / 4);
});

test('a page that fails is tried again and then resolved, though the clock steps back before every write', async () => {
  const hook = { channel: 'webhook', config: { url: '${TARGET_URL}/page' } };
  const config = { notifications: { escalate: hook, resolved: hook } };
  const world = await startWorld({ config, slack: null });
  const { target, tocsin, fire, resolve, eventually } = world;
  stepBeforeEachWrite(world, -HOUR);
  target.answer = () => ({ status: target.requests.length <= 2 ? 503 : 202 });
  const began = world.clock.monotonic();
  await tocsin.ended((await fire('Paged', { score: '0.3' })).run_id);
  await resolve('Paged', { score: '0.3' });
  await eventually('the resolve', () => target.requests.length === 4, 1000);
  expect(world.clock.monotonic() - began).toBeLessThan(HOUR / 4);
});
