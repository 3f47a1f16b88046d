import { incidentsAndRuns } from './migrations/001-incidents-and-runs.js';
import { outbox } from './migrations/002-outbox.js';
import { forConsole } from './migrations/003-console.js';
import { leftToPeople } from './migrations/004-left-to-people.js';
import { replicas } from './migrations/005-replicas.js';
import { lateAndSilencedAlerts } from './migrations/006-late-and-silenced-alerts.js';
import { paging } from './migrations/007-paging.js';
import { waitingRuns } from './migrations/008-waiting-runs.js';
import { sideEffectLimits } from './migrations/009-side-effect-limits.js';
import { runInput } from './migrations/010-run-input.js';
import { marks } from './migrations/011-marks.js';
import { recordings } from './migrations/012-recordings.js';
import { dailyTotals } from './migrations/013-daily-totals.js';
import { history } from './migrations/014-history.js';
import { remarks } from './migrations/015-remarks.js';
import { audit } from './migrations/016-audit.js';
import { sessionHolders } from './migrations/017-session-holders.js';
import { schedulesAndPauses } from './migrations/018-schedules-and-pauses.js';
import { needsPerson } from './migrations/019-needs-person.js';
import { outages } from './migrations/020-outages.js';
import { search } from './migrations/021-search.js';
import type { Migration } from './migrations/migration.js';
import { execute } from './query.js';
import type { Store } from './store.js';

/** Released migrations never change: add one. The schema's version is the length of this list. */
const MIGRATIONS: Migration[] = [
  incidentsAndRuns,
  outbox,
  forConsole,
  leftToPeople,
  replicas,
  lateAndSilencedAlerts,
  paging,
  waitingRuns,
  sideEffectLimits,
  runInput,
  marks,
  recordings,
  dailyTotals,
  history,
  remarks,
  audit,
  sessionHolders,
  schedulesAndPauses,
  needsPerson,
  outages,
  search,
];
export const SCHEMA_VERSION = MIGRATIONS.length;

/** The first version of the schema that has it. */
export function versionOf(migration: Migration): number {
  return MIGRATIONS.indexOf(migration) + 1;
}

export function refuseNewerSchema(version: number): void {
  if (version <= SCHEMA_VERSION) return;
  throw new Error(
    `the database has schema version ${version}, and this tocsin knows only up to ${SCHEMA_VERSION}: ` +
      'run the newer tocsin that wrote it, or restore a backup from before the upgrade',
  );
}

export function migrate(store: Store): Promise<void> {
  return store.write(async (tx) => {
    const { builder, migrationLock } = tx.dialect;
    if (migrationLock) await tx.execute(migrationLock, []);
    await execute(tx, builder.schema.createTable('schema_version').ifNotExists().addColumn('version', 'integer'));
    const applied = (await execute(tx, builder.selectFrom('schema_version').select('version'))).length;
    refuseNewerSchema(applied);
    for (const [index, migration] of MIGRATIONS.entries()) {
      if (index < applied) continue;
      for (const change of migration(tx.dialect)) await execute(tx, { compile: () => change.compile(builder) });
      await execute(tx, builder.insertInto('schema_version').values({ version: index + 1 }));
    }
  });
}
