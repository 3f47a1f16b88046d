// What goes wrong with the replicas and their neighbours. Each fault resolves to whether it hit anything.
import { setTimeout as delay } from 'node:timers/promises';
import { sqlOn } from '../support/postgres.js';
import { limitFileSize } from './replica.js';
import { comesTrue, spell } from './waits.js';

const SLACK_FAULTS = [500, 503, 'cut', 'lost', 'html', 'internal_error', { retryAfter: 1 }];
/** Past the lock of a run, and the look that notices it. */
const FROZEN_MS = 13_000;
/** Past the time that tocsin gives Alertmanager to answer. */
const ALERTMANAGER_HANGS_MS = 4500;
/** The holders hear of it late, so only the epoch holds them back. */
const DROP_LOCKS = `with dropped as (update bullmq.job set state = 'waiting', lock_token = null
    where (queue, id) in (select queue, id from bullmq.job where queue = 'runs' and state = 'active' for update skip locked)
    returning id)
  select pg_notify('bullmq_jobs', 'runs') from dropped`;
const CUT_ALL = "select pg_terminate_backend(pid) from pg_stat_activity where application_name <> ''";

/** Lends `harm` a replica that no other fault is using. */
export async function withReplica({ replicas }, dice, harm) {
  const free = () => replicas.filter(({ isHarmed }) => !isHarmed);
  while (free().length === 0) await delay(20);
  const replica = dice.pick(free());
  replica.isHarmed = true;
  if (!replica.signal(0)) await replica.restart('SIGKILL');
  return harm(replica).finally(() => (replica.isHarmed = false));
}

export function replicaFaults({ world, record }, dice) {
  const restart = (signal) => withReplica(world, dice, (replica) => replica.restart(signal).then(() => true));
  return {
    'replica killed': () => restart('SIGKILL'),
    // The edits make sure that runs which are taken over have begun on an older version.
    'replica stopped': () => (world.editPipelines(), restart('SIGTERM')),
    'replica frozen': () =>
      withReplica(world, dice, async (replica) => {
        world.editPipelines();
        replica.signal('SIGSTOP');
        await delay(FROZEN_MS);
        return replica.signal('SIGCONT');
      }),
    'disk full': () =>
      withReplica(world, dice, (replica) =>
        spell({
          begin: () => limitFileSize(replica, 0),
          ms: dice.between(1000, 2500),
          end: () => limitFileSize(replica, 'unlimited'),
          victims: () => record.counts['webhooks answered 503'] ?? 0,
        }),
      ),
  };
}

export function databaseFaults({ world: { postgres }, record }, dice) {
  const victims = () => record.counts['webhooks answered 503'] ?? 0;
  const restart = (how) =>
    spell({ begin: () => postgres.stop(how), ms: dice.between(0, 2000), end: postgres.start, victims });
  const findsRows = async (sql) => (await sqlOn(postgres.url, sql)).length > 0;
  return {
    'PostgreSQL restarted': () => restart('fast'),
    'PostgreSQL crashed': () => restart('crash'),
    async 'PostgreSQL frozen'() {
      postgres.signal('SIGSTOP');
      await delay(dice.between(3000, 10_000));
      postgres.signal('SIGCONT');
      return true;
    },
    'database connections cut': () => findsRows(CUT_ALL),
    'healthy runs handed out again': () => findsRows(DROP_LOCKS),
  };
}

export function gatewayFaults({ world: { agents } }, dice) {
  return {
    async 'gateway sockets dropped'() {
      const hasCalls = await comesTrue(() => agents.gateway.running > 0);
      agents.gateway.dropSockets();
      return hasCalls;
    },
    'gateway hung': () =>
      spell({
        begin: () => (agents.hangs = true),
        ms: dice.between(300, 2000),
        end: () => (agents.hangs = false),
        victims: () => agents.hung,
      }),
    async 'huge tool results'() {
      let sentAll;
      agents.onFlooded = (outcome) => (sentAll = outcome);
      await comesTrue(() => sentAll !== undefined, 15_000);
      agents.onFlooded = null;
      return sentAll === true;
    },
  };
}

export function slackFaults({ world: { slack } }, dice) {
  const spoil = (fault, begin, ms) =>
    spell({
      begin,
      ms,
      end: () => slack.recover(),
      victims: () => slack.calls.findLastIndex(({ outcome }) => outcome === fault),
    });
  return {
    'Slack call failed'() {
      const fault = dice.pick(SLACK_FAULTS);
      return spoil(fault, () => slack.fail(dice.pick(['*', 'chat.postMessage']), fault), 0);
    },
    'Slack down': () => spoil(503, () => slack.outage(), dice.between(1000, 4000)),
  };
}

export function alertmanagerFaults({ world: { alertmanager }, record }, dice) {
  const spoil = async (fault, ms) => {
    const outage = { from: performance.now(), to: Infinity };
    record.alertmanagerOutages.push(outage);
    return spell({
      begin: () => (alertmanager.fault = fault),
      ms,
      end: () => ((alertmanager.fault = null), (outage.to = performance.now())),
      victims: () => alertmanager.requests.length,
    });
  };
  return {
    // The second is a proxy's sign-in page, which must not read as "nothing fires".
    'Alertmanager down': () => spoil(dice.pick([{ status: 503 }, { body: 'Sign in' }]), dice.between(200, 1200)),
    'Alertmanager hung': () => spoil(delay(ALERTMANAGER_HANGS_MS, { status: 504 }), ALERTMANAGER_HANGS_MS),
  };
}
