import {
  linkSync,
  openSync,
  closeSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeSync,
  copyFileSync,
  readFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { firing, group } from '../support/alerts.js';
import { SENDER_TOKEN } from '../support/client.js';
import { startGateway } from '../support/gateway.js';
import { sqlOn } from '../support/postgres.js';
import { createSite } from '../support/site.js';
import { runCommand, startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { closeAfterEach, use } from '../support/use.js';

closeAfterEach();

const alert = (n) => group(`g${n}`, [firing({ alertname: 'Down', n: String(n) })]);
const SQLITE = { database: { url: 'sqlite:../data/tocsin.db' } };
const look = { name: 'look', executor: 'gateway', executor_config: { agent: 'look' }, prompt_template: 'Look' };

async function start(config = {}) {
  const gateway = await use(startGateway());
  const tocsin = await use(
    startTocsin({
      pipelines: { triage: { trigger: {}, steps: [look] } },
      config: { executors: { gateway: { url: gateway.url } }, ...config },
    }),
  );
  const { url = SQLITE.database.url } = parse(readFileSync(tocsin.site.configFile, 'utf8')).database ?? {};
  const file = url.startsWith('sqlite:') ? join(tocsin.site.dir, 'data/tocsin.db') : null;
  const doctor = () => runCommand(['doctor', '--config', tocsin.site.configFile]);
  const isReady = async () => (await tocsin.request('GET', '/readyz')).status === 200;
  return { tocsin, gateway, url, file, doctor, isReady };
}

function onFile(file, work) {
  const db = new DatabaseSync(file, { timeout: 5000 });
  try {
    return work(db);
  } finally {
    db.close();
  }
}

function overwrite(file, position, bytes) {
  const handle = openSync(file, 'r+');
  writeSync(handle, Buffer.alloc(bytes, 0xab), 0, bytes, position);
  closeSync(handle);
}

/** Fills the first page of a table or an index with rubbish, while tocsin is stopped. */
async function corrupt({ tocsin, file, url }, name) {
  await tocsin.kill('SIGTERM');
  if (file) {
    const { rootpage } = onFile(file, (db) =>
      db.prepare('select rootpage from sqlite_master where name = ?').get(name),
    );
    overwrite(file, (rootpage - 1) * 4096, 4096);
  } else {
    // The server has no page of a copy in memory.
    const [server, database] = [new URL('postgres', url).href, new URL(url).pathname.slice(1)];
    await sqlOn(server, `alter database ${database} rename to ${database}_intact`);
    await sqlOn(server, `create database ${database} template ${database}_intact strategy file_copy`);
    const [{ path }] = await sqlOn(
      url,
      "select current_setting('data_directory') || '/' || pg_relation_filepath($1) as path",
      [name],
    );
    overwrite(path, 0, 8192);
  }
  await tocsin.start();
}

async function expectDamageShown({ tocsin, doctor, isReady }) {
  await until('it to be unready', async () => !(await isReady()));
  expect((await tocsin.get('/api/status')).database).toEqual({
    state: 'damaged',
    error: expect.stringContaining('restore it from a backup'),
  });
  expect((await tocsin.request('GET', '/metrics')).body).toContain('tocsin_database_up 0');
  await until('a log line', () => /"error".*not ready: the database is damaged/.test(tocsin.output()));
  expect(await doctor()).toMatchObject({ code: 1, stdout: expect.stringMatching(/damaged[^]*from a backup/) });
}

describe('a damaged database', () => {
  test('a corrupt table shows everywhere, before any alert has met it', async () => {
    const world = await start();
    await world.tocsin.ended((await world.tocsin.send(alert(1)))[0].run_id);
    expect((await world.doctor()).stdout).toMatch(/database.*can be written/);
    await corrupt(world, 'alerts');
    await expectDamageShown(world);
  });

  test.each(['journal', 'results'])('a run that loses its %s fails aloud, and so does the next', async (table) => {
    const world = await start();
    const { tocsin, gateway, file, url } = world;
    gateway.answer = (call) => call.hold();
    const [first] = await tocsin.send(alert(1));
    await until('the call', () => gateway.calls.length === 1);
    if (file) onFile(file, (db) => db.exec(`drop table ${table}`));
    else await sqlOn(url, `drop table ${table}`);
    gateway.answer = () => ({ confidence: 1, summary: 'sure' });
    gateway.calls[0].release();
    await until('the first run to fail', async () => (await tocsin.all('runs', 'status=failed')).length === 1);
    const [second] = await tocsin.send(alert(2));
    await until('the second to fail', async () => (await tocsin.all('runs', 'status=failed')).length === 2);
    for (const { id } of [first, second]) {
      const { messages } = await tocsin.get(`/api/incidents/${id}`);
      expect(JSON.stringify(messages)).toMatch(/check by hand.*database is damaged/);
    }
    await expectDamageShown(world);
  });
});

describe('the SQLite file', () => {
  test('damage that only an alert meets makes it unready too', async () => {
    const world = await start(SQLITE);
    await corrupt(world, 'one_incident_per_alert');
    expect((await world.tocsin.post('/webhook', alert(1), SENDER_TOKEN)).status).toBe(503);
    await expectDamageShown(world);
  });

  test.each(['data', 'data/tocsin.db', 'data/tocsin.db-wal'])(
    'no alert is acknowledged while %s is gone',
    async (name) => {
      const { tocsin, isReady } = await start(SQLITE);
      const path = join(tocsin.site.dir, name);
      await tocsin.send(alert(1));
      renameSync(path, `${path}.away`);
      const cause = expect.stringContaining('was deleted, moved or replaced');
      expect(await tocsin.post('/webhook', alert(2), SENDER_TOKEN)).toMatchObject({
        status: 503,
        body: { error: cause },
      });
      await until('it to be unready', async () => !(await isReady()));
      expect((await tocsin.get('/api/status')).database).toEqual({ state: 'down', error: cause });
      await until('a log line', () => /"error".*not ready: .* was deleted/.test(tocsin.output()));

      renameSync(`${path}.away`, path);
      await tocsin.send(alert(2));
      await tocsin.kill();
      await tocsin.start();
      expect(await tocsin.all('incidents')).toHaveLength(2);
    },
  );

  test('no other name for it gets past the lock, nor does deleting the lock', async () => {
    const { tocsin, file } = await start(SQLITE);
    const other = await use(createSite({ config: { database: { url: 'sqlite:../other.db' } } }));
    const name = join(other.dir, 'other.db');
    rmSync(`${file}.lock`);
    await tocsin.send(alert(1));
    for (const link of [symlinkSync, linkSync]) {
      link(file, name);
      const second = await startTocsin({ site: other }).then((started) => started.close(), String);
      expect(second).toContain('another tocsin process is using');
      rmSync(name);
    }
  });

  test('holds everything after a clean stop', async () => {
    const { tocsin, file } = await start(SQLITE);
    await tocsin.ended((await tocsin.send(alert(1)))[0].run_id);
    expect(await tocsin.kill('SIGTERM')).toBe(0);
    expect(statSync(`${file}-wal`, { throwIfNoEntry: false })?.size ?? 0).toBe(0);
    copyFileSync(file, `${file}.copy`);
    const statuses = onFile(`${file}.copy`, (db) => db.prepare('select status from runs').all());
    expect(statuses.map(({ status }) => status)).toEqual(['completed']);
  });
});
