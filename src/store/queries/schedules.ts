import { command, type Params, query, statement } from '../query.js';
import type { ScheduleState } from '../calendar-tables.js';

type Plan = Pick<ScheduleState, 'pipeline' | 'rule' | 'sha256' | 'planned_at' | 'next_at'>;

export const allSchedules = query((sql, _: object) => sql.selectFrom('schedules').selectAll());

/** Changes nothing if another replica has stored a plan since that of `was`. */
export const planSchedule = command((sql, p: Params<Plan & { was: number }>) => {
  const plan = { rule: p.rule, sha256: p.sha256, planned_at: p.planned_at, next_at: p.next_at };
  return sql
    .insertInto('schedules')
    .values({ pipeline: p.pipeline, ...plan })
    .onConflict((conflict) => conflict.column('pipeline').doUpdateSet(plan).where('schedules.planned_at', '=', p.was));
});

/** Gives 1 to the one transaction that takes this due time, and 0 to all others. */
export const takeDueTime = statement((sql, p: Params<Omit<Plan, 'sha256'> & { due_at: number; was: number }>) =>
  sql
    .updateTable('schedules')
    .set({ last_at: p.due_at, next_at: p.next_at, planned_at: p.planned_at })
    .where('pipeline', '=', p.pipeline)
    .where('rule', '=', p.rule)
    .where('next_at', '=', p.due_at)
    .where('planned_at', '=', p.was),
);

/** Gives 1 unless the schedule has changed since the plan of `was`. Whoever read that plan can no longer take its due time. */
export const noteHeldCheck = statement((sql, p: Params<{ pipeline: string; was: number; now: number }>) =>
  sql
    .updateTable('schedules')
    .set({ planned_at: p.now })
    .where('pipeline', '=', p.pipeline)
    .where('planned_at', '=', p.was),
);

export const noteScheduledRun = command(
  (sql, p: Params<{ pipeline: string; incident_id: string; run_id: string | null }>) =>
    sql
      .updateTable('schedules')
      .set({ incident_id: p.incident_id, run_id: p.run_id })
      .where('pipeline', '=', p.pipeline),
);

/** The due time that started this run is due again. */
export const returnDueTime = command((sql, p: Params<{ run: string }>) =>
  sql
    .updateTable('schedules')
    .set((eb) => ({ next_at: eb.ref('last_at').$notNull() }))
    .where('run_id', '=', p.run),
);

export const dropSchedule = statement((sql, p: Params<Pick<ScheduleState, 'pipeline' | 'planned_at'>>) =>
  sql.deleteFrom('schedules').where('pipeline', '=', p.pipeline).where('planned_at', '=', p.planned_at),
);

/** The latest first. */
export const latestEndings = query((sql, p: Params<{ incident: string; since: number }>) =>
  sql
    .selectFrom('runs')
    .select(['status', 'verdict'])
    .where('incident_id', '=', p.incident)
    .where('finished_at', '>=', p.since)
    .where('status', '<>', 'cancelled')
    .orderBy('id', 'desc')
    .limit(20),
);

export const anyFailureSince = query((sql, p: Params<{ incident: string; since: number }>) =>
  sql
    .selectFrom('runs')
    .select('id')
    .where('incident_id', '=', p.incident)
    .where('finished_at', '>', p.since)
    .where('status', 'in', ['failed', 'escalated', 'aborted'])
    .limit(1),
);
