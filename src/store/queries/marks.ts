// Marks and what they add up to. Retention leaves all of it alone.
import { sql as raw } from '../kysely.js';
import { command, execute, type Params, query } from '../query.js';
import type { Db } from '../store.js';
import type { ListFilter } from './lists.js';
import type { MarkedVerdict, TrackRecord } from '../mark-tables.js';
import type { Run, Tables } from '../tables.js';

/** Lock the incident first. */
export const saveMarkedVerdict = command((sql, p: Params<MarkedVerdict>) => {
  const changing = { is_right: p.is_right, marked_at: p.marked_at, marks: p.marks };
  const { run_id, key, incident_id, record_key, score, answer } = p;
  return sql
    .insertInto('marked_verdicts')
    .values({ run_id, key, incident_id, record_key, score, answer, ...changing })
    .onConflict((conflict) => conflict.columns(['run_id', 'key']).doUpdateSet(changing));
});

export const saveTrackRecord = command((sql, p: Params<TrackRecord>) =>
  sql
    .insertInto('track_records')
    .values({ key: p.key, pipeline: p.pipeline, marked_at: p.marked_at, subject: p.subject })
    .onConflict((conflict) => conflict.column('key').doUpdateSet({ marked_at: p.marked_at })),
);

/** Adds to the day's counts, so either may be negative. */
export const countMarkedRuns = command((sql, p: Params<Tables['marks_by_day']>) =>
  sql
    .insertInto('marks_by_day')
    .values({ day: p.day, pipeline: p.pipeline, right_runs: p.right_runs, wrong_runs: p.wrong_runs })
    .onConflict((conflict) =>
      conflict.columns(['day', 'pipeline']).doUpdateSet({
        right_runs: raw`marks_by_day.right_runs + excluded.right_runs`,
        wrong_runs: raw`marks_by_day.wrong_runs + excluded.wrong_runs`,
      }),
    ),
);

/** Only runs whose `marked` is set have any. */
export const verdictsOfRuns = query((sql, p: Params<{ runs: string[] }>, dialect) =>
  sql.selectFrom('marked_verdicts').selectAll().where('run_id', 'in', dialect.listOf(p.runs)),
);

/** The latest first. It reads only the index. */
export const latestOfRecord = query((sql, p: Params<{ record: string; limit: number }>) =>
  sql
    .selectFrom('marked_verdicts')
    .select(['run_id', 'score', 'is_right', 'marked_at'])
    .where('record_key', '=', p.record)
    .orderBy('marked_at', 'desc')
    .orderBy('run_id', 'desc')
    .orderBy('key', 'desc')
    .limit(p.limit),
);

/** Those marked most recently first. */
export const trackRecordsOf = query((sql, p: Params<{ pipeline: string; limit: number }>) =>
  sql
    .selectFrom('track_records')
    .selectAll()
    .where('pipeline', '=', p.pipeline)
    .orderBy('marked_at', 'desc')
    .limit(p.limit),
);

export const markedPipelines = query((sql) => sql.selectFrom('track_records').select('pipeline').distinct());

/** For each pipeline, over the days that begin at `from` or later and before `before`. */
export const markedRunsBetween = query((sql, p: Params<{ from: number; before: number }>) =>
  sql
    .selectFrom('marks_by_day')
    .select([
      'pipeline',
      raw<number>`cast(sum(right_runs) as integer)`.as('right_runs'),
      raw<number>`cast(sum(wrong_runs) as integer)`.as('wrong_runs'),
    ])
    .where('day', '>=', p.from)
    .where('day', '<', p.before)
    .groupBy('pipeline'),
);

/** Newest first. The flag is written out, since a parameter would keep the planner off the partial indexes. */
export function runsToMark(db: Db, { pipeline, cursor, limit }: Omit<ListFilter, 'status'>): Promise<Run[]> {
  let select = db.dialect.builder
    .selectFrom('runs')
    .selectAll()
    .where(raw<boolean>`to_mark = 1`);
  if (pipeline) select = select.where('pipeline', '=', pipeline);
  if (cursor) select = select.where('id', '<', cursor);
  return execute(db, select.orderBy('id', 'desc').limit(limit));
}
