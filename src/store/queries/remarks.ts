import { sql as raw } from '../kysely.js';
import { command, type Params, query, queryOne, statement } from '../query.js';
import type { Answer, Remark } from '../remark.js';
import type { Slice } from './incidents.js';

/** Spelled as its partial index is. */
const isWaiting = (): ReturnType<typeof raw<boolean>> => raw<boolean>`kind = 'question' and answer is null`;

/** Lock its incident first. */
export const insertRemark = command((sql, p: Params<Remark>) => {
  const { id, incident_id, key, kind, created_at, said, attempts, answer } = p;
  return sql.insertInto('remarks').values({ id, incident_id, key, kind, created_at, said, attempts, answer });
});

export const findRemark = queryOne((sql, p: Params<{ key: string }>) =>
  sql.selectFrom('remarks').selectAll().where('key', '=', p.key),
);

/** Newest first, and without the refused. */
export const sliceOfRemarks = query((sql, p: Params<Slice>) =>
  sql
    .selectFrom('remarks')
    .selectAll()
    .where('incident_id', '=', p.incident)
    .where('kind', '<>', 'refused')
    .orderBy('id', 'desc')
    .limit(p.limit)
    .offset(p.offset),
);

/** Oldest first. */
export const waitingQuestions = query((sql, p: Params<{ limit: number }>) =>
  sql.selectFrom('remarks').selectAll().where(isWaiting()).orderBy('id').limit(p.limit),
);

export const countRemarksSince = queryOne(
  (sql, p: Params<Pick<Remark, 'kind'> & { incident: string; since: number }>) =>
    sql
      .selectFrom('remarks')
      .select(sql.fn.countAll<number>().as('count'))
      .where('incident_id', '=', p.incident)
      .where('kind', '=', p.kind)
      .where('created_at', '>=', p.since),
);

/** Writes nothing if the question has been answered, or taken by another, since it was read. */
export const countAttempt = statement((sql, p: Params<Pick<Remark, 'id' | 'attempts'>>) =>
  sql
    .updateTable('remarks')
    .set({ attempts: raw`attempts + 1` })
    .where('id', '=', p.id)
    .where('attempts', '=', p.attempts)
    .where('answer', 'is', null),
);

/** Only the first answer is written. */
export const saveAnswer = statement((sql, p: Params<{ id: string; answer: Answer }>) =>
  sql.updateTable('remarks').set({ answer: p.answer }).where('id', '=', p.id).where('answer', 'is', null),
);

/** The oldest incident whose card stands at this place. `place` is compared as JSON text. */
export const incidentWithCardAt = queryOne((sql, p: Params<{ place: object }>) =>
  sql
    .selectFrom('outbox')
    .select('incident_id')
    .where('seq', '=', 0)
    .where('place', '=', p.place)
    .orderBy('incident_id')
    .limit(1),
);
