// The store and the queue against a real PostgreSQL that misbehaves.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { systemClock } from '../../src/base/clock.js';
import { silentLog } from '../../src/base/log.js';
import { Trust } from '../../src/base/network/trust.js';
import { openBullQueue } from '../../src/worker/queue/bullmq.js';
import { openStore } from '../../src/store/open.js';
import { lockIncident, updateIncident } from '../../src/store/queries/incidents.js';
import { insertOutages, lockLatestOutage, lockOutage, updateOutage } from '../../src/store/queries/outages.js';
import { readSetting, writeSetting } from '../../src/store/queries/settings.js';
import { StoreUnavailable } from '../../src/store/store.js';
import { gate } from '../support/gate.js';
import { PASSWORD, sqlOn, startPostgres } from '../support/postgres.js';
import { until } from '../support/until.js';

let postgres, url;
const closers = [];

beforeAll(async () => void (postgres = await startPostgres({ synchronous_commit: 'off', wal_writer_delay: '10s' })));
afterAll(() => postgres?.close());
beforeEach(() => void (url = postgres.createDatabase()));
afterEach(() => Promise.all(closers.splice(0).map((close) => close())));

async function newStore(at = url) {
  const store = await openStore(at);
  closers.push(() => store.close());
  return store;
}

async function newQueue(concurrency = 1) {
  const queue = await openBullQueue(url, new Trust(''), concurrency, systemClock, silentLog);
  closers.push(() => queue.stop());
  return queue;
}

const probe = (store, at = 1) => store.write((tx) => writeSetting(tx, 'write_probe', { at }));
const recovers = (store) =>
  until('a write to work', () =>
    probe(store).then(
      () => true,
      () => false,
    ),
  );

