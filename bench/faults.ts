// The long fault run. It exits with 1 if a promise was broken.
import { parseArgs } from 'node:util';
import { check, escalationsIn } from '../test/faults/checker.js';
import { faultRun } from '../test/faults/run.js';
import { ALERTS_A_CASE } from '../test/faults/traffic.js';
import { printTable } from './measure.js';

const DEFAULTS = { database: 'postgres', seed: '1', alerts: '20000', faults: '500' };
const options = Object.entries(DEFAULTS).map(([name, value]) => [name, { type: 'string', default: value }]);
const { database, seed, alerts, faults } = parseArgs({ options: Object.fromEntries(options) }).values;
if (!['postgres', 'sqlite'].includes(database)) throw new Error('--database is postgres or sqlite');

const began = performance.now();
const say = (text) => console.error(`${((performance.now() - began) / 1000).toFixed(1).padStart(6)} s  ${text}`);
const record = await faultRun({ database, seed, alerts: Number(alerts), faults: Number(faults), say });
const cases = [...record.cases.values()];
const broken = Object.entries(check(record));

function tally(names) {
  const counts = new Map();
  for (const name of names.toSorted()) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts];
}

const ending = ({ status, ended_by }) => `runs ${status}${ended_by ? ` at ${ended_by.step ?? 'no step'}` : ''}`;
const rows = [
  ['seconds', Math.round((performance.now() - began) / 1000)],
  ['alerts', cases.length * ALERTS_A_CASE],
  ['groups', cases.length],
  ['faults', record.faults.length],
  ...tally(record.faults),
  ...Object.entries(record.counts).sort(),
  ...tally(cases.flatMap(({ runs }) => runs.map(ending))),
  ['approvals given', cases.filter(({ approvedAt }) => approvedAt !== null).length],
  ['side effects', cases.flatMap(({ restartedAt }) => restartedAt).length],
  ['escalations in Slack', escalationsIn(record.messages).size],
  ...broken.map(([promise, culprits]) => [`**${promise}**`, culprits.length]),
];
printTable(`Fault run on ${database}, seed ${seed}`, [['What', 'Count'], ...rows.map((row) => row.map(String))]);

for (const [promise, culprits] of broken) {
  for (const culprit of culprits.slice(0, 3))
    console.dir({ [promise]: record.cases.get(culprit) ?? culprit }, { depth: 5 });
  if (culprits.length > 0) process.exitCode = 1;
}
