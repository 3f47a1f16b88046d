// `SEEDS=1-50 npm run jest -- test/simulation` plays more nights.
import { expect, test } from '@jest/globals';
import { brokenPromises, noteLongCritical } from './checks.js';
import { Night } from './events.js';
import { startWorld } from './world.js';

const EVENTS = 250;
const [first, last = first] = (process.env.SEEDS ?? '1-4').split('-').map(Number);
const seeds = Array.from({ length: last - first + 1 }, (_, index) => first + index);

test.each(seeds)(
  'night %i keeps every promise',
  async (seed) => {
    const world = await startWorld({ asksAlertmanager: seed % 2 === 0 });
    try {
      const night = new Night(world, seed);
      await night.play(EVENTS, () => noteLongCritical(night));
      expect(await brokenPromises(night)).toEqual([]);
      // Doing nothing would keep them too.
      const tried = [night.actions.length, night.approved.length, night.longCritical.size, night.counts.crash];
      expect(Math.min(...tried)).toBeGreaterThan(0);
    } finally {
      await world.close();
    }
  },
  180_000,
);
