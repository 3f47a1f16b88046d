// The demo's past incidents. Their answers and marks are made up, to resemble a model that is surer than it is right.
import type { MarkRequest } from '../../incidents/marks/mark.js';

export const HISTORY_PIPELINE = 'demo-history';
export const HISTORY_STEP = 'explain';

interface PastIncident {
  host: string;
  answer: { confidence: number; summary: string };
  /** Null: it is left in the queue of verdicts to mark. */
  mark: MarkRequest | null;
}

/** For each score: how many answers are marked right, marked wrong, and not marked. */
const TALLIES = [
  [0.95, 30, 0, 1],
  [0.9, 9, 1, 0],
  [0.8, 5, 5, 1],
  [0.6, 2, 5, 1],
] as const;

const FINDINGS = [
  'Old logs fill it, and the nightly rotation will free them.',
  'A backup is being staged there, and will be moved within the hour.',
  'Unused images fill it, and the cleanup is due at 04:00.',
];
const REAL_CAUSES = ['a stuck replication slot kept the write-ahead log', 'a crashing job wrote core dumps'];

export const HISTORY: PastIncident[] = TALLIES.flatMap(([confidence, right, wrong, unmarked]) =>
  Array.from({ length: right + wrong + unmarked }, (_, at) => {
    const cause = `[scripted] ${REAL_CAUSES[at % REAL_CAUSES.length] ?? ''}`;
    const mark: MarkRequest = at < right ? { verdict: 'right' } : { verdict: 'wrong', cause };
    return {
      answer: { confidence, summary: FINDINGS[at % FINDINGS.length] ?? '' },
      mark: at < right + wrong ? mark : null,
    };
  }),
).map((incident, at) => ({ host: `db-${at + 1}`, ...incident }));
