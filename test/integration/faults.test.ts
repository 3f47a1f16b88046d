// The short form of `npm run bench:faults`.
import { expect, test } from '@jest/globals';
import { check } from '../faults/checker.js';
import { kindsOfFault } from '../faults/lanes.js';
import { faultRun } from '../faults/run.js';

const LONGEST_MS = 420_000;

const brokenIn = (record) => Object.fromEntries(Object.entries(check(record)).filter(([, who]) => who.length > 0));

/** Until each kind of fault has struck. */
async function shortRun(database) {
  const record = await faultRun({ database, seed: 1, faults: 0, kinds: kindsOfFault(database) });
  expect(brokenIn(record)).toEqual({});
  // A service that never acted, or never said that anything had resolved, would break fewer promises.
  const cases = [...record.cases.values()];
  expect(cases.some(({ restarts }) => restarts.length > 0)).toBe(true);
  expect(cases.some(({ recoveredAt }) => recoveredAt.length > 0)).toBe(true);
  return { record, cases };
}

test(
  'three replicas keep their promises under every kind of fault',
  async () => {
    await shortRun('postgres');
  },
  LONGEST_MS,
);

test(
  'one server on SQLite keeps them too, and the checker would tell if not',
  async () => {
    const { record, cases } = await shortRun('sqlite');

    const [lost, doubled, stuck, changed, hasty, green] = cases.filter(({ kind }) => kind === 'look');
    const [first, second] = cases.filter(({ kind }) => kind === 'share');
    const late = cases.find(({ fault }) => fault === 'resolve before its firing body');
    const restart = { pod: 'pod-0', at: performance.now(), triagedAt: performance.now() };
    lost.again = 'opened';
    doubled.incidents.push('another');
    stuck.runs[0].status = 'running';
    changed.buildsOn('a run', 'one answer');
    changed.buildsOn('a run', 'another');
    hasty.restarts = [1, 2].map((at) => ({ ...restart, at }));
    green.recoveredAt.push(1);
    first.restarts = second.restarts = late.restarts = [restart];
    expect(brokenIn({ ...record, messages: [], strangers: [202], oddities: ['a replica died'] })).toEqual({
      'acknowledged alert lost': [lost.name],
      'incident opened twice': [doubled.name],
      'run stuck': [stuck.name],
      'decision changed by a restart': [changed.name],
      'side effect sent twice': [hasty.name],
      'side effect unapproved': [hasty.name],
      'side effect for an ended alert': [late.name],
      'side effect within a cooldown': expect.arrayContaining([second.name]),
      'firing alert called recovered': [green.name],
      'escalation undelivered': expect.any(Array),
      'unmatched alert not posted': expect.any(Array),
      'critical alert unmentioned': expect.any(Array),
      'request without a token taken': [202],
      'crash or unexpected error': ['a replica died'],
    });
  },
  LONGEST_MS,
);
