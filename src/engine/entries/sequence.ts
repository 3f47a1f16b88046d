import type { Entry } from '../../pipeline/types.js';
import type { Scope } from '../scope.js';
import { CANCELLED_ELSEWHERE, goesOn, combine, type Verdict } from '../verdict.js';

/** Runs entries in order, until one of them ends the list. Its score is its lowest entry's. */
export async function runSequence(entries: readonly Entry[], scope: Scope): Promise<Verdict> {
  const verdicts: Verdict[] = [];
  for (const entry of entries) {
    const verdict = scope.branch.isCancelled ? CANCELLED_ELSEWHERE : await scope.runEntry(entry, scope);
    verdicts.push(verdict);
    if (!goesOn(verdict)) return { ...combine(verdicts), status: verdict.status, endings: verdict.endings };
  }
  return combine(verdicts);
}
