// What goes wrong. Each lane deals its own faults, one after another, while the other lanes deal theirs.
import { execFileSync } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import { sqlOn } from '../support/postgres.js';
import { requireProgram } from '../support/programs.js';
import { until } from '../support/until.js';
import { deckOf, diceFor } from './dice.js';

const SLACK_FAULTS = [500, 503, 'cut', 'lost', 'html', 'internal_error', { retryAfter: 1 }];
/** Past the lock of a run, and the look that notices it. */
const FROZEN_MS = 13_000;
/** What a replica with a fast clock does to the others. They hear of it late, so only the epoch holds them back. */
const DROP_LOCKS = `update bullmq.job set state = 'waiting', lock_token = null
  where (queue, id) in (select queue, id from bullmq.job where queue = 'runs' and state = 'active' for update skip locked);
  notify bullmq_jobs, 'runs'`;
const LONGEST_STOP_MS = 45_000;

/** Stops a replica, and notes what it should never have done. */
export async function stopReplica(replica, signal, record) {
  const tooLate = setTimeout(() => replica.signal('SIGKILL'), LONGEST_STOP_MS);
  const code = await replica.kill(signal);
  clearTimeout(tooLate);
  if (code !== (signal === 'SIGKILL' ? null : 0))
    record.oddities.push(`a replica exited with ${code}: ${replica.output().slice(-2000)}`);
  record.oddities.push(...(replica.output().match(/^.*(?:a run broke|unhandled|"status":500).*$/gm) ?? []));
}

/** The files of a process with a size limit of 0 take no more writes, like those on a full disk. */
export function limitFileSize(replica, bytes) {
  execFileSync(requireProgram('prlimit', 'util-linux'), [`--pid=${replica.pid()}`, `--fsize=${bytes}:`]);
}

function mishapsOf({ postgres, slack, gateway, replicas }, record, dice) {
  const withReplica = (harm) => async () => {
    const replica = dice.pick(replicas.filter(({ isHarmed }) => !isHarmed));
    replica.isHarmed = true;
    await harm(replica);
    replica.isHarmed = false;
  };
  const restart = (signal) =>
    withReplica(async (replica) => {
      await stopReplica(replica, signal, record);
      // As a supervisor would: it does not start while the database is away.
      const started = () =>
        replica.start().then(
          () => true,
          () => replica.kill().then(() => false),
        );
      await until('a replica to start', started, 120_000);
    });
  const spell = async (begin, ms, end) => {
    await begin();
    await delay(ms);
    await end();
  };
  const restartPostgres = (how) => () => spell(() => postgres.stop(how), dice.between(0, 2000), postgres.start);
  const freeze = (process, ms) =>
    spell(
      () => process.signal('SIGSTOP'),
      ms,
      () => process.signal('SIGCONT'),
    );
  const cutAll = "select pg_terminate_backend(pid) from pg_stat_activity where application_name <> ''";
  return {
    'replica killed': restart('SIGKILL'),
    'replica stopped': restart('SIGTERM'),
    'replica frozen': withReplica((replica) => freeze(replica, FROZEN_MS)),
    'disk full': withReplica((replica) =>
      spell(
        () => limitFileSize(replica, 0),
        dice.between(1500, 3000),
        () => limitFileSize(replica, 'unlimited'),
      ),
    ),
    'PostgreSQL restarted': restartPostgres('fast'),
    'PostgreSQL crashed': restartPostgres('crash'),
    'PostgreSQL frozen': () => freeze(postgres, dice.between(3000, 10_000)),
    'database connections cut': () => sqlOn(postgres.url, cutAll),
    'healthy runs handed out again': () => sqlOn(postgres.url, DROP_LOCKS),
    'gateway sockets dropped': () => gateway.dropSockets(),
    'Slack call failed': () => slack.fail(dice.pick(['*', 'chat.postMessage']), dice.pick(SLACK_FAULTS)),
    'Slack down': () =>
      spell(
        () => slack.outage(),
        dice.between(1000, 4000),
        () => slack.recover(),
      ),
  };
}

const NEIGHBOURS = [
  { restMs: 3000, faults: { 'gateway sockets dropped': 1 } },
  { restMs: 3000, faults: { 'Slack call failed': 7, 'Slack down': 1 } },
];

const LANES = {
  postgres: [
    ...NEIGHBOURS,
    { restMs: 4000, faults: { 'replica killed': 4, 'replica stopped': 1 } },
    { restMs: 4000, faults: { 'replica frozen': 1 } },
    {
      restMs: 9000,
      faults: {
        'PostgreSQL restarted': 1,
        'PostgreSQL crashed': 1,
        'PostgreSQL frozen': 1,
        'database connections cut': 1,
        'healthy runs handed out again': 3,
      },
    },
  ],
  sqlite: [...NEIGHBOURS, { restMs: 2500, faults: { 'replica killed': 2, 'disk full': 2, 'replica stopped': 1 } }],
};

/** Resolves once `isEnough` says so and all is mended. `haste` shortens the rests between faults. */
export async function wreakHavoc(world, record, { isEnough, haste }) {
  const lanes = LANES[world.postgres ? 'postgres' : 'sqlite'];
  await Promise.all(
    lanes.map(async ({ restMs, faults }, lane) => {
      const dice = diceFor(record.seed, `lane ${lane}`);
      const mishaps = mishapsOf(world, record, dice);
      for (const name of dice.deal(deckOf(faults))) {
        await delay((restMs * dice.between(0.5, 1.5)) / haste);
        if (isEnough()) return;
        record.say(`fault ${record.faults.push(name)}: ${name}`);
        // So that runs which are taken over have begun on an older version.
        if (name === 'replica frozen' || name === 'replica stopped') world.editPipelines();
        await mishaps[name]();
      }
    }),
  );
  world.slack.recover();
}
