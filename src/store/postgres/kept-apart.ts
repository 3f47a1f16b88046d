// Row locks do not keep apart the writes of one transaction. So each must keep to incidents that no other has.
import { LostRace, type QueryResult, type Tx } from '../store.js';

/** Their rows belong to one incident or one alert, but for the daily totals, which are only added to. */
const OWN_TABLES = new Set(
  'incidents alerts resolves runs journal results approvals outbox holds daily_totals'.split(' '),
);
/** As Kysely spells it. A subquery among the columns is passed over. */
const MAIN_TABLE = /^(?:insert into|update|delete from|select (?:[^(]|\([^()]*\))*? from) "(\w+)"/;

/** Gives each write its view of the transaction, which fails once it needs a lock against one of the others. */
export function keptApart<Write extends { keys: readonly string[] }>(tx: Tx, batch: Write[]): (write: Write) => Tx {
  const owners = new Map(batch.flatMap((write) => write.keys.map((key) => [key, write])));
  return (write) => {
    const take = (locked: QueryResult): QueryResult => {
      for (const { id } of locked.rows as { id: string }[]) {
        if ((owners.get(id) ?? write) !== write) throw new LostRace('another write has this incident');
        owners.set(id, write);
      }
      return locked;
    };
    const requireOwn = (text: string): string | null => {
      const table = tableLockedBy(text);
      if (table !== null && !OWN_TABLES.has(table)) throw new LostRace('this write needs a transaction of its own');
      return table;
    };
    return {
      ...tx,
      execute: (text, values) =>
        requireOwn(text) === 'incidents' ? tx.execute(text, values).then(take) : tx.execute(text, values),
      send(text, values) {
        requireOwn(text);
        tx.send?.(text, values);
      },
    };
  };
}

const tables = new Map<string, string | null>();

/** Null for a plain read, and empty for a statement that is not understood. */
function tableLockedBy(text: string): string | null {
  let table = tables.get(text);
  if (table === undefined) {
    const isRead = text.startsWith('select ') && !/ for update|pg_\w*advisory/.test(text);
    table = isRead ? null : (MAIN_TABLE.exec(text)?.[1] ?? '');
    tables.set(text, table);
  }
  return table;
}
