// Each lane deals its own faults, one after another, while the other lanes deal theirs.
import { setTimeout as delay } from 'node:timers/promises';
import { alertFaults } from './alert-faults.js';
import { clockFaults, setClocksRight } from './clock-faults.js';
import { deckOf, diceFor } from './dice.js';
import { alertmanagerFaults, databaseFaults, gatewayFaults, replicaFaults, slackFaults } from './mishaps.js';

const lane = (faultsOf, restMs, deck, overlaps = false) => ({ faultsOf, restMs, deck, overlaps });

const ALERT_FAULTS = {
  'late firing body': 2,
  'resolve before its firing body': 1,
  'late partial resolve': 2,
  'fired again with its old start': 1,
  'silenced, and the rest resolved': 2,
  'silenced, and ended with no resolve': 2,
};
const REPLICA_CLOCK = { "replica's clock stepped back": 1, "replica's clock stepped forward": 1 };

const ANYWHERE = [
  lane(alertFaults, 1400, ALERT_FAULTS, true),
  lane(gatewayFaults, 2000, { 'gateway sockets dropped': 2, 'gateway hung': 2, 'huge tool results': 1 }),
  lane(slackFaults, 2000, { 'Slack call failed': 7, 'Slack down': 1 }),
  lane(alertmanagerFaults, 7000, { 'Alertmanager down': 5, 'Alertmanager hung': 1 }),
];

const LANES = {
  postgres: [
    ...ANYWHERE,
    lane(replicaFaults, 2500, { 'replica killed': 4, 'replica stopped': 1 }),
    lane(replicaFaults, 6000, { 'replica frozen': 1 }),
    lane(databaseFaults, 6000, {
      'PostgreSQL restarted': 1,
      'PostgreSQL crashed': 1,
      'PostgreSQL frozen': 1,
      'database connections cut': 1,
      'healthy runs handed out again': 3,
    }),
    lane(clockFaults, 6000, REPLICA_CLOCK),
    lane(clockFaults, 8000, { "PostgreSQL's clock stepped back": 1, "PostgreSQL's clock stepped forward": 1 }),
  ],
  sqlite: [
    ...ANYWHERE,
    lane(replicaFaults, 3000, { 'replica killed': 2, 'disk full': 2, 'replica stopped': 1 }),
    lane(clockFaults, 4000, REPLICA_CLOCK),
  ],
};

export function kindsOfFault(database) {
  return LANES[database].flatMap(({ deck }) => Object.keys(deck));
}

/** Resolves once `isEnough` says so and all is mended. Only a fault that hit something is counted. */
export async function dealFaults(database, parts, isEnough) {
  const { world, record, traffic } = parts;
  const strike = async (name, fault) => {
    if (await fault(name)) record.say(`fault ${record.faults.push(name)}: ${name}`);
    else record.count(`hit nothing, and not counted: ${name}`);
  };
  await Promise.all(
    LANES[database].map(async ({ faultsOf, restMs, deck, overlaps }, number) => {
      const dice = diceFor(record.seed, `lane ${number}`);
      const faults = faultsOf(parts, diceFor(record.seed, `faults of lane ${number}`));
      const underWay = [];
      for (const name of dice.deal(deckOf(deck))) {
        await delay(restMs * dice.between(0.5, 1.5));
        if (overlaps) await traffic.room();
        if (isEnough()) break;
        const striking = strike(name, faults[name]);
        if (overlaps) underWay.push(striking);
        else await striking;
      }
      await Promise.all(underWay);
    }),
  );
  setClocksRight(world);
}
