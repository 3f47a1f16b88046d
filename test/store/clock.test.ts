import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { STORED_WAITS } from '../../src/store/queries/clock.js';
import { openStore } from '../../src/store/open.js';
import { scratch } from '../support/scratch.js';
import { use } from '../support/use.js';

/** No wait ends at these, and none is measured from them, apart from retention. */
const RECORDS = {
  approvals: ['created_at', 'settled_at'],
  audit: ['at'],
  daily_totals: ['day'],
  incidents: ['opened_at', 'acknowledged_at', 'attention_reset_at'],
  marked_verdicts: ['marked_at'],
  marks_by_day: ['day'],
  outage_members: ['began_at'],
  outages: ['closed_at'],
  outbox: ['delivered_at'],
  pauses: ['lifted_at'],
  remarks: ['created_at'],
  replicas: ['started_at'],
  runs: ['started_at', 'finished_at'],
  schedules: ['last_at', 'planned_at'],
  search_places: ['at'],
  track_records: ['marked_at'],
};
const OTHERS = [
  'daily_totals.sum',
  // By the sender's clock.
  'alerts.latest_start',
  'resolves.ended_at',
  // It moves only within the reopen window.
  'incidents.closed_at',
  // People chose these by the calendar.
  'pauses.starts_at',
  'pauses.ends_at',
  'schedules.next_at',
  // It is compared both ways, so a long step makes people be paged again and never keeps them from it.
  'outage_pages.paged_at',
  // Not a time.
  'marked_verdicts.score',
];

test('every stored time either moves when the clock steps, or is known to be only a record', async () => {
  const store = await use(openStore(`sqlite:${join((await use(scratch())).dir, 'tocsin.db')}`));
  const { rows } = await store.execute(
    `select tables.name || '.' || columns.name as name
      from sqlite_master as tables, pragma_table_info(tables.name) as columns where lower(columns.type) = 'double precision'`,
    [],
  );
  const known = [...STORED_WAITS.map(({ table, columns }) => [table, columns]), ...Object.entries(RECORDS)].flatMap(
    ([table, columns]) => columns.map((column) => `${table}.${column}`),
  );
  expect(rows.map(({ name }) => name).sort()).toEqual([...known, ...OTHERS].sort());
});
