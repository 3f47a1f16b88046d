import type { Entry } from '../../pipeline/types.js';
import type { Scope } from '../scope.js';
import { CUT_SHORT, goesOn, together, type Verdict } from '../verdict.js';

/** Runs entries in order, until one of them ends the list. Its score is its lowest entry's. */
export async function runSequence(entries: readonly Entry[], scope: Scope): Promise<Verdict> {
  const verdicts: Verdict[] = [];
  for (const entry of entries) {
    const verdict = scope.branch.isCut ? CUT_SHORT : await scope.runEntry(entry, scope);
    verdicts.push(verdict);
    if (!goesOn(verdict)) return { ...together(verdicts), status: verdict.status, endings: verdict.endings };
  }
  return together(verdicts);
}