describe('the store', () => {
  test('replicas that start together all migrate', async () => {
    await Promise.all([newStore(), newStore(url.replace('postgres:', 'postgresql:')), newStore()]);
    await Promise.all([newQueue(), newQueue(), newQueue()]);
    const versions = await sqlOn(url, 'select version from schema_version order by version');
    expect(versions.map(({ version }) => version)).toEqual(versions.map((_, index) => index + 1));
  });

  describe('writes that need one outage', () => {
    const counts = { size: 0, open_count: 0, revision: 0, reopened_revision: 0, page_round: 1 };
    const outage = (id) => ({
      id,
      key: id,
      labels: {},
      joins_until: 0,
      closed_at: null,
      ...counts,
      cards: [],
      calls: [],
    });
    const grow = async (tx, id, locking = lockOutage(tx, { id })) => {
      const size = (await locking).size + 1;
      await updateOutage(tx, id, { size });
      return size;
    };

    /** Thirty of them behind one that keeps the row until `opened`. */
    async function queued(opened) {
      const store = await newStore();
      await store.write((tx) => insertOutages(tx, [outage('a'), outage('b')]));
      const locked = gate();
      const first = store.write((tx) =>
        lockOutage(tx, { id: 'a' })
          .then(locked.open)
          .then(() => opened),
      );
      await locked;
      const join = (tx) => grow(tx, 'a', lockLatestOutage(tx, { key: 'a' }));
      const writes = Array.from({ length: 30 }, (_, n) => store.write(n % 2 ? join : (tx) => grow(tx, 'a')));
      return { store, first, settled: Promise.allSettled(writes) };
    }

    test('leave the connections to others while they wait, and each takes effect once', async () => {
      const opened = gate();
      const { store, first, settled } = await queued(opened);
      expect(await store.write((tx) => grow(tx, 'b'))).toBe(1);
      opened.open();
      await first;
      const sizes = (await settled).map(({ value }) => value).sort((a, b) => a - b);
      expect(sizes).toEqual(Array.from({ length: 30 }, (_, n) => n + 1));
    });

    test('all fail with the one that has lost the database, and later ones work', async () => {
      const opened = gate();
      const { store, first, settled } = await queued(opened);
      await probe(store);
      const blocked = "select pg_terminate_backend(pid) from pg_stat_activity where wait_event = 'transactionid'";
      await until('one to wait for the row', async () => (await sqlOn(url, blocked)).length > 0);
      const failed = await until('the rest to fail', () =>
        Promise.race([settled, sqlOn(url, blocked).then(() => null)]),
      );
      for (const { reason } of failed) expect(reason).toBeInstanceOf(StoreUnavailable);
      opened.open();
      await first;
      expect(await store.write((tx) => grow(tx, 'a'))).toBe(1);
    });
  });

  test('a write survives a crash of a server whose default is not to wait for the disk', async () => {
    const store = await newStore();
    await probe(store, 42);
    await postgres.stop('crash');
    await expect(probe(store)).rejects.toThrow(StoreUnavailable);
    await expect(readSetting(store, 'write_probe')).rejects.toThrow(StoreUnavailable);
    await postgres.start();
    expect(await readSetting(store, 'write_probe')).toEqual({ at: 42 });
  });

  test('a hung server is unavailable, on old connections and new ones', async () => {
    const store = await newStore();
    await probe(store);
    postgres.signal('SIGSTOP');
    const outcomes = await Promise.allSettled([probe(store), probe(store)]);
    postgres.signal('SIGCONT');
    expect(outcomes.map(({ reason }) => reason)).toEqual([expect.any(StoreUnavailable), expect.any(StoreUnavailable)]);
    await recovers(store);
  });

  test('a read-only server is unavailable, and its connections are not kept', async () => {
    const store = await newStore();
    const setReadOnly = (value) =>
      sqlOn(
        postgres.url,
        `alter database ${new URL(url).pathname.slice(1)} set default_transaction_read_only = ${value}`,
      );
    await setReadOnly('on');
    await expect(probe(store)).rejects.toThrow(/^the database: .* read-only/);
    await setReadOnly('off');
    await probe(store);
  });

  test('a database that is closed to connections is unavailable', async () => {
    const store = await newStore();
    const name = new URL(url).pathname.slice(1);
    await sqlOn(postgres.url, `alter database ${name} allow_connections false`);
    await sqlOn(postgres.url, 'select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = $1', [
      name,
    ]);
    // The first may still meet a connection that was cut.
    for (let tries = 0; tries < 3; tries++) await expect(probe(store)).rejects.toThrow(StoreUnavailable);
    await sqlOn(postgres.url, `alter database ${name} allow_connections true`);
    await recovers(store);
  });

  test('a server that reports a full disk is unavailable', async () => {
    const store = await newStore();
    const full = (tx) => tx.execute('do $$ begin raise disk_full; end $$', []);
    await expect(store.write(full)).rejects.toThrow(StoreUnavailable);
  });

  test('a commit whose reply is lost is not done again, and has no effects', async () => {
    let isCutting = false;
    const relay = createServer((near) => {
      const far = connect(Number(new URL(url).port), '127.0.0.1');
      near.on('error', () => far.destroy()).pipe(far);
      far.on('data', (data) => (isCutting && data.includes('COMMIT') ? near.destroy() : near.write(data)));
      far.on('error', () => near.destroy()).on('close', () => near.destroy());
    }).listen(0, '127.0.0.1');
    await once(relay, 'listening');
    closers.push(() => relay.close());
    const store = await newStore(Object.assign(new URL(url), { port: relay.address().port }).href);
    const happened = [];
    isCutting = true;
    const writing = store.write(async (tx) => {
      await writeSetting(tx, 'write_probe', { at: happened.push('work') });
      tx.afterCommit(() => happened.push('effect'));
    });
    await expect(writing).rejects.toThrow(StoreUnavailable);
    expect(happened).toEqual(['work']);
    expect(await readSetting(store, 'write_probe')).toEqual({ at: 1 });
  });

  test('the loser of a deadlock goes again', async () => {
    const store = await newStore();
    const locked = [gate(), gate()];
    let tries = 0;
    const cross = (first, second) =>
      store.write(async (tx) => {
        tries++;
        await tx.execute('select pg_advisory_xact_lock($1)', [first]);
        locked[first].open();
        await locked[second];
        await tx.execute('select pg_advisory_xact_lock($1)', [second]);
      });
    await Promise.all([cross(0, 1), cross(1, 0)]);
    expect(tries).toBe(3);
  });

  test('a race that is always lost is given up', async () => {
    const store = await newStore();
    const twice = (tx) => tx.execute("insert into settings values ('a', '{}'), ('a', '{}')", []);
    await expect(store.write(twice)).rejects.toThrow(/too busy: duplicate key/);
  });

  test('a replica that freezes in a transaction loses its locks and its write', async () => {
    const [frozen, other] = [await newStore(), await newStore()];
    const [locked, thawed] = [gate(), gate()];
    const late = frozen.write(async (tx) => {
      await writeSetting(tx, 'write_probe', { at: 1 });
      locked.open();
      await thawed;
    });
    await locked;
    await probe(other, 2);
    thawed.open();
    await expect(late).rejects.toThrow(StoreUnavailable);
    expect(await readSetting(other, 'write_probe')).toEqual({ at: 2 });
  });

  test("a column that a newer replica's migration adds does not stop this one", async () => {
    const store = await newStore();
    await store.execute('select * from runs', []);
    await sqlOn(url, 'alter table runs add column novelty text');
    expect((await store.execute('select * from runs', [])).rows).toEqual([]);
  });

  test('a statement works after its first use has failed, or was skipped for an earlier failure', async () => {
    const store = await newStore();
    const divide = (by) =>
      store.write((tx) => Promise.all([tx.execute('select 6 / $1 as n', [by]), tx.execute('select 1 as one', [])]));
    await expect(divide(0)).rejects.toThrow('division by zero');
    expect((await divide(2)).map(({ rows }) => rows)).toEqual([[{ n: 3 }], [{ one: 1 }]]);
  });

  test.each([
    ['a wrong password', () => url.replace(PASSWORD, `${PASSWORD}x`), /password authentication failed/],
    ['a missing database', () => `${url}x`, /database "test_\d+x" does not exist/],
    ['a URL that cannot be read', () => url.replace(PASSWORD, `${PASSWORD}/#`), /database\.url.*percent-encode/],
    ['an encoding short of Unicode', () => postgres.createDatabase(['-ELATIN1', '-Ttemplate0']), /LATIN1.*UTF8/],
  ])('%s is named, and the password is not', async (_, urlOf, cause) => {
    const error = await openStore(urlOf()).catch((thrown) => thrown);
    expect(error.message).toMatch(cause);
    expect(error.stack).not.toContain(PASSWORD);
  });
});

