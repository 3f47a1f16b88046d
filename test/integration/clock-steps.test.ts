// Replicas on one PostgreSQL, of which one has seen the clock step and the other has not looked yet.
import { expect, test } from '@jest/globals';
import { VirtualClock } from '../../src/base/virtual-clock.js';
import { Timekeeper } from '../../src/worker/timekeeper.js';
import { openPostgres } from '../../src/store/postgres/index.js';
import { startPostgres } from '../support/postgres.js';
import { use } from '../support/use.js';

const HOUR = 3_600_000;

test('no replica stores a time by the old clock after a step, and only one takes the step', async () => {
  const postgres = await use(startPostgres());
  const source = new VirtualClock(Date.parse('2027-01-01T12:00:00Z'));
  const steps = [];
  const log = { warn: (message) => steps.push(message) };
  const replicas = [];
  while (replicas.length < 3) {
    const store = await use(openPostgres(postgres.url));
    const timekeeper = new Timekeeper({ store, log, source, trustsDatabase: false, reopenWindowMs: 0 });
    await timekeeper.start();
    replicas.push({ store, timekeeper });
  }
  const [late, ...watchful] = replicas;

  for (const ms of [-HOUR, 2 * HOUR]) {
    source.step(ms);
    await Promise.all(watchful.map(({ timekeeper }) => timekeeper.keepTime()));
    expect(await late.store.write(async () => late.timekeeper.clock.now())).toBe(source.now());
    for (const { timekeeper } of replicas) {
      await timekeeper.keepTime();
      expect(timekeeper.clock.now()).toBe(source.now());
    }
  }
  expect(steps).toEqual([expect.stringContaining('back by 3600 s'), expect.stringContaining('forward by 7200 s')]);
}, 90_000);
