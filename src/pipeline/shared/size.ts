import { LIMITS } from '../../base/limits.js';
import type { Value } from '../../base/yaml/index.js';

const MOST = { uses: LIMITS.sharedUses, values: LIMITS.yamlValues, characters: LIMITS.sharedChars };

/** How much shared steps have added to one pipeline. A few small files can multiply each other. */
export class Size {
  private readonly added = { uses: 0, values: 0, characters: 0 };

  /** Throws a `LoadError` once a limit is passed. */
  add(what: keyof typeof MOST, count: number, { source, start }: Value): void {
    if ((this.added[what] += count) <= MOST[what]) return;
    source.giveUp(start, `with its shared steps written out, the pipeline passes the limit of ${MOST[what]} ${what}`);
  }
}
