// Makes a long history in seconds, by copying all that a stopped server has stored to each of the days before.
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { sqlOn } from '../test/support/postgres.js';

export const { openReader, openStore } = await import(pathToFileURL(resolve('dist/store/open.js')).href);

/** For each table, the columns that must differ in a copy, and those that say when it happened. */
const TABLES = {
  incidents: { keys: ['id', 'group_key', 'run_id'], times: ['opened_at'] },
  alerts: { keys: ['incident_id', 'key'], times: [] },
  runs: { keys: ['id', 'incident_id'], times: ['created_at', 'started_at', 'finished_at'] },
  results: { keys: ['run_id'], times: [] },
  outbox: { keys: ['incident_id'], times: ['created_at', 'delivered_at'] },
  marked_verdicts: { keys: ['run_id', 'incident_id'], times: ['marked_at'] },
  daily_totals: { keys: [], times: ['day'] },
  marks_by_day: { keys: [], times: ['day'] },
};

/** `tables` names those to copy, each with SQL for any column that is to differ in another way. */
export async function copyToPastDays(url, days, tables = null) {
  const store = await openStore(url);
  const isSqlite = url.startsWith('sqlite:');
  for (const [table, { keys, times }] of Object.entries(TABLES)) {
    if (tables && !tables[table]) continue;
    const [row] = (await store.execute(`select * from ${table} limit 1`, [])).rows;
    if (!row) throw new Error(`${table} is empty, so there is nothing to copy`);
    const columns = Object.keys(row);
    // Ids sort by time, so a copy's starts with a number that is smaller the older it is.
    const copied = columns.map((column) => {
      // The search index has none of the copies.
      if (column === 'unindexed') return '1';
      if (tables?.[table][column]) return tables[table][column];
      if (keys.includes(column)) return `substr(cast(${100_000_000 + days} - ago as text), 2) || ${column}`;
      return times.includes(column) ? `${column} - ago * 86400000.0` : column;
    });
    const copy = `with recursive days (ago) as (select ${days} union all select ago - 1 from days where ago > 1)
      insert into ${table} (${columns}) select ${copied} from days cross join ${table}`;
    // The store gives up on PostgreSQL after a few seconds.
    await (isSqlite ? store.write((tx) => tx.execute(copy, [])) : sqlOn(url, copy));
  }
  // PostgreSQL would have done so by itself over the days.
  if (!isSqlite) await sqlOn(url, 'vacuum analyze');
  await store.close();
}
