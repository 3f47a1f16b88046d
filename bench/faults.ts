// The long fault run. It exits with 1 if a promise was broken.
import { appendFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { PODS } from '../test/faults/cases.js';
import { check, escalationsIn } from '../test/faults/checker.js';
import { faultRun } from '../test/faults/run.js';
import { printTable } from './measure.js';

const DEFAULTS = { database: 'postgres', seed: '1', faults: '2000', log: '' };
const options = Object.entries(DEFAULTS).map(([name, value]) => [name, { type: 'string', default: value }]);
const { database, seed, faults, log } = parseArgs({ options: Object.fromEntries(options) }).values;
if (!['postgres', 'sqlite'].includes(database)) throw new Error('--database is postgres or sqlite');

const began = performance.now();
const say = (text) => console.error(`${((performance.now() - began) / 1000).toFixed(1).padStart(6)} s  ${text}`);
const keepLog = (output) => log && appendFileSync(log, output);
const record = await faultRun({ database, seed, faults: Number(faults), say, keepLog });
const cases = [...record.cases.values()];
const broken = Object.entries(check(record));

function tally(names) {
  const counts = new Map();
  for (const name of names.toSorted()) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts];
}

const ending = ({ status, ended_by }) => `runs ${status}${ended_by ? ` at ${ended_by.step ?? 'no step'}` : ''}`;
const waits = cases.flatMap(({ firedAt, restarts }) => restarts.map(({ at }) => at - firedAt));
const rows = [
  ['seconds', Math.round((performance.now() - began) / 1000)],
  ['alerts', cases.length * PODS.length],
  ['groups', cases.length],
  ['faults', record.faults.length],
  ...tally(record.faults),
  ...Object.entries(record.counts).sort(),
  ...tally(cases.flatMap(({ runs }) => runs.map(ending))),
  ['approvals given', cases.filter(({ approvedAt }) => approvedAt.size > 0).length],
  ['side effects', cases.flatMap(({ restarts }) => restarts).length],
  ['those over 5 minutes after their alert', waits.filter((ms) => ms > 300_000).length],
  ['seconds to the slowest', Math.round(Math.max(0, ...waits) / 1000)],
  ['recoveries sent to the pager', cases.filter(({ recoveredAt }) => recoveredAt.length > 0).length],
  ['escalations in Slack', escalationsIn(record.messages).size],
  ...broken.map(([promise, culprits]) => [`**${promise}**`, culprits.length]),
];
printTable(`Fault run on ${database}, seed ${seed}`, [['What', 'Count'], ...rows.map((row) => row.map(String))]);

for (const [promise, culprits] of broken) {
  const causes = tally(culprits.flatMap((name) => record.cases.get(name)?.fault ?? []));
  for (const [fault, count] of causes) console.log(`${promise}: ${count} after "${fault}"`);
  for (const culprit of culprits.slice(0, 3)) {
    const inSlack = record.messages
      .flatMap(({ body }) => body.split('\n'))
      .filter((line) => line.split(/\W/).includes(culprit));
    console.dir({ [promise]: record.cases.get(culprit) ?? culprit, inSlack }, { depth: 5, breakLength: 200 });
  }
  if (culprits.length > 0) process.exitCode = 1;
}
