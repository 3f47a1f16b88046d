// A run holds all its attempts in memory until it ends, so what it keeps of each is bounded.
import { LIMITS } from '../../base/limits.js';
import { MASK, type Masker } from '../../base/masker.js';
import { mapStrings } from '../../base/values.js';
import { addUsage, type Budget } from '../budget.js';
import type { Work } from '../executor.js';
import { allToolsFailed } from './failed-tools.js';
import { type Attempt, permanentError } from './reply.js';
import { ToolLog } from './tool-log.js';

/** An agent's attempt, shortened or turned into an error if the run's answers are over their size limits. */
export function withinSizeLimits(attempt: Attempt, { answerChars: used }: Budget): Attempt {
  if (attempt.is === 'invalid') attempt.answerChars = attempt.text.length;
  else if (attempt.is === 'output') {
    if (used > LIMITS.wholeAnswersChars) attempt.output = mapStrings(attempt.output, shorten);
    attempt.answerChars = JSON.stringify(attempt.output).length;
  }
  if (used + (attempt.answerChars ?? 0) <= LIMITS.runAnswersChars) return attempt;
  return permanentError(`this run's answers are over ${LIMITS.runAnswersChars} characters in all`, false);
}

/** Ends with the mask, so that conditions and side effects reject the shortened text as they do a masked value. */
function shorten(text: string): string {
  const { cutAnswerTextChars: room, wholeAnswersChars } = LIMITS;
  if (text.length <= room) return text;
  const note = `${text.length - room} more characters, since this run's answers are over ${wholeAnswersChars} in all`;
  return structuredClone(`${text.slice(0, room).toWellFormed()}\n${MASK} (${note})`);
}

/** Adds what the call cost and did. `isVerified`: a verifier will judge its tool calls. */
export function addWork(
  attempt: Attempt,
  { model, usage, toolCalls = [], cutShort }: Work,
  { toolChars: used }: Budget,
  { isVerified, isAgent }: { isVerified: boolean; isAgent: boolean },
  masker: Masker,
): void {
  if (model) attempt.model = masker.text(model);
  if (usage) attempt.usage = addUsage(undefined, usage);
  if (cutShort) attempt.cutShort = cutShort.map(masker.text);
  if (toolCalls.length === 0) return;
  const room = Math.max(LIMITS.runToolCallsChars - used, isVerified ? LIMITS.verifiedToolCallsChars : 0);
  // Short of room, a verifier is better served by the ends of every result than by the whole of the first.
  const longest = room < LIMITS.toolResultsChars ? room / toolCalls.length : room;
  const log = new ToolLog(masker, {
    room,
    longest: Math.min(Math.floor(longest), LIMITS.toolResultChars),
    uncutRoom: 0,
    packs: isAgent,
  });
  for (const call of toolCalls) log.add(call);
  attempt.toolCalls = log.calls;
  attempt.toolChars = log.size;
  // Journaled, so that a run which an earlier version let through replays the same.
  const noLook = allToolsFailed(attempt.toolCalls);
  if (noLook) attempt.noLook = noLook;
}
