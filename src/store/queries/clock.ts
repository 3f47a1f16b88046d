// The database's time, and the stored times that move when the wall clock steps.
import type { Db, Tx } from '../store.js';

interface Waits {
  table: string;
  /** Times at which a wait ends, or from which one is measured. */
  columns: string[];
  /** The rows in which they still count. */
  where: string;
}

const OPEN = "status in ('open', 'checking')";

/** In the order in which transactions lock them. All other times are the calendar's or a record of the past, and stay. */
export const STORED_WAITS: Waits[] = [
  {
    table: 'incidents',
    columns: ['last_seen_at', 'told_at', 'run_started_at', 'day_started_at', 'escalate_at', 'due_at', 'check_at'],
    where: OPEN,
  },
  { table: 'incidents', columns: ['critical_since', 'joined_at', 'silence_asked_at', 'silenced_until'], where: OPEN },
  { table: 'outages', columns: ['joins_until'], where: 'key is not null' },
  {
    table: 'alerts',
    columns: ['doubted_at', 'held_at'],
    where: `incident_id in (select id from incidents where ${OPEN})`,
  },
  { table: 'resolves', columns: ['seen_at'], where: 'seen_at is not null' },
  { table: 'runs', columns: ['due_at'], where: 'due_at is not null' },
  { table: 'runs', columns: ['clock_shift'], where: "status in ('running', 'waiting')" },
  { table: 'runs', columns: ['created_at'], where: "status = 'queued'" },
  { table: 'side_effects', columns: ['sent_at'], where: 'sent_at is not null' },
  { table: 'limit_refusals', columns: ['told_at'], where: 'told_at is not null' },
  { table: 'approvals', columns: ['expires_at'], where: 'settled_at is null' },
  { table: 'outbox', columns: ['due_at'], where: 'due_at is not null' },
  { table: 'outbox', columns: ['alarm_at'], where: 'alarm_at is not null' },
  { table: 'outbox', columns: ['created_at'], where: "status = 'pending'" },
  { table: 'sessions', columns: ['expires_at'], where: 'expires_at is not null' },
];

/** The server's time of day. Null on SQLite, which has no clock of its own. */
export async function databaseTime(db: Db): Promise<number | null> {
  const { timeQuery } = db.dialect;
  return timeQuery === null ? null : Number((await db.execute(timeQuery, [])).rows[0]?.now);
}

/** On PostgreSQL, keeps replicas from applying a step of the clock until the transaction ends. */
export function holdOffSteps(tx: Tx): void {
  tx.send?.("select pg_advisory_xact_lock_shared(hashtext('tocsin:clock'))", []);
}

/** Waits for all other writes to end, and holds off new ones. False if another replica is about to apply a step. */
export async function holdOffWrites(tx: Tx): Promise<boolean> {
  if (tx.dialect.timeQuery === null) return true;
  // Two that waited for each other's shared lock would deadlock.
  const { rows } = await tx.execute("select pg_try_advisory_xact_lock(hashtext('tocsin:step')) as taken", []);
  if (rows[0]?.taken) await tx.execute("select pg_advisory_xact_lock(hashtext('tocsin:clock'))", []);
  return rows[0]?.taken === true;
}

/** Keeps what is left of each wait as it was. An incident that closed after `reopensFrom` can still reopen. */
export async function shiftWaits(tx: Tx, ms: number, reopensFrom: number): Promise<void> {
  const reopenable = {
    table: 'incidents',
    columns: ['closed_at', 'run_started_at', 'day_started_at'],
    where: `closed_at >= ${reopensFrom}`,
  };
  for (const waits of [reopenable, ...STORED_WAITS]) await shift(tx, waits, ms);
}

async function shift(tx: Tx, { table, columns, where }: Waits, ms: number): Promise<void> {
  // A time of 0 means "at once", whatever the clock says.
  const moved = (column: string): string =>
    column === 'clock_shift'
      ? `${column} + ${ms}`
      : `case when ${column} > 0 then ${column} + ${ms} else ${column} end`;
  await tx.execute(
    `update ${table} set ${columns.map((name) => `${name} = ${moved(name)}`).join()} where ${where}`,
    [],
  );
}
