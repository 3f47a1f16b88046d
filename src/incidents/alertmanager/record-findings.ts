// Stores what Alertmanager's API has said of an incident's alerts.
import type { Findings, Question } from './ask.js';
import type { Change } from '../change-incident.js';
import { saveAlerts } from '../../store/queries/incidents.js';
import { lastResolves, saveResolves } from '../../store/queries/resolves.js';
import type { StoredAlert } from '../../store/tables.js';
import { startAfter } from '../intake/late-bodies.js';
import { noteGone } from '../stopped-alerts.js';

/** `present` are the rows that were asked about, read again under this lock. */
export async function recordFindings(
  change: Change,
  question: Question,
  findings: Findings,
  present: StoredAlert[],
): Promise<void> {
  const { tx, incident, now } = change;
  if (incident.status !== 'open') return;
  const asked = new Map(question.alerts.map((row) => [row.key, row]));
  const doubted = present.filter(({ doubted_at }) => doubted_at !== null).map(({ key }) => key);
  const resolves = new Map((await lastResolves(tx, { keys: doubted })).map((row) => [row.key, row]));

  const rows = present.flatMap((row): StoredAlert[] => {
    const before = asked.get(row.key);
    const finding = findings.get(row.key);
    // A body that came while Alertmanager was being asked is newer than its answer.
    if (!before || before.latest_start !== row.latest_start || before.doubted_at !== row.doubted_at) return [];
    if (finding === 'firing') {
      if (row.held_at !== null && row.doubted_at === null) return [];
      const latest_start = startAfter(resolves.get(row.key), row.latest_start);
      // The clock may have stepped back since the question.
      return [{ ...row, held_at: Math.min(question.now, now), doubted_at: null, latest_start }];
    }
    if (finding === undefined) return [{ ...row, is_foreign: 1 }];
    return before.status === row.status ? [{ ...row, status: 'resolved', doubted_at: null }] : [];
  });
  await saveAlerts(tx, rows);

  const gone = rows.filter(({ status }) => status === 'resolved');
  if (gone.length === 0) return;
  const ended = gone.map(({ key }) => ({ key, ended_at: now, seen_at: now }));
  const someFired = gone.some(({ key }) => asked.get(key)?.status === 'firing');
  await saveResolves(tx, ended);
  await noteGone(change, someFired);
}
