import type { Pod } from '../objects.js';
import type { LogRequest } from '../pod-log.js';

/** How surely a problem is what the alert is about. */
export const WEIGHT = {
  /** It breaks whatever lies on it: a node, a quota, the scheduler. */
  underlying: 90,
  /** The workload cannot run or be reached, and Kubernetes says why. */
  broken: 70,
  /** It fails, perhaps through no fault of its own. */
  failing: 55,
  /** A setting or a log points at it, with nothing to confirm that. */
  suspect: 35,
  /** Worth knowing, and often there on a good day too. */
  minor: 15,
  /** Not a finding, but told to whoever reads on. A minor problem that is old becomes one. */
  note: 0,
} as const;

/** What a check finds. An object may have several, of which the weightiest becomes its finding. */
export interface Problem {
  kind: string;
  name: string;
  cause: string;
  evidence: string;
  /** The evidence from Kubernetes, where a log line has taken its place. */
  state?: string;
  weight: number;
  /** When it began, if that is known. */
  since?: number;
  /** The keys of objects that explain it, should they have a problem themselves. */
  blames?: string[];
  /** The keys of objects whose symptoms it explains. */
  explains?: string[];
  /** What it needs and does not exist, perhaps because a quota refused it. */
  lacks?: 'Service' | 'claim';
  /** A broken dependency would look the same. */
  isSymptom?: boolean;
  /** The pod that shows it. */
  pod?: Pod;
  /** The log that may say more. */
  log?: LogRequest;
}

/** A problem whose object the caller knows. */
export type Fault = Omit<Problem, 'kind' | 'name'>;

export function blame({ kind, name }: { kind: string; name: string }, fault: Fault): Problem {
  return { kind, name, ...fault };
}
