import { type Params, queryOne } from '../query.js';
import type { Db } from '../store.js';
import type { StoredAlert } from '../tables.js';

export interface AlertCount {
  status: StoredAlert['status'];
  count: number;
  /** There are more, which were not counted. */
  isCut: boolean;
}

/** Alerts that have stopped pile up for as long as an incident is open, and counting them must not cost ever more. */
const MOST_COUNTED = { firing: 1_000_000, resolved: 2000, unreported: 2000 };

const countUpTo = queryOne((sql, p: Params<{ incident: string; status: StoredAlert['status']; limit: number }>) => {
  const rows = sql
    .selectFrom('alerts')
    .select('rank')
    .where('incident_id', '=', p.incident)
    .where('status', '=', p.status);
  return sql
    .selectFrom(rows.orderBy('rank').limit(p.limit).as('counted'))
    .select(sql.fn.countAll<number>().as('count'));
});

/** For each status that some alert of the incident has. */
export async function countAlerts(db: Db, incident: string): Promise<AlertCount[]> {
  const counts: AlertCount[] = [];
  for (const status of ['firing', 'resolved', 'unreported'] as const) {
    const most = MOST_COUNTED[status];
    const { count = 0 } = (await countUpTo(db, { incident, status, limit: most + 1 })) ?? {};
    if (count > 0) counts.push({ status, count: Math.min(count, most), isCut: count > most });
  }
  return counts;
}
