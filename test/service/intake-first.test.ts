import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { IntakeFirst } from '../../src/worker/queue/intake-first.js';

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
