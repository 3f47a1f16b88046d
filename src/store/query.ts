import type { Compilable, CompiledQuery, Kysely } from 'kysely';
import type { QueryResult, Db, Dialect } from './store.js';
import { JSON_COLUMNS, type Tables } from './tables.js';

type Build<Params, Row> = (sql: Kysely<Tables>, params: Params, dialect: Dialect) => Compilable<Row>;

/** Stands for a parameter while its query is compiled. */
class Placeholder {
  constructor(readonly name: string | symbol) {}
}

const placeholders = new Proxy({}, { get: (_, name) => new Placeholder(name) });

function bind(value: unknown): unknown {
  return typeof value === 'object' && value !== null ? JSON.stringify(value) : value;
}

function rowsOf({ rows }: QueryResult): unknown[] {
  const columns = Object.keys(rows[0] ?? {}).filter((column) => JSON_COLUMNS.has(column));
  for (const row of rows) {
    for (const column of columns) {
      const text = row[column];
      if (typeof text === 'string') row[column] = JSON.parse(text);
    }
  }
  return rows;
}

type Perform<Result> = (db: Db, sql: string, parameters: unknown[]) => Result;

const ask: Perform<Promise<QueryResult>> = (db, sql, parameters) => db.execute(sql, parameters);
const order: Perform<unknown> = (db, sql, parameters) =>
  db.send ? db.send(sql, parameters) : ask(db, sql, parameters);

function prepare<Params, Result>(
  build: Build<Params, unknown>,
  perform: Perform<Result>,
): (db: Db, params: Params) => Result {
  const compiled = new Map<Dialect, CompiledQuery>();
  return (db, params) => {
    const { dialect } = db;
    let query = compiled.get(dialect);
    if (!query) compiled.set(dialect, (query = build(dialect.builder, placeholders as Params, dialect).compile()));
    const given = params as Record<string | symbol, unknown>;
    return perform(
      db,
      query.sql,
      query.parameters.map((value) => bind(value instanceof Placeholder ? given[value.name] : value)),
    );
  };
}

/** A query that is built once: building costs more than running. `build` may only pass its parameters along. */
export function query<Params, Row>(build: Build<Params, Row>): (db: Db, params: Params) => Promise<Row[]> {
  const run = prepare(build, ask);
  return async (db, params) => rowsOf(await run(db, params)) as Row[];
}

export function queryOne<Params, Row>(build: Build<Params, Row>): (db: Db, params: Params) => Promise<Row | undefined> {
  const run = prepare(build, ask);
  return async (db, params) => rowsOf(await run(db, params))[0] as Row | undefined;
}

/** Like `query`, for a write; it resolves to the number of rows written. */
export function statement<Params>(build: Build<Params, unknown>): (db: Db, params: Params) => Promise<number> {
  const run = prepare(build, ask);
  return async (db, params) => (await run(db, params)).changes;
}

/** Like `statement`, where nobody needs the number: PostgreSQL is then not waited for. */
export function command<Params>(build: Build<Params, unknown>): (db: Db, params: Params) => Promise<void> {
  const run = prepare(build, order);
  return async (db, params) => {
    await run(db, params);
  };
}

/** Runs a query whose shape differs from call to call. */
export async function execute<Row>(db: Db, built: Compilable<Row>): Promise<Row[]> {
  const { sql, parameters } = built.compile();
  return rowsOf(await db.execute(sql, parameters.map(bind))) as Row[];
}

const LARGEST_BATCH = 128;

/** Writes any number of rows with the same columns, in batches whose few sizes are each compiled once. */
export function batched<Row extends object>(build: Build<Row[], unknown>): (db: Db, rows: Row[]) => Promise<void> {
  const bySize = new Map<number, (db: Db, values: unknown[]) => unknown>();
  let columns: (keyof Row)[] | undefined;
  return async (db, rows) => {
    for (let done = 0; done < rows.length;) {
      const size = Math.min(LARGEST_BATCH, 2 ** Math.floor(Math.log2(rows.length - done)));
      const names = (columns ??= Object.keys(rows[0] ?? {}) as (keyof Row)[]);
      let run = bySize.get(size);
      if (!run) {
        run = prepare<unknown[], unknown>((sql, values, dialect) => {
          const rowAt = (row: number): Row =>
            Object.fromEntries(names.map((name, column) => [name, values[row * names.length + column]])) as Row;
          const shapes = Array.from({ length: size }, (_, row) => rowAt(row));
          return build(sql, shapes, dialect);
        }, order);
        bySize.set(size, run);
      }
      const values: unknown[] = [];
      for (const row of rows.slice(done, (done += size))) for (const name of names) values.push(row[name]);
      await run(db, values);
    }
  };
}

type WithId = { [Name in keyof Tables]: Tables[Name] extends { id: string } ? Name : never }[keyof Tables];

/** Updates the given columns of one row, and so leaves the other columns' indexes alone. */
export function patcher<Name extends WithId>(
  table: Name,
): (db: Db, id: string, patch: Partial<Tables[Name]>) => Promise<void> {
  const byColumns = new Map<string, (db: Db, params: Record<string, unknown>) => Promise<void>>();
  return async (db, id, patch) => {
    const columns = Object.keys(patch);
    if (columns.length === 0) return;
    const shape = columns.join();
    let run = byColumns.get(shape);
    if (!run) {
      run = command((sql, params) =>
        (sql as unknown as Kysely<Record<string, Record<string, unknown>>>)
          .updateTable(table as string)
          .set(Object.fromEntries(columns.map((column) => [column, params[column]])))
          .where('id', '=', params.id),
      );
      byColumns.set(shape, run);
    }
    await run(db, { ...patch, id });
  };
}
