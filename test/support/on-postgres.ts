// Jest's "postgres" project loads this before each test file, so that every site gets a PostgreSQL database.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { afterAll, beforeAll } from '@jest/globals';
import { Pool } from '../../src/store/postgres/pool.js';
import { startPostgres } from './postgres.js';
import { sites } from './site.js';

/** Some tests stall the database on purpose, and their time must still pass. */
const LONGEST_WAIT_MS = 10;

let postgres;
let lent = 0;

const { lend } = Pool.prototype;
Pool.prototype.lend = function (work) {
  lent++;
  return lend.call(this, work).finally(() => lent--);
};

sites.databaseAnswered = async () => {
  for (const deadline = Date.now() + LONGEST_WAIT_MS; lent > 0 && Date.now() < deadline;) await nextTurn();
};

beforeAll(async () => {
  postgres = await startPostgres({ fsync: 'off' });
  sites.newDatabase = postgres.createDatabase;
}, 120_000);

afterAll(() => postgres?.close());
