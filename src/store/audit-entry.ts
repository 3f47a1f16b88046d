/** `refused` is a no to a person, and `denied` to a side effect. What was `begun` has a later entry for its result. */
export const AUDIT_OUTCOMES = ['done', 'refused', 'begun', 'denied', 'failed', 'unknown'] as const;
export const AUDIT_WAYS = ['api', 'console', 'slack', 'webhook', 'run', 'file', 'signal'] as const;

/** A row of the audit log. It outlives its incident, so it says all that is needed to read it. */
export interface AuditEntry {
  /** Begins with `at`, so that a period is a range of ids. */
  id: string;
  at: number;
  /** A person's id, or `tocsin` for a side effect. Null if the request did not prove whose it was. */
  who: string | null;
  action: string;
  outcome: (typeof AUDIT_OUTCOMES)[number];
  pipeline: string | null;
  incident_id: string | null;
  run_id: string | null;
  /** How many refusals it stands for. */
  count: number;
  facts: {
    via: (typeof AUDIT_WAYS)[number];
    /** The incident's title and labels at the time. */
    title: string | null;
    labels: Record<string, string>;
    /** Why it was not done, or what came of it. */
    reason: string | null;
    /** What was asked for, or sent. */
    details: Record<string, unknown>;
  };
}
