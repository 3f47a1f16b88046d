import { batched, type Params, query, queryOne, statement } from '../query.js';
import type { Db, Store } from '../store.js';
import type { PipelineVersion, Tables } from '../tables.js';

/** What all replicas share, by name. */
export interface Settings {
  /** There only while paused. */
  paused: { by: string; at: number; reason?: string };
  resumed: { by: string; at: number };
  /** The last set that all replicas served. */
  pipelines: { versions: PipelineVersion[] };
  session_cookie: { suffix: string };
  openclaw_device_key: { key: string };
  /** Stored now and then, so that a start can tell that the clock has stepped. */
  clock: {
    at: number;
    /** The sum of all steps. */
    stepped_ms: number;
    /** By boot id: a machine's uptime, and the time just then less `stepped_ms`. */
    machines?: Record<string, { uptime_ms: number; at: number }>;
  };
  /** When the replica that delivers messages last said so. */
  delivering: { at: number };
  /** Written only for its row's lock. */
  limits_checked: { at: number };
  write_probe: { at: number };
}

const select = queryOne((sql, p: Params<{ name: string }>) =>
  sql.selectFrom('settings').select('setting').where('name', '=', p.name),
);

const upsert = statement((sql, p: Params<Tables['settings']>) =>
  sql
    .insertInto('settings')
    .values({ name: p.name, setting: p.setting })
    .onConflict((conflict) => conflict.column('name').doUpdateSet({ setting: p.setting })),
);

const insert = statement((sql, p: Params<Tables['settings']>) =>
  sql
    .insertInto('settings')
    .values({ name: p.name, setting: p.setting })
    .onConflict((conflict) => conflict.doNothing()),
);

const replace = statement((sql, p: Params<Tables['settings'] & { old: object }>) =>
  sql.updateTable('settings').set({ setting: p.setting }).where('name', '=', p.name).where('setting', '=', p.old),
);

export const deleteSetting = statement((sql, p: Params<{ name: keyof Settings }>) =>
  sql.deleteFrom('settings').where('name', '=', p.name),
);

export async function readSetting<Name extends keyof Settings>(db: Db, name: Name): Promise<Settings[Name] | null> {
  return ((await select(db, { name }))?.setting ?? null) as Settings[Name] | null;
}

export async function writeSetting<Name extends keyof Settings>(
  db: Db,
  name: Name,
  setting: Settings[Name],
): Promise<void> {
  await upsert(db, { name, setting });
}

/** False if the value is no longer `old`. */
export async function replaceSetting<Name extends keyof Settings>(
  db: Db,
  name: Name,
  old: Settings[Name],
  setting: Settings[Name],
): Promise<boolean> {
  return (await replace(db, { name, old, setting })) > 0;
}

/** Stores the value unless there is one already, and gives the one that stands. */
export async function settleSetting<Name extends keyof Settings>(
  db: Db,
  name: Name,
  setting: Settings[Name],
): Promise<Settings[Name]> {
  await insert(db, { name, setting });
  return (await readSetting(db, name)) ?? setting;
}

/** The key that OpenClaw has paired with; `key` becomes it if there is none yet. */
export async function settleDeviceKey(store: Store, key: string): Promise<string> {
  return (await store.write((tx) => settleSetting(tx, 'openclaw_device_key', { key }))).key;
}

export const savePipelineVersions = batched<Tables['pipeline_versions']>((sql, rows) =>
  sql
    .insertInto('pipeline_versions')
    .values(rows)
    .onConflict((conflict) => conflict.doNothing()),
);

export const pipelineVersions = query((sql, p: Params<{ hashes: string[] }>, dialect) =>
  sql.selectFrom('pipeline_versions').selectAll().where('sha256', 'in', dialect.listOf(p.hashes)),
);
