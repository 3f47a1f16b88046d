// What the side effects that a run has sent mean for those that come after.
import { listSome } from '../../base/text.js';
import { levelsAround } from '../../pipeline/following.js';
import { nameKey } from '../../pipeline/step-names.js';
import type { Entry } from '../../pipeline/types.js';
import { allEntries } from '../../pipeline/walk.js';
import type { Attempt } from '../answers/reply.js';
import type { TargetState, Undone } from '../executor.js';
import type { Blocker } from '../replay/pending-operation.js';
import type { Scope } from '../scope.js';
import { isAboutOwnAlert } from './binding.js';

const MOST_NAMED = 10;

/** A side effect that may have arrived. */
export interface Sent {
  name: string;
  path: string;
  scope: Scope;
  left: Attempt['left'];
  output: Undone;
  /** How what it changed stands now. */
  readTarget(): Promise<TargetState | undefined>;
}

export const wasSent = (name: string, here: Scope): boolean => lastSent(name, here) !== undefined;

/** That step, if it was sent in this item or around it, and in this round of any `repeat` around both. */
export function lastSent(name: string, here: Scope): Sent | undefined {
  return [...here.run.sent].findLast(
    ({ name: other, scope: { iterations, rounds } }) =>
      nameKey(other) === nameKey(name) &&
      iterations.every((iteration, depth) => iteration === here.iterations[depth]) &&
      rounds.every((round, depth) => round === (here.rounds[depth] ?? round)),
  );
}

/** A denial that leaves work half done escalates, and says what was and was not sent. */
export function escalateIfPartlySent(blocker: Blocker, entry: Entry, scope: Scope): Blocker {
  if (blocker.is !== 'refused' || !blocker.bar || blocker.bar.kind === 'cancelled') return blocker;
  const sent = [...scope.run.sent].filter((each) => isSameWork(each.scope, scope));
  if (sent.length === 0) return blocker;
  const following = levelsAround(entry, scope.run.pipeline.steps).flatMap(({ rest }) => [...allEntries(rest)]);
  const unreached = following.filter((each) => each.kind === 'step' && each.side_effect).map(({ name }) => name);
  const lists = [`Already sent: ${quoted(sent.map(({ path }) => path))}`];
  if (unreached.length > 0) lists.push(`Not reached: ${quoted(unreached)}`);
  return { ...blocker, action: 'escalate', reason: [blocker.reason, ...lists].join('. ') };
}

/** Items that each stand for their own alerts are separate pieces of work; items such as zones are one. */
function isSameWork(there: Scope, here: Scope): boolean {
  const depth = here.iterations.findIndex((iteration, index) => iteration !== there.iterations[index]);
  const own = here.iterations[depth];
  return !own || own.entry !== there.iterations[depth]?.entry || !isAboutOwnAlert(own, here.run.input.alerts);
}

function quoted(names: string[]): string {
  return listSome(names, MOST_NAMED, (name) => `"${name}"`);
}
