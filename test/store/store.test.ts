// What both databases must do alike, and then what only SQLite does. test/integration/postgres.test.ts has the rest.
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { openStore } from '../../src/store/open.js';
import { appendJournal, countQueued, readJournal } from '../../src/store/queries/runs.js';
import {
  pipelineVersions,
  readSetting,
  savePipelineVersions,
  settleSetting,
  writeSetting,
} from '../../src/store/queries/settings.js';
import { StoreUnavailable } from '../../src/store/store.js';
import { scratch } from '../support/scratch.js';
import { sites } from '../support/site.js';

let folder, url, store;

const entry = (key) => ({ run_id: 'run', key: String(key), value: '1' });
const keys = async () => (await readJournal(store, { run: 'run' })).map(({ key }) => key).sort();
const sqliteUrl = () => `sqlite:${join(folder.dir, 'data/tocsin.db')}`;

function openFor(newUrl) {
  beforeEach(async () => {
    folder = scratch();
    store = await openStore((url = newUrl()));
  });
  afterEach(async () => {
    await store.close();
    folder.remove();
  });
}

describe('either database', () => {
  openFor(() => sites.newDatabase?.() ?? sqliteUrl());

  test('what was written is there after reopening, and no migration runs twice', async () => {
    const versions = () => store.execute('select version from schema_version order by version', []);
    const before = await versions();
    await store.write((tx) => appendJournal(tx, [entry('kept')]));
    await store.close();
    store = await openStore(url);
    expect(await keys()).toEqual(['kept']);
    expect(await versions()).toEqual(before);
  });

  test('while a long write lets others run, a read sees none of it and a write is kept even if it fails', async () => {
    let meanwhile;
    const long = store.write(async (tx) => {
      await appendJournal(tx, [entry('half')]);
      await new Promise(setImmediate);
      meanwhile = store.write((other) => appendJournal(other, [entry('other')]));
      throw new Error(`a read saw [${(await keys()).filter((key) => key !== 'other')}]`);
    });
    await expect(long).rejects.toThrow('a read saw []');
    await meanwhile;
    expect(await keys()).toEqual(['other']);
  });

  test('an older build refuses a newer schema', async () => {
    await store.write((tx) => tx.execute('insert into schema_version values (1000)', []));
    await store.close();
    await expect(openStore(url)).rejects.toThrow(/schema version \d+, and this tocsin knows only up to.*run the newer/);
  });

  test.each([
    ['throws', () => Promise.reject(new Error('no'))],
    ['breaks a constraint', (tx) => appendJournal(tx, [{ ...entry('empty'), value: null }])],
  ])('a write that %s is undone, and costs the others nothing', async (_, spoil) => {
    const effects = [];
    const write = (name, more) =>
      store.write(async (tx) => {
        await appendJournal(tx, [entry(name)]);
        tx.afterCommit(() => effects.push(name));
        await more?.(tx);
      });
    const outcomes = await Promise.allSettled([write('a'), write('bad', spoil), write('c')]);
    expect(outcomes.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
    expect(outcomes[1].reason).not.toBeInstanceOf(StoreUnavailable);
    expect(await keys()).toEqual(['a', 'c']);
    expect(effects.sort()).toEqual(['a', 'c']);
  });

  test('a write runs at most twice, however many that came with it are refused', async () => {
    let tries = 0;
    const kept = store.write((tx) => (tries++, appendJournal(tx, [entry('kept')])));
    const refused = Array.from({ length: 50 }, () => store.write(() => Promise.reject(new Error('no'))));
    await Promise.allSettled([kept, ...refused]);
    expect(await keys()).toEqual(['kept']);
    expect(tries).toBeLessThanOrEqual(2);
  });

  test('of many who set a value at once, all are told the same winner', async () => {
    const settle = (_, key) => store.write((tx) => settleSetting(tx, 'openclaw_device_key', { key }));
    const told = await Promise.all(Array.from({ length: 30 }, settle));
    expect(told).toEqual(Array(30).fill(await readSetting(store, 'openclaw_device_key')));
  });

  test('any text survives, and numbers come back as numbers', async () => {
    const odd = '{"__proto__":"x","a\\u0000b":"\\u0000 \\ud800 火 🔥 \' $1 ?","at":1798862400123.5}';
    await store.write((tx) => writeSetting(tx, 'paused', JSON.parse(odd)));
    expect(JSON.stringify(await readSetting(store, 'paused'))).toBe(odd);
    expect(await countQueued(store, {})).toEqual({ count: 0 });
  });

  test('rows and lists may be longer than a statement has room for parameters', async () => {
    const hashes = Array.from({ length: 70_000 }, (_, index) => `"${index}",`);
    const rows = hashes.slice(0, 301).map((sha256) => ({ name: 'p', sha256, path: '', text: '' }));
    await store.write((tx) => savePipelineVersions(tx, rows));
    expect(await pipelineVersions(store, { hashes })).toHaveLength(301);
    expect(await pipelineVersions(store, { hashes: [] })).toEqual([]);
  });

  test('a closed store is unavailable', async () => {
    await store.close();
    await expect(store.write((tx) => appendJournal(tx, [entry('late')]))).rejects.toThrow(StoreUnavailable);
  });
});

describe('SQLite', () => {
  openFor(sqliteUrl);

  test('writes that arrive together share one commit, which goes to the disk', async () => {
    const pagesLoggedBy = async (count) => {
      await store.execute('pragma wal_checkpoint(truncate)', []);
      const write = (_, index) => store.write((tx) => appendJournal(tx, [entry(`${count}-${index}`)]));
      await Promise.all(Array.from({ length: count }, write));
      return (await store.execute('pragma wal_checkpoint', [])).rows[0].log;
    };
    expect(await pagesLoggedBy(50)).toBe(await pagesLoggedBy(1));
    expect((await store.execute('pragma synchronous', [])).rows).toEqual([{ synchronous: 2 }]);
  });

  test('a second user of the file is refused until the first has gone', async () => {
    await expect(openStore(url)).rejects.toThrow(/another tocsin process is using .*tocsin\.db/);
    await store.close();
    store = await openStore(url);
  });

  test('a full database is unavailable, and takes writes again once there is room', async () => {
    const write = () => store.write((tx) => appendJournal(tx, [{ ...entry('big'), value: 'x'.repeat(100_000) }]));
    await store.execute('pragma max_page_count = 1', []);
    await expect(write()).rejects.toThrow(StoreUnavailable);
    await store.execute('pragma max_page_count = 100000', []);
    await write();
    expect(await keys()).toEqual(['big']);
  });

  test('a database in memory is refused', async () => {
    await expect(openStore('sqlite::memory:')).rejects.toThrow('a crash would lose alerts');
  });
});