describe('the queue', () => {
  const ticket = (id, priority = 1) => ({ id, incident_id: 'incident', priority });
  const holds = (queue, ids) => until(`the queue to hold ${ids}`, async () => (await queue.missing(ids)).size === 0);

  test('serves the most urgent first, each once, and moves up a ticket that became urgent', async () => {
    const queue = await newQueue();
    for (const each of [ticket('low', 3), ticket('rising', 3), ticket('middle', 2), ticket('low', 3)]) queue.wake(each);
    await holds(queue, ['low', 'rising', 'middle']);
    queue.wake(ticket('rising', 1));
    await queue.drain();
    const served = [];
    await (await newQueue()).start(async ({ id }) => void served.push(id));
    await until('the queue to empty', async () => (await queue.missing(['low', 'rising', 'middle'])).size === 3);
    expect(served).toEqual(['rising', 'middle', 'low']);
  });

  test('a wake-up or a timer for a run in hand waits until that worker has let go', async () => {
    const queues = [await newQueue(5), await newQueue(5)];
    const [events, finished] = [[], gate()];
    const advance = async ({ id }) => {
      events.push(id);
      if (id === 'run') await finished;
    };
    await Promise.all(queues.map((queue) => queue.start(advance)));
    queues[0].wake(ticket('run'));
    await until('the run to begin', () => events.length > 0);
    queues[1].wake(ticket('run', 0));
    queues[1].wake(ticket('run', 0), Date.now() + 50);
    queues[1].wake(ticket('later'), Date.now() + 500);
    await until('the later timer', () => events.includes('later'));
    expect(events).toEqual(['run', 'later']);
    finished.open();
    await until('the wake-up that was kept', () => events.length === 3);
    expect(events[2]).toBe('run');
  });

  test('a job that has been taken away does not keep others from ending', async () => {
    const queue = await newQueue(3);
    const [served, finished] = [[], gate()];
    await queue.start(({ id }) => (served.push(id), finished));
    for (const id of ['a', 'b', 'c']) queue.wake(ticket(id));
    await until('all to begin', () => served.length === 3);
    await sqlOn(url, "update bullmq.job set lock_token = 'another' where dedup_id = 'b'");
    finished.open();
    await until('the others to end', async () => (await queue.missing(['a', 'c'])).size === 2);
    expect([...(await queue.missing(['b']))]).toEqual([]);
    expect(served).toHaveLength(3);
  });

  test('one replica leads at a time, and another follows when it stops', async () => {
    const queues = [await newQueue(), await newQueue(), await newQueue()];
    const [leaders, terms] = [new Set(), []];
    for (const queue of queues) {
      queue.lead('test', async (signal) => {
        terms.push(leaders.add(queue).size);
        await once(signal, 'abort');
        leaders.delete(queue);
      });
    }
    while (terms.length < 3) await (await until('a leader', () => [...leaders][0])).stop();
    expect(terms).toEqual([1, 1, 1]);
  });
});

