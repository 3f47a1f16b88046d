// What is remembered of the earlier incidents about the same thing.
import type { Labels } from '../../alerts/alert.js';
import { DAY_MS } from '../../base/clock.js';
import { isoTime } from '../../base/text.js';
import type { EarlierIncident } from '../../engine/history.js';
import type { EndedStatus } from '../../engine/result.js';
import { earlierIncidents, endedRunsOf, incidentsWithoutHistoryKey } from '../../store/queries/history.js';
import { updateIncident } from '../../store/queries/incidents.js';
import type { Db, Store } from '../../store/store.js';
import type { MarkedVerdict } from '../../store/mark-tables.js';
import type { Incident, Offer, Run } from '../../store/tables.js';
import { markedVerdictsOf } from '../marks/mark-view.js';
import { verdictKey } from '../marks/offers.js';
import { historyKey } from './history-key.js';

const MOST_EARLIER = 5;
export const MOST_ACTIONS = 10;
const MOST_COUNTED = 100;
const COUNTED_DAYS = 30;

type Times = Pick<Incident, 'id' | 'opened_at' | 'closed_at'>;
type EndedRun = Pick<Run, 'id' | 'incident_id' | 'status' | 'verdict' | 'marked'>;

type Finding = Pick<Offer, 'summary' | 'score'> & { key?: string };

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
export async function addHistoryKeys(store: Store, limit: number): Promise<boolean> {
  if ((await incidentsWithoutHistoryKey(store, { limit: 1 })).length === 0) return false;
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
  // An agent that reads its history may give the same words again, and only one of them be marked.
  const refuted = new Set(runs.flatMap((run) => (run.marked === 'wrong' ? (findingOf(run)?.summary ?? []) : [])));
  return incidents.map((incident) => {
    const isOwn = ({ incident_id }: { incident_id: string }): boolean => incident_id === incident.id;
    return earlierIncident(incident, runs.filter(isOwn), verdicts.filter(isOwn), refuted);
  });
}

/** `runs` has the latest first. */
function earlierIncident(
  incident: Times,
  runs: EndedRun[],
  verdicts: MarkedVerdict[],
  refuted: Set<string>,
): EarlierIncident {
  const answered = runs.filter((run) => findingOf(run) !== null);
  // An unmarked run may just repeat what was marked wrong in another, so the latest marked one speaks for all.
  const run = runs.find(({ marked }) => marked !== null) ?? answered[0] ?? runs[0];
  const found = run && run.marked !== 'wrong' ? findingOf(run) : null;
  // Right on another step of the run says nothing of this answer.
  const isMarked = verdicts.some(({ run_id, key }) => run_id === run?.id && key === (found?.key ?? key));
  const finding = found && (isMarked || !refuted.has(found.summary)) ? found : null;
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
    mark: isMarked ? (run?.marked ?? null) : null,
    marks: { right: marks.length - wrong.length, wrong: wrong.length },
    cause: witnesses.findLast(({ cause }) => cause)?.cause ?? null,
    actions: runs
      .toReversed()
      .flatMap(({ verdict }) => verdict?.actions ?? [])
      .slice(-MOST_ACTIONS),
  };
}

/** Runs of version 0.1.0 have no `offers`, and a score only if an agent or a check gave one. */
function findingOf({ verdict }: EndedRun): Finding | null {
  const { offers, history_key, confidence: score = null, summary } = verdict ?? {};
  const offer = offers?.findLast((each) => each.summary);
  if (history_key) return offer ? { ...offer, key: verdictKey(offer) } : null;
  return score !== null && summary ? { summary, score } : null;
}
