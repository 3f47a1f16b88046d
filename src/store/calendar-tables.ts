// Schedules and pauses, whose times people have chosen by the calendar.

/** Its times are the calendar's, so a step of the wall clock does not move them. */
export interface ScheduleState {
  pipeline: string;
  /** The cron pattern and time zone, and the version of the pipeline that brought them. */
  rule: string;
  sha256: string;
  /** When `next_at` was worked out. */
  planned_at: number;
  next_at: number;
  /** The due time that last started a run, and where that run is. */
  last_at: number | null;
  incident_id: string | null;
  run_id: string | null;
}

/** A pause for maintenance. Its times are the calendar's too. */
export interface Pause {
  id: string;
  /** Null: any, and the alerts that match none. */
  pipeline: string | null;
  matchers: string[];
  starts_at: number;
  ends_at: number | null;
  lifted_at: number | null;
  origin: { by: string; reason: string | null };
}

export interface CalendarTables {
  schedules: ScheduleState;
  pauses: Pause;
  /** This pause has kept something from happening in this incident, which its end must make up for. */
  holds: { incident_id: string; pause_id: string };
}
