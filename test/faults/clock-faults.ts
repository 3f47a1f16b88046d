// Wall clocks that step. Only the run's own processes are touched: a replica by a preload, PostgreSQL by a function.
import { sqlOn } from '../support/postgres.js';
import { until } from '../support/until.js';
import { withReplica } from './mishaps.js';
import { comesTrue } from './waits.js';

const HOUR = 3_600_000;
/** Until a new leader has been found, if need be. */
const NOTICED_WITHIN_MS = 30_000;

/** PostgreSQL's settings, under which a function in `public` stands in for a built-in one. */
export const STEPPABLE_CLOCK = { search_path: 'public,pg_catalog' };

export function makeClockSteppable(postgres) {
  return sqlOn(
    postgres.url,
    `create table clock_offset as select 0::bigint as ms;
    create function clock_timestamp() returns timestamptz language sql
      as $$ select pg_catalog.clock_timestamp() + ms * interval '1 millisecond' from public.clock_offset $$`,
  );
}

export function clockFaults({ world }, dice) {
  const { postgres, replicas } = world;
  const stepsLogged = () => replicas.flatMap((replica) => replica.output().match(/^.*the clock stepped.*$/gm) ?? []);
  async function isNoticed(step) {
    const before = new Set(stepsLogged());
    await step();
    return comesTrue(() => stepsLogged().some((line) => !before.has(line)), NOTICED_WITHIN_MS);
  }

  async function stepAlone(replica, ms) {
    if (dice.chance(0.7)) return replica.clock.step(ms, replica);
    await replica.restart('SIGKILL', () => replica.clock.step(ms));
  }

  async function stepReplica(ms) {
    if (!postgres) return withReplica(world, dice, (replica) => isNoticed(() => stepAlone(replica, ms)));
    // One that is stepped the other way goes first, so that most clocks are right for most of the time.
    const running = replicas.filter(({ isUp }) => isUp);
    const replica = running.find(({ clock }) => clock.offset * ms < 0) ?? dice.pick(running);
    replica?.clock.step(ms, replica);
    return replica !== undefined;
  }

  let offset = 0;
  function stepDatabase(ms) {
    offset += ms;
    const set = () => sqlOn(postgres.url, 'update clock_offset set ms = $1', [offset]).catch(() => false);
    return isNoticed(() => until('PostgreSQL to take the step', set, 120_000));
  }

  return {
    "replica's clock stepped back": () => stepReplica(-HOUR),
    "replica's clock stepped forward": () => stepReplica(HOUR),
    "PostgreSQL's clock stepped back": () => stepDatabase(-HOUR),
    "PostgreSQL's clock stepped forward": () => stepDatabase(HOUR),
  };
}

/** Slack's clicks are signed with the time, so a replica whose clock is wrong rightly refuses them. */
export function setClocksRight({ replicas }) {
  for (const replica of replicas.filter(({ clock }) => clock.offset !== 0))
    replica.clock.step(-replica.clock.offset, replica);
}
