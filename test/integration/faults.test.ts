// The short form of `npm run bench:faults`.
import { expect, test } from '@jest/globals';
import { check } from '../faults/checker.js';
import { faultRun } from '../faults/run.js';

const LONGEST_MS = 360_000;
const ANYWHERE = ['replica killed', 'gateway sockets dropped', 'Slack call failed'];

const brokenIn = (record) => Object.fromEntries(Object.entries(check(record)).filter(([, who]) => who.length > 0));
const shortRun = (database, kinds) =>
  faultRun({
    database,
    seed: 1,
    alerts: 400,
    faults: 15,
    kinds: [...ANYWHERE, ...kinds],
    casesPerSecond: 5,
    haste: 1.5,
  });

test(
  'three replicas keep the five promises under faults',
  async () => {
    const record = await shortRun('postgres', [
      'replica frozen',
      'PostgreSQL restarted',
      'healthy runs handed out again',
    ]);
    expect(brokenIn(record)).toEqual({});
  },
  LONGEST_MS,
);

test(
  'one server on SQLite keeps them through kills and a full disk, and the checker would tell if not',
  async () => {
    const record = await shortRun('sqlite', ['disk full']);
    expect(brokenIn(record)).toEqual({});
    expect(record.counts['webhooks answered 503']).toBeGreaterThan(0);

    const [lost, doubled, stuck, changed, hasty] = [...record.cases.values()].filter(({ kind }) => kind === 'look');
    lost.again = 'opened';
    doubled.incidents.push('another');
    stuck.runs[0].status = 'running';
    changed.bases.add('one answer').add('another');
    hasty.restartedAt.push(1, 2);
    expect(brokenIn({ ...record, messages: [], strangers: [202] })).toEqual({
      'acknowledged alert lost': [lost.name],
      'incident opened twice': [doubled.name],
      'run stuck': [stuck.name],
      'decision changed by a restart': [changed.name],
      'side effect sent twice': [hasty.name],
      'side effect unapproved': [hasty.name],
      'escalation undelivered': expect.any(Array),
      'unmatched alert not posted': expect.any(Array),
      'request without a token taken': [202],
    });
  },
  LONGEST_MS,
);
