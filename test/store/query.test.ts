import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { constants, DatabaseSync } from '@photostructure/sqlite';
import ts from 'typescript';
import { shipped } from '../../src/base/shipped.js';
import { sql as raw } from '../../src/store/kysely.js';
import { openStore } from '../../src/store/open.js';
import { query } from '../../src/store/query.js';
import { dueMessages, earlierMessages } from '../../src/store/queries/deliveries.js';
import { writeSetting } from '../../src/store/queries/settings.js';
import { scratch } from '../support/scratch.js';
import { sites } from '../support/site.js';
import { closeAfterEach, use } from '../support/use.js';

closeAfterEach();

const open = async () =>
  use(openStore(sites.newDatabase?.() ?? `sqlite:${join((await use(scratch())).dir, 'tocsin.db')}`));

test("a table's JSON columns are parsed, and text under the name of another table's is left alone", async () => {
  const store = await open();
  await store.write((tx) => writeSetting(tx, 'write_probe', { at: 1 }));
  const settings = (sql) => sql.selectFrom('settings').select(['setting', 'name as verdict']);
  const nested = (sql) => sql.selectFrom(settings(sql).as('nested')).selectAll();
  for (const build of [settings, nested])
    expect(await query(build)(store, {})).toContainEqual({ setting: { at: 1 }, verdict: 'write_probe' });
});

test.each([
  ['made text', (p) => `${p.name}%`],
  ['counted with', (p) => p.name + 1],
  ['put in JSON', (p) => raw`${JSON.stringify(p.name)}`],
  ['spread', (p) => ({ ...p })],
])('a query fails if a parameter is %s', async (_, misuse) => {
  const run = query((sql, p) => sql.selectFrom('settings').selectAll().where('name', '=', misuse(p)));
  await expect(run(await open(), { name: 'paused' })).rejects.toThrow('have no values while it is built');
});

test.each([
  ['a limit', dueMessages, { lane: 'slack', by: 1, limit: 5 }],
  ['a pattern', earlierMessages, { incident_id: 'a', seq: 1, lanes: 'webhook%' }],
])('SQLite compiles a query with %s only once', async (_, run, values) => {
  const file = join((await use(scratch())).dir, 'tocsin.db');
  const { dialect } = await use(openStore(`sqlite:${file}`));
  const db = await use(new DatabaseSync(file));
  let checks = 0;
  // SQLite asks the authorizer only while it compiles.
  db.setAuthorizer(() => (checks++, constants.SQLITE_OK));
  const execute = (text, parameters) => {
    const statement = db.prepare(text);
    expect(checks).toBeGreaterThan(0);
    checks = 0;
    return Promise.resolve({ rows: statement.all(...parameters) });
  };
  await run({ dialect, execute }, values);
  expect(checks).toBe(0);
});

test('a query that tests a parameter, or gives it to a column of another type, does not compile', async () => {
  const statuses = ['p.status', "p.open ? 'open' : 'resolved'", "p.status === 'open' ? 'open' : 'resolved'", 'p.open'];
  const lines = statuses.map(
    (status) =>
      "query((sql, p: Params<{ open: boolean; status: 'open' }>) => " +
      `sql.selectFrom('incidents').select('id').where('status', '=', ${status}));`,
  );
  const source = [`import { type Params, query } from '${shipped('src/store/query.js')}';`, ...lines].join('\n');
  const file = (await use(scratch())).write('queries.mts', source);
  const program = ts.createProgram([file], { strict: true, module: ts.ModuleKind.NodeNext, types: [] });
  const errors = program.getSemanticDiagnostics(program.getSourceFile(file));
  const rejected = errors.map(({ file, start }) => statuses[file.getLineAndCharacterOfPosition(start).line - 1]);
  expect(rejected).toEqual(statuses.slice(1));
}, 120_000);
