import type { RawBuilder } from 'kysely';
import type { Dialect } from '../store.js';
import { sql } from '../kysely.js';

export type Migration = (dialect: Dialect) => RawBuilder<unknown>[];

/** Holds milliseconds exactly, and both drivers return it as a number. */
export const time = sql`double precision`;
