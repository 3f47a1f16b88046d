// How the replica that delivers finds, claims and settles outbox rows. Each query reads a bounded stretch of an index.
// A column's `+ 0` keeps the planner off its partial index, which looks empty until a storm fills it.
import type { Kysely, UpdateQueryBuilder, UpdateResult } from 'kysely';
import { PRIORITIES, priorityOf } from '../message.js';
import { sql as raw } from '../kysely.js';
import { type Params, query, queryOne, statement } from '../query.js';
import type { Db } from '../store.js';
import type { Message, Tables } from '../tables.js';
import { pendingApprovals } from './outbox.js';

type Key = Pick<Message, 'incident_id' | 'seq'>;

function updateMessage(
  sql: Kysely<Tables>,
  p: Params<Key>,
): UpdateQueryBuilder<Tables, 'outbox', 'outbox', UpdateResult> {
  return sql.updateTable('outbox').where('incident_id', '=', p.incident_id).where('seq', '=', p.seq);
}

const laneAfter = queryOne((sql, p: Params<{ after: string }>) =>
  sql
    .selectFrom('outbox')
    .select('lane')
    .where('due_at', 'is not', null)
    .where('lane', '>', p.after)
    .orderBy('lane')
    .limit(1),
);

/** The lanes in which something waits, at one index look-up each. */
export async function busyLanes(db: Db): Promise<string[]> {
  const lanes: string[] = [];
  for (;;) {
    const next = await laneAfter(db, { after: lanes.at(-1) ?? '' });
    if (!next) return lanes;
    lanes.push(next.lane);
  }
}

interface Due {
  lane: string;
  by: number;
  limit: number;
}

// Naming each priority lets the index be searched by time within it.
function dueAmong(priorities: number[]): (db: Db, params: Due) => Promise<Message[]> {
  return query((sql, p: Params<Due>) =>
    sql
      .selectFrom('outbox')
      .selectAll()
      .where('lane', '=', p.lane)
      .where('priority', 'in', priorities)
      .where('due_at', '<=', p.by)
      .orderBy('priority')
      .orderBy('due_at')
      .limit(p.limit),
  );
}

/** The most urgent of what was due `by` then. */
export const dueMessages = dueAmong(PRIORITIES);
export const dueButApprovals = dueAmong(PRIORITIES.filter((priority) => priority !== priorityOf('approval')));

/** In the thread's order. */
export const waitingInThread = query((sql, p: Params<{ incident: string; lane: string; limit: number }>) =>
  sql
    .selectFrom('outbox')
    .selectAll()
    .where('incident_id', '=', p.incident)
    .where('lane', '=', p.lane)
    .where(raw`due_at + 0`, 'is not', null)
    .orderBy('seq')
    .limit(p.limit),
);

/** `lanes` is a pattern for SQL's `like`. */
export const earlierMessages = query((sql, p: Params<Key & { lanes: string }>) =>
  sql
    .selectFrom('outbox')
    .select(['kind', 'lane', 'destination', 'due_at'])
    .where('incident_id', '=', p.incident_id)
    .where('seq', '<', p.seq)
    // With a bare parameter as the pattern, SQLite compiles the statement again at every call.
    .where('lane', 'like', raw<string>`cast(${p.lanes} as text)`),
);

/** Resolves to 0 if someone else has claimed it since it was read. */
export const claimMessage = statement((sql, p: Params<Key & { attempts: number; until: number }>) =>
  updateMessage(sql, p)
    .set({ attempts: raw`attempts + 1`, due_at: p.until })
    .where('attempts', '=', p.attempts)
    .where(raw`due_at + 0`, 'is not', null),
);

export const postpone = statement((sql, p: Params<Key & Pick<Message, 'problem'> & { until: number }>) =>
  updateMessage(sql, p)
    .set({ due_at: p.until, problem: p.problem })
    .where(raw`due_at + 0`, 'is not', null),
);

export const noteProblem = statement((sql, p: Params<Key & Pick<Message, 'problem'>>) =>
  updateMessage(sql, p).set({ problem: p.problem }),
);

export const markAnnounced = statement((sql, p: Params<Key>) => updateMessage(sql, p).set({ announced: 1 }));

/** For what is never edited afterwards. */
export const finishMessage = statement((sql, p: Params<Key & Pick<Message, 'status' | 'delivered_at' | 'problem'>>) =>
  updateMessage(sql, p).set({
    status: p.status,
    delivered_at: p.delivered_at,
    problem: p.problem,
    due_at: null,
    alarm_at: null,
  }),
);

export const giveUp = statement((sql, p: Params<Key & Pick<Message, 'problem'>>) =>
  updateMessage(sql, p).set({ status: 'failed', problem: p.problem, due_at: null }),
);

/** The channel now shows that revision. If there has been another meanwhile, it waits in `lane` to be edited. */
export const markShown = statement(
  (sql, p: Params<Key & Pick<Message, 'revision' | 'lane' | 'problem' | 'place'> & { now: number }>) =>
    updateMessage(sql, p).set({
      status: 'delivered',
      place: p.place,
      lane: p.lane,
      problem: p.problem,
      alarm_at: null,
      delivered_at: raw`case when status = 'delivered' then delivered_at else ${p.now} end`,
      due_at: raw`case when revision = ${p.revision} then null else cast(${p.now} as double precision) end`,
    }),
);

/** Sends it to the back of `lane` as something not yet posted. */
export const requeue = statement((sql, p: Params<Key & { lane: string; now: number }>) =>
  updateMessage(sql, p).set({ status: 'pending', lane: p.lane, due_at: p.now }),
);

/** The same for the posted requests under this card that still wait for a decision. `lanes` begins each lane's name. */
export const requeueRequests = statement((sql, p: Params<{ card: string; lanes: string; now: number }>) => {
  const incidents = sql
    .selectFrom('outage_members')
    .select('incident_id')
    .where('card', '=', p.card)
    .union(sql.selectFrom('incidents').select('id as incident_id').where('id', '=', p.card));
  return sql
    .updateTable('outbox')
    .set({ status: 'pending', lane: raw`cast(${p.lanes} as text) || destination`, due_at: p.now })
    .where('incident_id', 'in', incidents)
    .where('subject', 'in', pendingApprovals(sql, incidents))
    .where('status', '=', 'delivered');
});

export const dueAlarms = query((sql, p: Params<{ now: number; limit: number }>) =>
  sql.selectFrom('outbox').selectAll().where('alarm_at', '<=', p.now).orderBy('alarm_at').limit(p.limit),
);

/** Resolves to 0 if it has been delivered, or its alarm raised, since it was read. */
export const clearAlarm = statement((sql, p: Params<Key>) =>
  updateMessage(sql, p)
    .set({ alarm_at: null })
    .where(raw`alarm_at + 0`, 'is not', null),
);

export const findLane = queryOne((sql, p: Params<{ lane: string }>) =>
  sql.selectFrom('outbox_lanes').select(['epoch', 'sending']).where('lane', '=', p.lane),
);

/** Moves the lane from the epoch before to this one, or resolves to 0: then another leader has posted in it. */
export const advanceLane = statement((sql, p: Params<Tables['outbox_lanes']>) =>
  sql
    .insertInto('outbox_lanes')
    .values({ lane: p.lane, epoch: p.epoch, sending: p.sending })
    .onConflict((conflict) =>
      conflict
        .column('lane')
        .doUpdateSet({ epoch: p.epoch, sending: p.sending })
        .where(raw`outbox_lanes.epoch + 1`, '=', p.epoch),
    ),
);
