import { setTimeout as delay } from 'node:timers/promises';
import { dealFaults } from './lanes.js';
import { Traffic } from './traffic.js';
import { CRITICAL_AFTER_SECONDS, startWorld } from './world.js';

const STANDSTILL_MS = 60_000;
/** No list shows the work that a timer has yet to make. */
const TIMERS_MS = (CRITICAL_AFTER_SECONDS + 2) * 1000;
const CASES_PER_SECOND = 4;

/**
 * Steady alerts under faults, until there have been enough and one of each of `kinds`; then time to settle.
 * Resolves to what everyone saw, for `check`. The seed fixes the order of each lane's faults, but not their timing.
 */
export async function faultRun({
  database,
  seed,
  faults,
  kinds = [],
  say = (_text) => undefined,
  keepLog = (_text) => undefined,
}) {
  const counts = {};
  const count = (what) => (counts[what] = (counts[what] ?? 0) + 1);
  const seen = { cases: new Map(), faults: [], strangers: [], oddities: [], messages: [], alertmanagerOutages: [] };
  const record = { seed, ...seen, counts, count, say, keepLog };
  const over = new AbortController();
  const closers = [];
  try {
    const world = await startWorld(database, record, (close) => closers.push(close));
    const traffic = new Traffic(world, record, over.signal);
    const isEnough = () =>
      over.signal.aborted || (record.faults.length >= faults && kinds.every((kind) => record.faults.includes(kind)));
    const answering = traffic.answerRequests();
    const sending = traffic.sendCases(CASES_PER_SECOND, isEnough);
    await Promise.all([sending, dealFaults(database, { world, record, traffic }, isEnough)]);
    await settle(world.replicas[0], traffic, say);
    over.abort();
    await answering;
    say('taking stock');
    await takeStock(world, record);
    for (const replica of world.replicas) await replica.stop('SIGTERM');
    return record;
  } catch (error) {
    say(`the run broke off: ${error.stack}`);
    throw error;
  } finally {
    over.abort();
    for (const close of closers.reverse()) await close();
  }
}

async function workLeft(replica) {
  const left = {};
  for (const status of ['queued', 'waiting', 'running'])
    left[status] = (await replica.all('runs', `status=${status}`)).length;
  return { ...left, messages: (await replica.get('/api/status')).messaging.outbox.depth };
}

/** Waits for as long as the work that is left goes on changing. What is undone then is for the checker to name. */
async function settle(replica, traffic, say) {
  let [before, changedAt] = ['', Date.now()];
  while (Date.now() - changedAt < STANDSTILL_MS) {
    const left = { requests: traffic.underWay, ...(await workLeft(replica).catch(() => ({ errors: 1 }))) };
    const now = JSON.stringify(left);
    const isDone = now === before && Object.values(left).every((count) => count === 0);
    if (isDone && Date.now() - changedAt > TIMERS_MS) return;
    if (now !== before) {
      say(`left to settle: ${now}`);
      [before, changedAt] = [now, Date.now()];
    }
    await delay(1000);
  }
}

async function takeStock({ replicas: [replica], slack }, record) {
  record.messages = [...slack.messages];
  const owners = new Map();
  for (const each of record.cases.values()) Object.assign(each, { incidents: [], runs: [] });
  for (const { id, title, status } of await replica.all('incidents')) {
    owners.set(id, record.cases.get(title));
    owners.get(id).incidents.push(id);
    if (status === 'open') owners.get(id).isOpen = true;
  }
  for (const run of await replica.all('runs')) owners.get(run.incident_id).runs.push(run);
  for (const { id, incident_id } of await replica.all('approvals', 'status=pending'))
    owners.get(incident_id).undecided.push(id);
  for (const each of record.cases.values()) {
    if (each.podsThatAre('firing').length > 0) each.again = (await replica.send(each.body()))[0].decision;
  }
}
