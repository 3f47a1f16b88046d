// An outage's incidents arrive and are investigated side by side, so `related` is read anew for each entry that uses it.
import { isDeepStrictEqual } from 'node:util';
import { entryReferences } from '../../pipeline/reads.js';
import type { Entry } from '../../pipeline/types.js';
import { journalKey, type Scope } from '../scope.js';

/** What stands in the journal's keys for such a read. Its value is null if nothing had changed. */
export const RELATED = 'related';

export function readsRelated(entry: Entry, { run, locals }: Scope): boolean {
  const isBuiltIn = run.input.related !== undefined && locals.related === run.input.related;
  return isBuiltIn && !run.hasAsked && entryReferences(entry).some(({ path }) => path[0] === RELATED);
}

export async function readRelated(scope: Scope, path: string): Promise<void> {
  const { run, branch } = scope;
  const fresh = await run.journaled(branch, journalKey(scope, RELATED, path), async () => {
    // What is known already is better than a step that fails.
    const related = await run.host.related?.(path, scope.rounds).catch(() => undefined);
    return related && !isDeepStrictEqual(related, run.related ?? run.input.related) ? related : null;
  });
  // What approvers were shown must be what is sent.
  if (fresh && !run.hasAsked) run.related = fresh;
}
