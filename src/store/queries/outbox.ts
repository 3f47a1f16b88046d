// What the outbox holds, and how messages are added to it. deliveries.ts takes messages out.
import type { Expression, InsertObject, Kysely, SelectQueryBuilder } from 'kysely';
import { plainText } from '../../base/lines.js';
import { sql as raw } from '../kysely.js';
import { command, type Params, query, queryOne, statement } from '../query.js';
import type { Db } from '../store.js';
import type { Message, Tables } from '../tables.js';

export const CARD_SEQ = 0;

export type NewMessage = Omit<Message, 'seq' | 'revision' | 'attempts' | 'announced' | 'place'>;

function columnsOf(p: Params<NewMessage>): Omit<InsertObject<Tables, 'outbox'>, 'seq'> {
  const { incident_id, kind, subject, destination, lane, priority, status, problem, content } = p;
  const times = { created_at: p.created_at, due_at: p.due_at, alarm_at: p.alarm_at, delivered_at: p.delivered_at };
  const unsent = { revision: 0, attempts: 0, announced: 0, place: null } as const;
  return { incident_id, kind, subject, destination, lane, priority, status, problem, content, ...times, ...unsent };
}

/** Lock its incident first: that is what keeps `seq` in order across replicas. */
export const appendMessage = command((sql, p: Params<NewMessage>) =>
  sql.insertInto('outbox').values({
    ...columnsOf(p),
    seq: raw<number>`(select coalesce(max(seq), 0) + 1 from outbox where incident_id = ${p.incident_id})`,
  }),
);

export const insertCard = command((sql, p: Params<NewMessage>) =>
  sql.insertInto('outbox').values({ ...columnsOf(p), seq: CARD_SEQ }),
);

/** Has the card sent or edited by `due`. One that went into a digest stays there until its thread gets a message. */
export const touchCard = statement((sql, p: Params<{ incident: string; due: number; priority: number }>) =>
  sql
    .updateTable('outbox')
    .set({
      revision: raw`revision + 1`,
      due_at: raw`case when status = 'digested' or due_at < ${p.due} then due_at else ${p.due} end`,
      priority: raw`case when due_at is not null and priority < ${p.priority} then priority else ${p.priority} end`,
    })
    .where('incident_id', '=', p.incident)
    .where('seq', '=', CARD_SEQ),
);

/** Lock its incident first. */
export const setCardContent = statement((sql, p: Params<Pick<Message, 'content'> & { incident: string }>) =>
  sql
    .updateTable('outbox')
    .set({ content: p.content })
    .where('incident_id', '=', p.incident)
    .where('seq', '=', CARD_SEQ),
);

type Revised = Pick<Message, 'incident_id' | 'content'> & { subject: string; now: number };

/** A posted approval is edited ahead of all cards; `priority` is for one that still waits to be posted. */
export const reviseApproval = statement((sql, p: Params<Revised & { priority: number }>) =>
  sql
    .updateTable('outbox')
    .set({
      content: p.content,
      revision: raw`revision + 1`,
      due_at: raw`case when status = 'digested' then due_at else coalesce(due_at, ${p.now}) end`,
      priority: raw`case when status = 'pending' then ${p.priority} else 0 end`,
    })
    .where('incident_id', '=', p.incident_id)
    .where('subject', '=', p.subject),
);

/** Has a posted message edited, and one that is being posted edited afterwards. */
export const touchMessage = statement(
  (sql, p: Params<Pick<Message, 'incident_id' | 'seq' | 'priority'> & { now: number }>) =>
    sql
      .updateTable('outbox')
      .set({
        revision: raw`revision + 1`,
        due_at: raw`coalesce(due_at, ${p.now})`,
        priority: raw`case when due_at is null then ${p.priority} else priority end`,
      })
      .where('incident_id', '=', p.incident_id)
      .where('seq', '=', p.seq)
      .where(raw<boolean>`(status = 'delivered' or due_at is not null)`)
      .where('lane', '<>', ''),
);

export function pendingApprovals(
  sql: Kysely<Tables>,
  incidents: Expression<unknown>,
): SelectQueryBuilder<Tables, 'approvals', { id: string }> {
  return sql
    .selectFrom('approvals')
    .select('id')
    .where('incident_id', 'in', incidents as Expression<string>)
    .where(raw`status || ''`, '=', 'pending');
}

/** Has the posted requests of these incidents that still wait for a decision edited by `due`. */
export const touchRequests = statement(
  (sql, p: Params<{ incidents: string[]; due: number; priority: number }>, dialect) => {
    const incidents = dialect.listOf(p.incidents);
    return sql
      .updateTable('outbox')
      .set({
        revision: raw`revision + 1`,
        due_at: raw`coalesce(due_at, ${p.due})`,
        priority: raw`case when due_at is null then ${p.priority} else priority end`,
      })
      .where('incident_id', 'in', incidents)
      .where('subject', 'in', pendingApprovals(sql, incidents))
      .where(raw<boolean>`(status = 'delivered' or due_at is not null)`);
  },
);

export const findMessage = queryOne((sql, p: Params<Pick<Message, 'incident_id' | 'seq'>>) =>
  sql.selectFrom('outbox').selectAll().where('incident_id', '=', p.incident_id).where('seq', '=', p.seq),
);

export function findCard(db: Db, incident_id: string): Promise<Message | undefined> {
  return findMessage(db, { incident_id, seq: CARD_SEQ });
}

export const outboxOfIncident = query((sql, p: Params<{ incident: string }>) =>
  sql.selectFrom('outbox').selectAll().where('incident_id', '=', p.incident).orderBy('seq'),
);

export type MessageRecord = Pick<Message, 'kind' | 'destination' | 'status' | 'created_at' | 'delivered_at'> & {
  channel: Message['content']['channel'];
  text: string;
  /** Why it is not delivered, or did not go where it was meant to. */
  error: string | null;
};

/** Oldest first. */
export async function messagesOfIncident(db: Db, params: { incident: string }): Promise<MessageRecord[]> {
  return (await outboxOfIncident(db, params)).map((message) => {
    const { kind, destination, status, created_at, delivered_at, content, problem } = message;
    const [channel, text, error] = [content.channel, plainText(content.lines), problem?.error ?? null];
    return { kind, channel, destination, text, status, created_at, delivered_at, error };
  });
}

const waitingAmong = query((sql, p: Params<{ incidents: string[] }>, dialect) =>
  sql
    .selectFrom('outbox')
    .select('incident_id')
    .distinct()
    .where('incident_id', 'in', dialect.listOf(p.incidents))
    .where('status', '=', 'pending'),
);

/** Those of these incidents that have a message which nobody has been sent yet. */
export async function withUndeliveredMessages(db: Db, params: { incidents: string[] }): Promise<Set<string>> {
  return new Set((await waitingAmong(db, params)).map(({ incident_id }) => incident_id));
}

export const dropMessages = command((sql, p: Params<{ incidents: string[] }>, dialect) =>
  sql.deleteFrom('outbox').where('incident_id', 'in', dialect.listOf(p.incidents)),
);

export const outboxBacklog = queryOne((sql, _: object) =>
  sql
    .selectFrom('outbox')
    .select([sql.fn.countAll<number>().as('depth'), sql.fn.min<number | null>('created_at').as('oldest')])
    .where('status', '=', 'pending'),
);
