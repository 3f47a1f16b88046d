import type { Compilable, CompiledQuery, Kysely } from 'kysely';
import { inlineConstants } from './inline-constants.js';
import { jsonColumnsOf } from './json-columns.js';
import { kysely } from './kysely.js';
import type { Db, Dialect, Param } from './store.js';
import type { Tables } from './tables.js';

export type Params<Values> = { [Name in keyof Values]: Param<Values[Name]> };

type Build<Given, Row> = (sql: Kysely<Tables>, params: Given, dialect: Dialect) => Compilable<Row>;
export type Query<Values, Result> = (db: Db, values: Values) => Promise<Result>;

/** Where a compiled query takes the value of this name. */
class Placeholder {
  constructor(readonly name: PropertyKey) {}
}

function misused(): never {
  throw new Error("a query's parameters have no values while it is built: pass each one to the builder as it is");
}

function paramOf(name: string | symbol): Param<unknown> {
  return Object.assign(() => kysely.sql.val(new Placeholder(name)), { toString: misused, toJSON: misused });
}

const PARAMS = new Proxy({}, { get: (_, name) => paramOf(name), ownKeys: misused });

function bind(value: unknown): unknown {
  return typeof value === 'object' && value !== null ? JSON.stringify(value) : value;
}

async function readRows<Row>(db: Db, sql: string, parameters: unknown[], jsonColumns: string[]): Promise<Row[]> {
  const { rows } = await db.execute(sql, parameters);
  for (const row of rows) {
    for (const column of jsonColumns) {
      const text = row[column];
      if (typeof text === 'string') row[column] = JSON.parse(text);
    }
  }
  return rows as Row[];
}

/** Building a query costs more than running it, so it is built once for each dialect. */
function prepare<Values, Result>(
  build: Build<Params<Values>, unknown>,
  run: (db: Db, sql: string, parameters: unknown[], jsonColumns: string[]) => Promise<Result>,
): Query<Values, Result> {
  const compiled = new Map<Dialect, CompiledQuery & { jsonColumns: string[] }>();
  return async (db, values) => {
    let query = compiled.get(db.dialect);
    if (!query) {
      const built = build(
        db.dialect.builder.withPlugin(inlineConstants),
        PARAMS as Params<Values>,
        db.dialect,
      ).compile();
      compiled.set(db.dialect, (query = { ...built, jsonColumns: jsonColumnsOf(built.query) }));
    }
    const given = values as Record<PropertyKey, unknown>;
    const parameters = query.parameters.map((value) => bind(value instanceof Placeholder ? given[value.name] : value));
    return run(db, query.sql, parameters, query.jsonColumns);
  };
}

export function query<Values, Row>(build: Build<Params<Values>, Row>): Query<Values, Row[]> {
  return prepare(build, readRows<Row>);
}

export function queryOne<Values, Row>(build: Build<Params<Values>, Row>): Query<Values, Row | undefined> {
  return prepare(build, async (...query) => (await readRows<Row>(...query))[0]);
}

/** Like `query`, for a write; it resolves to the number of rows written. */
export function statement<Values>(build: Build<Params<Values>, unknown>): Query<Values, number> {
  return prepare(build, async (db, sql, parameters) => (await db.execute(sql, parameters)).changes);
}

/** Like `statement`, where nobody needs the number: PostgreSQL is then not waited for. */
export function command<Values>(build: Build<Params<Values>, unknown>): Query<Values, void> {
  return prepare(build, async (db, sql, parameters) => {
    await (db.send ? db.send(sql, parameters) : db.execute(sql, parameters));
  });
}

/** Runs a query whose shape differs from call to call. */
export async function execute<Row>(db: Db, built: Compilable<Row>): Promise<Row[]> {
  const { sql, parameters, query } = built.compile();
  return readRows(db, sql, parameters.map(bind), jsonColumnsOf(query));
}

const LARGEST_BATCH = 128;

/** Writes any number of rows with the same columns, in batches whose few sizes are each compiled once. */
export function batched<Row extends object>(build: Build<Params<Row>[], unknown>): Query<Row[], void> {
  const bySize = new Map<number, Query<unknown[], void>>();
  let columns: (keyof Row)[] | undefined;
  return async (db, rows) => {
    for (let done = 0; done < rows.length;) {
      const size = Math.min(LARGEST_BATCH, 2 ** Math.floor(Math.log2(rows.length - done)));
      const names = (columns ??= Object.keys(rows[0] ?? {}) as (keyof Row)[]);
      let run = bySize.get(size);
      if (!run) {
        run = command<unknown[]>((sql, _, dialect) => {
          // Bare placeholders: thousands of `Param`s take five times as long to compile, during a storm.
          const rowAt = (row: number): unknown =>
            Object.fromEntries(names.map((name, column) => [name, new Placeholder(row * names.length + column)]));
          return build(sql, Array.from({ length: size }, (_, row) => rowAt(row)) as Params<Row>[], dialect);
        });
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
  const byColumns = new Map<string, Query<Record<string, unknown>, void>>();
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
    await run(db, { id, ...patch });
  };
}
