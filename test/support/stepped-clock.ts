import { renameSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { scratch } from './scratch.js';

/**
 * A wall clock that can be stepped, for one built tocsin. It keeps its offset across restarts.
 *
 *     const clock = steppedClock();
 *     const tocsin = await startTocsin({ env: clock.env, nodeArgs: clock.nodeArgs });
 *     clock.step(-3_600_000, tocsin); // leave `tocsin` out while it is down
 */
export function steppedClock() {
  const folder = scratch();
  const file = resolve(folder.dir, 'offset');
  const clock = {
    offset: 0,
    env: { CLOCK_OFFSET_FILE: file },
    nodeArgs: ['--import', pathToFileURL(resolve('test/support/step-clock.mjs')).href],
    step(ms, tocsin = undefined) {
      writeFileSync(`${file}.new`, String((clock.offset += ms)));
      renameSync(`${file}.new`, file);
      tocsin?.signal('SIGUSR2');
    },
    remove: folder.remove,
  };
  return clock;
}
