// The earlier incidents about the same thing.
import { type Params, query } from '../query.js';

type Earlier = Params<{ key: string; before: string; limit: number }>;

/** The latest first. */
export const earlierIncidents = query((sql, p: Earlier) =>
  sql
    .selectFrom('incidents')
    .select(['id', 'opened_at', 'closed_at'])
    .where('history_key', '=', p.key)
    .where('id', '<', p.before)
    .orderBy('id', 'desc')
    .limit(p.limit),
);

export const endedRunsOf = query((sql, p: Params<{ incidents: string[] }>, dialect) =>
  sql
    .selectFrom('runs')
    .select(['id', 'incident_id', 'status', 'verdict', 'marked'])
    .where('incident_id', 'in', dialect.listOf(p.incidents))
    .where('finished_at', 'is not', null)
    .orderBy('id', 'desc'),
);

export const incidentsWithoutHistoryKey = query((sql, p: Params<{ limit: number }>, { forUpdate }) =>
  sql
    .selectFrom('incidents')
    .select(['id', 'sender', 'headline'])
    .where('history_key', 'is', null)
    .orderBy('id')
    .limit(p.limit)
    .modifyEnd(forUpdate),
);
