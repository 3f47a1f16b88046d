// What `tocsin replay` and `tocsin export` read. Only `findRecorded` needs a schema with recordings.
import { type Params, query, queryOne } from '../query.js';

const COLUMNS = ['id', 'pipeline', 'pipeline_sha256', 'status', 'created_at', 'finished_at', 'verdict'] as const;

/** The latest first. */
export const runsBefore = query((sql, p: Params<{ pipeline: string; before: string; limit: number }>) =>
  sql
    .selectFrom('runs')
    .select(COLUMNS)
    .where('pipeline', '=', p.pipeline)
    .where('id', '<', p.before)
    .orderBy('id', 'desc')
    .limit(p.limit),
);

export type ListedRun = Awaited<ReturnType<typeof runsBefore>>[number];

export const findListedRun = queryOne((sql, p: Params<{ id: string }>) =>
  sql.selectFrom('runs').select(COLUMNS).where('id', '=', p.id),
);

export const findRecorded = queryOne((sql, p: Params<{ run: string }>) =>
  sql.selectFrom('results').select(['result', 'input', 'recording']).where('run_id', '=', p.run),
);

export const schemaVersions = query((sql, _: object) => sql.selectFrom('schema_version').select('version'));
