import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { systemClock } from '../../src/base/clock.js';
import { silentLog } from '../../src/base/log.js';
import { InProcessQueue } from '../../src/worker/queue/in-process.js';
import { IntakeFirst } from '../../src/worker/queue/intake-first.js';
import { until } from '../support/until.js';

test('runs start one at a time while alerts keep arriving, all at once after a lull, and always in order', async () => {
  const intake = new IntakeFirst();
  const started = [];
  const order = Array.from({ length: 50 }, (_, run) => run);
  intake.noteArrival();
  for (const run of order) intake.giveWay(() => started.push(run));
  expect(started).toEqual([0]);
  for (const count of [2, 3, 4]) {
    intake.noteArrival();
    await nextTurn();
    expect(started).toHaveLength(count);
  }
  await nextTurn();
  expect(started).toHaveLength(5);
  await nextTurn();
  await nextTurn();
  expect(started).toEqual(order);
});

test('a critical alert starts next, although warnings that gave way to the webhook hold every free slot', async () => {
  const queue = new InProcessQueue(8, systemClock, silentLog);
  const started = [];
  await queue.start(({ id }) => new Promise(() => started.push(id)));
  const wake = (id, priority) => queue.wake({ id, incident_id: id, priority });
  for (let n = 0; n < 20; n++) wake(`warning ${n}`, 3);
  await nextTurn();
  const before = [...started];
  wake('critical', 1);
  await until('the slots to fill', () => started.length === 8);
  expect(before.length).toBeLessThan(4);
  expect(started[before.length]).toBe('critical');
  expect(started.filter((id) => id !== 'critical')).toEqual(Array.from({ length: 7 }, (_, n) => `warning ${n}`));
});
