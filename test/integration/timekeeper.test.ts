import { expect, test } from '@jest/globals';
import { systemClock } from '../../src/base/clock.js';
import { silentLog } from '../../src/base/log.js';
import { openStore } from '../../src/store/open.js';
import { Timekeeper } from '../../src/worker/timekeeper.js';
import { makeClockSteppable, STEPPABLE_CLOCK } from '../faults/clock-faults.js';
import { gate } from '../support/gate.js';
import { sqlOn, startPostgres } from '../support/postgres.js';
import { use } from '../support/use.js';

const HOUR = 3_600_000;

async function startReplicas() {
  const postgres = await use(startPostgres(STEPPABLE_CLOCK));
  await makeClockSteppable(postgres);
  return {
    setOffset: (hours) => sqlOn(postgres.url, 'update clock_offset set ms = $1', [hours * HOUR]),
    async start(source = systemClock, prepare = undefined) {
      const store = await use(openStore(postgres.url));
      prepare?.(store);
      const keeper = new Timekeeper({ store, source, log: silentLog, trustsDatabase: true, reopenWindowMs: 0 });
      await keeper.start();
      return Object.assign(keeper, { store });
    },
    /** Stores a deadline that is due now by this replica's clock. */
    storeDeadline: ({ store, clock }) =>
      store.write((tx) => tx.execute(`insert into limit_refusals values ('key', ${clock.now()})`, [])),
    async hoursToDeadline({ clock }) {
      const [{ told_at }] = await sqlOn(postgres.url, 'select told_at from limit_refusals');
      return Math.abs(Math.round((told_at - clock.now()) / HOUR));
    },
  };
}

test("a step of PostgreSQL's clock is taken by a replica that starts after it, while the other is frozen", async () => {
  const { start, setOffset, storeDeadline, hoursToDeadline } = await startReplicas();
  const frozen = await start();
  await storeDeadline(frozen);
  await setOffset(1);
  const starting = await start();
  expect(await hoursToDeadline(starting)).toBe(0);
  await frozen.keepTime();
  expect(await hoursToDeadline(frozen)).toBe(0);
}, 120_000);

test('a replica that is some seconds behind the others still takes a step', async () => {
  const { start, setOffset, storeDeadline, hoursToDeadline } = await startReplicas();
  const behind = await start();
  await storeDeadline(await start());
  behind.clock.moveBy(-5000);
  await setOffset(1);
  await behind.keepTime();
  expect(await hoursToDeadline(behind)).toBe(0);
}, 120_000);

test('a step is taken once, whatever the same replica writes meanwhile', async () => {
  const { start, setOffset, storeDeadline, hoursToDeadline } = await startReplicas();
  const replica = await start();
  await storeDeadline(replica);
  const { store } = replica;
  // The answer to the step's commit comes late, so another write sees the step first.
  const write = store.write.bind(store);
  store.write = async (work) => {
    store.write = write;
    const effects = [];
    const result = await write((tx) => work({ ...tx, afterCommit: (effect) => effects.push(effect) }));
    await write(async () => undefined);
    effects.forEach((effect) => effect());
    return result;
  };
  await setOffset(1);
  await replica.keepTime();
  await replica.keepTime();
  expect(await hoursToDeadline(replica)).toBe(0);
}, 120_000);

test('a replica that was frozen through a step and the step back takes neither again', async () => {
  const { start, setOffset, storeDeadline, hoursToDeadline } = await startReplicas();
  const [running, frozen] = [await start(), await start()];
  await setOffset(1);
  await running.keepTime();
  await setOffset(0);
  await storeDeadline(frozen);
  for (const replica of [frozen, running]) await replica.keepTime();
  expect([await hoursToDeadline(running), await hoursToDeadline(frozen)]).toEqual([0, 0]);
}, 120_000);

test("a replica that starts on a new machine just after PostgreSQL's clock has stepped does not hide the step", async () => {
  const { start, setOffset, storeDeadline, hoursToDeadline } = await startReplicas();
  const running = await start();
  await storeDeadline(running);
  await setOffset(1);
  // The running one takes its next look while the other waits.
  const after = (_, resume) => (running.keepTime().then(resume), () => null);
  const starting = await start({ ...systemClock, after, uptime: () => ({ boot: 'another', ms: 0 }) });
  for (const replica of [starting, running]) await replica.keepTime();
  expect([await hoursToDeadline(starting), await hoursToDeadline(running)]).toEqual([0, 0]);
}, 120_000);

test('a replica that follows one step while a second is still to be applied has its deadlines moved once', async () => {
  const { start, setOffset, storeDeadline, hoursToDeadline } = await startReplicas();
  const [first, second] = [await start(), await start()];
  await setOffset(1);
  await first.keepTime();
  await setOffset(2);
  await storeDeadline(second);
  for (const replica of [first, second]) await replica.keepTime();
  expect([await hoursToDeadline(first), await hoursToDeadline(second)]).toEqual([0, 0]);
}, 120_000);

test("a step that is never committed does not move the clock under the replica's other writes", async () => {
  const { start, setOffset, hoursToDeadline } = await startReplicas();
  const replica = await start();
  const { store, clock } = replica;
  const write = store.write.bind(store);
  const [cut, begun] = [gate(), gate()];
  // The step's connection is cut after its last statement, whose answer is read only once another write has begun.
  store.write = (work) =>
    write((tx) => {
      const execute = async (sql, parameters) => {
        const answer = await tx.execute(sql, parameters);
        if (!sql.startsWith('update sessions')) return answer;
        await Promise.allSettled([tx.execute('select pg_terminate_backend(pg_backend_pid())', [])]);
        cut.open();
        return begun.then(() => answer);
      };
      return work({ ...tx, execute });
    });
  await setOffset(1);
  const stepping = Promise.allSettled([replica.keepTime()]);
  await cut;
  delete store.write;
  await write(async (tx) => {
    await tx.execute('select 1', []);
    begun.open();
    await stepping;
    await tx.execute(`insert into limit_refusals values ('key', ${clock.now()})`, []);
  });
  await replica.keepTime();
  expect(await hoursToDeadline(replica)).toBe(0);
}, 120_000);

test('a late answer to a write that has lost its connection does not turn the clock back under another', async () => {
  const { start, setOffset, hoursToDeadline } = await startReplicas();
  const other = await start();
  const [cut, begun] = [gate(), gate()];
  let isLate = false;
  // The guard of one write reads the steps, loses its connection, and gets the answer after a step.
  const delayed = (tx) => async (sql, parameters) => {
    const answer = await tx.execute(sql, parameters);
    await Promise.allSettled([tx.execute('select pg_terminate_backend(pg_backend_pid())', [])]);
    cut.open();
    return begun.then(() => answer);
  };
  const replica = await start(systemClock, (store) => {
    const guardWrites = store.guardWrites.bind(store);
    store.guardWrites = (guard) => guardWrites((tx) => guard(isLate ? { ...tx, execute: delayed(tx) } : tx));
  });
  const { store, clock } = replica;
  isLate = true;
  const late = Promise.allSettled([store.write(async () => undefined)]);
  await cut;
  isLate = false;
  await setOffset(-1);
  for (const each of [other, replica]) await each.keepTime();
  await store.write(async (tx) => {
    await tx.execute('select 1', []);
    begun.open();
    await late;
    await tx.execute(`insert into limit_refusals values ('key', ${clock.now()})`, []);
  });
  expect(await hoursToDeadline(other)).toBe(0);
}, 120_000);
