import { createRequire } from 'node:module';
import type * as Package from 'kysely';

/** Kysely's CommonJS build: its 250 files load in half the time of its ES modules, which is a sixth of the start. */
export const kysely = createRequire(import.meta.url)('kysely') as typeof Package;

export const { sql } = kysely;
