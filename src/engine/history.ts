import type { EndedStatus } from './result.js';

export interface DoneStep {
  step: string;
  outcome: 'done' | 'failed' | 'unknown';
}

/** An item of the `history` variable. */
export interface EarlierIncident {
  incident_id: string;
  opened_at: string;
  /** Null while it is open. */
  closed_at: string | null;
  /** What its agents found. Null if none answered, or a person marked it wrong. */
  verdict: string | null;
  confidence: number | null;
  /** How the run that gave the verdict ended. Null if none has. */
  status: EndedStatus | null;
  /** `wrong` if anyone said so. */
  mark: 'right' | 'wrong' | null;
  marks: { right: number; wrong: number };
  /** "The real cause was…", as a person last put it. */
  cause: string | null;
  /** Its side effects. */
  actions: DoneStep[];
}
