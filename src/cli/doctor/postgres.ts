import { certificateCure, type Trust } from '../../base/network/trust.js';
import { own } from '../../base/values.js';
import { Pool } from '../../store/postgres/pool.js';
import { DAMAGE_CURE, StoreDamaged } from '../../store/store.js';
import { type RunSql, type Inspection, readContents } from './schema.js';

const SIGN_IN = "correct the user and password in database.url, or let this host in through the server's pg_hba.conf";

/** By SQLSTATE, or by Node's code. */
const CURES = {
  '28000': SIGN_IN,
  '28P01': SIGN_IN,
  '3D000': 'create the database, or correct its name in database.url',
  '3F000': 'grant the user in database.url CREATE on a schema in its search_path',
  '42501': 'make the user in database.url the owner of the database and its tables',
  '25006': 'point database.url at the primary, and turn default_transaction_read_only off',
  '22P05': 'create the database with the encoding UTF8',
  ERR_INVALID_URL: 'percent-encode any / ? # or % in the password in database.url',
  '53100': "free some space on the server's disk",
  '53300': "raise the server's max_connections",
};

/** The user's own, in tocsin's schema and the queue's. */
const TABLES = `select oid::regclass::text as name from pg_class
  where relkind = 'r' and has_table_privilege(oid, 'select')
  and relnamespace in (to_regnamespace(quote_ident(current_schema())), to_regnamespace('bullmq'))`;

/** Tries what a start needs in a transaction that is rolled back, and that blocks no running replica. */
export async function inspect(url: string, trust?: Trust): Promise<Inspection> {
  const pool = new Pool(url, { size: 1, setup: '', trust });
  const inspecting = pool.lend(async (session) => {
    const runSql: RunSql = async (sql) => (await session.execute(sql, [])).rows;
    await runSql('begin');
    const [found] = await runSql(`select current_database() as name, to_regclass('schema_version') as tables,
      to_regnamespace('bullmq') as queue`);
    const tables = (await runSql(TABLES)).map(({ name }) => String(name));
    await runSql("create table tocsin_doctor_trial as select '警報' as any_script");
    if (!found?.queue) await runSql('create schema tocsin_doctor_trial');
    if (found?.tables) await runSql('delete from settings where false');
    const contents = await readContents(runSql, tables);
    await runSql('rollback');
    if (contents.version > 0) await readThrough(url, trust, tables);
    return { ...contents, name: `PostgreSQL's database ${String(found?.name)}`, isLocked: false };
  });
  return inspecting.finally(() => pool.close());
}

/** Reads every row, on a connection that may take as long as that does. Indexes are not checked. */
async function readThrough(url: string, trust: Trust | undefined, tables: string[]): Promise<void> {
  const pool = new Pool(url, { size: 1, setup: '', patient: true, trust });
  const reading = pool.lend(async (session) => {
    for (const table of tables) await session.execute(`select sum(length(whole::text)) from ${table} as whole`, []);
  });
  await reading.finally(() => pool.close());
}

export function cureFor(error: unknown): string {
  if (error instanceof StoreDamaged) return DAMAGE_CURE;
  const { code } = ((error as Error).cause ?? error) as { code?: string };
  return (
    certificateCure(code) ??
    own(CURES, code ?? '') ??
    'check that PostgreSQL is running, and its host, port and password in database.url'
  );
}
