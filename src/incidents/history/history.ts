// What is remembered of the earlier incidents about the same thing.
import type { Labels } from '../../alerts/alert.js';
import { DAY_MS } from '../../base/clock.js';
import { isoTime } from '../../base/text.js';
import type { EarlierIncident } from '../../engine/history.js';
import type { EndedStatus } from '../../engine/result.js';
import { earlierIncidents, endedRunsOf, incidentsWithoutHistoryKey } from '../../store/queries/history.js';
import { updateIncident } from '../../store/queries/incidents.js';
import type { Db, Store } from '../../store/store.js';
import type { Incident, MarkedVerdict, Run } from '../../store/tables.js';
import { markedVerdictsOf } from '../marks/mark-view.js';
import { historyKey } from './history-key.js';

const MOST_EARLIER = 5;
export const MOST_ACTIONS = 10;
const MOST_COUNTED = 100;
const COUNTED_DAYS = 30;

type Times = Pick<Incident, 'id' | 'opened_at' | 'closed_at'>;
type EndedRun = Pick<Run, 'id' | 'incident_id' | 'status' | 'verdict' | 'marked'>;

export interface Recurrence {
  /** With this one. At `isCut` there were more. */
  times: number;
  isCut: boolean;
  days: number;
  last: EarlierIncident;
}

/** The latest first. `labels` are those of the alert that the reader is about. */
export async function historyOf(db: Db, incident: Incident, labels: Labels): Promise<EarlierIncident[]> {
  const key = historyKey(incident.sender, labels);
  return recall(db, key, await earlierIncidents(db, { key, before: incident.id, limit: MOST_EARLIER }));
}

/** Null the first time. It counts back only as far as incidents are kept. */
export async function recurrenceOf(db: Db, incident: Incident, retentionDays: number): Promise<Recurrence | null> {
  const key = historyKey(incident.sender, incident.headline.labels);
  const days = Math.min(COUNTED_DAYS, Math.ceil(retentionDays));
  const earlier = await earlierIncidents(db, { key, before: incident.id, limit: MOST_COUNTED });
  const recent = earlier.filter(({ opened_at }) => opened_at >= incident.opened_at - days * DAY_MS);
  const [last] = await recall(db, key, recent.slice(0, 1));
  return last ? { times: recent.length + 1, isCut: recent.length === MOST_COUNTED, days, last } : null;
}

/** For incidents from before there were keys. Resolves to whether more may lack one. */
export function addHistoryKeys(store: Store, limit: number): Promise<boolean> {
  return store.write(async (tx) => {
    const lacking = await incidentsWithoutHistoryKey(tx, { limit });
    for (const { id, sender, headline } of lacking)
      await updateIncident(tx, id, { history_key: historyKey(sender, headline.labels) });
    return lacking.length === limit;
  });
}

async function recall(db: Db, key: string, incidents: Times[]): Promise<EarlierIncident[]> {
  if (incidents.length === 0) return [];
  const ended = await endedRunsOf(db, { incidents: incidents.map(({ id }) => id) });
  // A follow-up run may have been about another service of the group.
  const runs = ended.filter(({ verdict }) => (verdict?.history_key ?? key) === key);
  const verdicts = await markedVerdictsOf(db, runs);
  return incidents.map((incident) => {
    const isOwn = ({ incident_id }: { incident_id: string }): boolean => incident_id === incident.id;
    return earlierIncident(incident, runs.filter(isOwn), verdicts.filter(isOwn));
  });
}

/** `runs` has the latest first. */
function earlierIncident(incident: Times, runs: EndedRun[], verdicts: MarkedVerdict[]): EarlierIncident {
  const answered = runs.filter((run) => findingOf(run) !== null);
  // An unmarked run may just repeat what was marked wrong in another, so the latest marked one speaks for all.
  const run = runs.find(({ marked }) => marked !== null) ?? answered[0] ?? runs[0];
  const finding = run && run.marked !== 'wrong' ? findingOf(run) : null;
  const marks = verdicts.flatMap((each) => each.marks).sort((a, b) => a.at - b.at);
  const wrong = marks.filter(({ verdict }) => verdict === 'wrong');
  // Whoever called a wrong verdict right is no authority on the cause.
  const witnesses = run?.marked === 'wrong' ? wrong : marks;
  return {
    incident_id: incident.id,
    opened_at: isoTime(incident.opened_at),
    closed_at: isoTime(incident.closed_at),
    verdict: finding?.summary ?? null,
    confidence: finding?.score ?? null,
    status: (run?.status as EndedStatus | undefined) ?? null,
    mark: run?.marked ?? null,
    marks: { right: marks.length - wrong.length, wrong: wrong.length },
    cause: witnesses.findLast(({ cause }) => cause)?.cause ?? null,
    actions: runs
      .toReversed()
      .flatMap(({ verdict }) => verdict?.actions ?? [])
      .slice(-MOST_ACTIONS),
  };
}

/** Runs of version 0.1.0 have no `offers`, and a score only if an agent or a check gave one. */
function findingOf({ verdict }: EndedRun): { summary: string; score: number } | null {
  const { offers, history_key, confidence: score = null, summary } = verdict ?? {};
  if (history_key) return offers?.findLast((offer) => offer.summary) ?? null;
  return score !== null && summary ? { summary, score } : null;
}