describe('writes with keys', () => {
  const note = (name) => async (tx) => {
    await tx.execute('insert into "resolves" values ($1, 0, 0)', [name]);
    return (await tx.execute('select txid_current() as id', [])).rows[0].id;
  };
  const stored = async () => (await sqlOn(url, 'select key from resolves order by 1')).map(({ key }) => key);
  const together = (store, works) => works.map((work, index) => store.write(work, [`key-${index}`]));

  test('share a commit when they come together, unless they have a key in common', async () => {
    const store = await newStore();
    const writes = [...together(store, ['w1', 'w2', 'w3'].map(note)), store.write(note('w4'), ['other', 'key-0'])];
    const [first, ...others] = await Promise.all(writes);
    expect(others.map((id) => id === first)).toEqual([true, true, false]);
    expect(await stored()).toEqual(['w1', 'w2', 'w3', 'w4']);
  });

  test.each([
    ['throws', () => Promise.reject(new Error('not its run any more'))],
    ['is refused', (tx) => tx.execute('select 1 / 0', [])],
    ['is refused after it has returned', (tx) => tx.send('select 1 / 0', [])],
  ])('are not lost with one that %s, which leaves nothing behind', async (_, fail) => {
    const store = await newStore();
    const failing = (tx) => note('w2')(tx).then(() => fail(tx));
    const results = await Promise.allSettled(together(store, [note('w1'), failing, note('w3')]));
    expect(results.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
    expect(await stored()).toEqual(['w1', 'w3']);
  });

  test('take turns on an incident that two of them lock', async () => {
    const store = await newStore();
    await sqlOn(url, "drop table incidents cascade; create table incidents as select 'a' as id, 0 as unindexed");
    const raise = async (tx) => {
      const { unindexed } = await lockIncident(tx, { id: 'a' });
      await updateIncident(tx, 'a', { unindexed: unindexed + 1 });
    };
    await Promise.all(together(store, [raise, raise, raise]));
    expect(await sqlOn(url, 'select unindexed from incidents')).toEqual([{ unindexed: 3 }]);
  });

  test('take turns on a row that belongs to no incident', async () => {
    const store = await newStore();
    await probe(store, 0);
    const raise = async (tx) => {
      await writeSetting(tx, 'limits_checked', { at: 0 });
      await writeSetting(tx, 'write_probe', { at: (await readSetting(tx, 'write_probe')).at + 1 });
    };
    await Promise.all(together(store, [raise, raise, raise]));
    expect(await readSetting(store, 'write_probe')).toEqual({ at: 3 });
  });

  test('do not wait with one that waits for a lock', async () => {
    const store = await newStore();
    const [locked, released] = [gate(), gate()];
    const holder = store.write(async (tx) => {
      await note('w2')(tx);
      locked.open();
      await released;
      throw new Error('given up');
    });
    await locked;
    const [first, blocked, last] = together(store, ['w1', 'w2', 'w3'].map(note));
    await Promise.all([first, last]);
    expect(await stored()).toEqual(['w1', 'w3']);
    released.open();
    await expect(holder).rejects.toThrow('given up');
    await blocked;
  });

  test('do not wait behind earlier ones that are stuck', async () => {
    const store = await newStore();
    const [stuck, released] = [[], gate()];
    for (const name of ['a', 'b', 'c']) {
      const begun = gate();
      const hang = () => (begun.open(), released);
      stuck.push(store.write(hang, [name]), store.write(hang, [`other ${name}`]));
      await begun;
    }
    await store.write(note('w1'), ['later']);
    expect(await stored()).toEqual(['w1']);
    released.open();
    await Promise.all(stuck);
  });
});
