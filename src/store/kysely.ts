export * as kysely from 'kysely';
export { sql } from 'kysely';
