import type { Compilable, RawBuilder } from 'kysely';
import type { Dialect } from '../store.js';
import { sql } from '../kysely.js';

export type Migration = (dialect: Dialect) => Compilable[];

/** Holds milliseconds exactly, and both drivers return it as a number. */
export const time = sql`double precision`;

export function statementsOf(dialect: Dialect, statements: RawBuilder<unknown>[]): Compilable[] {
  return statements.map((statement) => ({ compile: () => statement.compile(dialect.builder) }));
}
