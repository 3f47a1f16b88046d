// The `related` variable: the other incidents of the run's outage.
import type { Alert, Labels } from '../alerts/alert.js';
import type { DoneStep } from './history.js';
import type { RunStatus } from './result.js';

export interface RelatedIncident {
  incident_id: string;
  pipeline: string | null;
  /** `open`, or how it closed. */
  status: string;
  /** When its first alert began to fire. */
  began_at: string;
  title: string;
  summary: string;
  severity: string | null;
  labels: Labels;
  /** Its first few, the firing ones first. */
  alerts: (Pick<Alert, 'labels' | 'annotations' | 'starts_at'> & { status: string })[];
  /** What its newest run has found so far. Null if nothing, or a person marked it wrong. */
  finding: string | null;
  confidence: number | null;
  run_status: RunStatus | null;
  /** The side effects of that run, once it has ended. */
  actions: DoneStep[];
}
