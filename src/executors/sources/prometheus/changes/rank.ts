// Orders owners by how likely each is the cause, and not a victim, of what moved.
import { groupBy } from '../../../../base/values.js';
import type { Move } from './moves.js';

export type Call = [caller: string, callee: string];

interface Suspect {
  name: string;
  score: number;
  /** `cause` is a callee that may account for the move. */
  moves: { move: Move; cause: string | undefined }[];
}

/** The strongest move of each kind, so that ten percentiles of one latency count once. */
type Moves = Map<Move['kind'], Move>;

/** How much of a symptom is taken off when a callee accounts for it, and added when a caller feels it. */
const EXCUSED = 0.8;
const FELT = 0.5;
/** Kinds of move after an owner's strongest count this much. */
const FURTHER_KINDS = 0.5;
const LEAST_SCORE = 0.1;

export function rank(moves: readonly Move[], calls: readonly Call[]): Suspect[] {
  const owners = new Map<string, Moves>();
  for (const [owner, own] of groupBy(moves, (move) => move.owner)) owners.set(owner, strongest(own));
  const callees = neighbours(calls, owners);
  const callers = neighbours(
    calls.map(([caller, callee]) => [callee, caller]),
    owners,
  );

  const suspects = [...owners].map(([name, own]): Suspect => {
    const [below, above] = [callees(name), callers(name).filter(isSymptom)];
    const judged = [...own.values()].map((move) => {
      const [excuse] = below.map((cause) => ({ cause, part: passedOn(cause, move) })).sort((a, b) => b.part - a.part);
      const felt = above.reduce((part, symptom) => Math.max(part, passedOn(move, symptom)), 0);
      const cause = excuse && excuse.part > move.score / 2 ? excuse.cause.owner : undefined;
      return { move, cause, score: move.score - EXCUSED * (excuse?.part ?? 0) + FELT * Math.min(felt, move.score) };
    });
    judged.sort((a, b) => b.score - a.score);
    const score = judged.reduce((sum, each, index) => sum + each.score * (index === 0 ? 1 : FURTHER_KINDS), 0);
    return { name, score, moves: judged.filter(({ move }) => move.score >= LEAST_SCORE) };
  });
  return suspects.filter((suspect) => suspect.moves.length > 0).sort((a, b) => b.score - a.score);
}

function strongest(moves: Move[]): Moves {
  const kinds: Moves = new Map();
  for (const [, [best, ...rest]] of groupBy(
    moves.toSorted((a, b) => b.score - a.score),
    ({ kind }) => kind,
  )) {
    if (!best) continue;
    const gain = rest.reduce(
      (most, move) => (move.score > best.score / 2 ? Math.max(most, move.gain) : most),
      best.gain,
    );
    kinds.set(best.kind, { ...best, gain });
  }
  return kinds;
}

function isSymptom({ kind }: Move): boolean {
  return kind === 'latency' || kind === 'failures';
}

/** How much of the score of a caller's `symptom` its callee's `cause` accounts for. */
function passedOn(cause: Move, symptom: Move): number {
  if (!isSymptom(symptom)) return 0;
  if (cause.kind === 'latency' && symptom.kind === 'latency') {
    // A callee that takes 5 ms longer does not make its caller take a second longer.
    return Math.min(symptom.score, 2 * cause.score) * Math.min(1, (2 * cause.gain) / symptom.gain || 0);
  }
  if (cause.kind === symptom.kind || cause.kind === 'presence') return Math.min(symptom.score, cause.score);
  // Slowness ends in timeouts, failures in retries, and a lack of resources in either.
  return isSymptom(cause) || cause.kind === 'usage' ? Math.min(symptom.score, cause.score) / 2 : 0;
}

/** The moves of those one call away. A proxy or a queue that has no series is looked through. */
function neighbours(calls: readonly Call[], owners: Map<string, Moves>): (name: string) => Move[] {
  const from = groupBy(calls, ([caller]) => caller);
  return (name) => {
    const reached = new Set([name]);
    for (const each of reached) {
      if (each === name || !owners.has(each)) for (const [, callee] of from.get(each) ?? []) reached.add(callee);
    }
    reached.delete(name);
    return [...reached].flatMap((each) => [...(owners.get(each)?.values() ?? [])]);
  };
}
