// Jest's "postgres" project loads this before each test file, so that every site gets a PostgreSQL database.
import { afterAll, beforeAll } from '@jest/globals';
import { startPostgres } from './postgres.js';
import { sites } from './site.js';

let postgres;

beforeAll(async () => {
  postgres = await startPostgres({ fsync: 'off' });
  sites.newDatabase = postgres.createDatabase;
}, 120_000);

afterAll(() => postgres?.close());
