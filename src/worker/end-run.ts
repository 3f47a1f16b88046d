// Stores the end of a run.
import { fellShort } from '../engine/fell-short.js';
import { withdrawOfRun } from '../incidents/approvals/settle.js';
import { truncate } from '../base/text.js';
import { hasOnlyLooked, storedEvidence } from '../engine/evidence.js';
import type { Ended } from '../engine/host.js';
import type { Pipeline } from '../pipeline/types.js';
import { addingAlike } from '../incidents/marks/alike.js';
import { MOST_ACTIONS } from '../incidents/history/history.js';
import { historyKey } from '../incidents/history/history-key.js';
import { offersOf } from '../incidents/marks/offers.js';
import { markEnded } from '../incidents/runs/control.js';
import { type Change, emit } from '../incidents/change-incident.js';
import { dropJournal, saveResult } from '../store/queries/runs.js';
import type { Offer, Run } from '../store/tables.js';
import { hasLabels, type Labels } from '../alerts/alert.js';
import { firingAlerts } from '../store/queries/incidents.js';
import { setPeopleCalled, setRunWanted, startUntriagedTimer } from '../incidents/operations.js';
import { endCheck } from '../incidents/schedules/end-check.js';

const LONGEST_SUMMARY = 1000;

export async function endRun(change: Change, run: Run, ended: Ended, pipeline: Pipeline): Promise<void> {
  const { steps, step_statuses, usage, cost } = ended.result;
  const recording = ended.recording?.() ?? null;
  await saveResult(change.tx, { run: run.id, result: { step_statuses, steps, usage, cost }, recording });
  await dropJournal(change.tx, { run: run.id });
  await announceEnd(change, run, ended, pipeline);
}

/** With no pipeline, the run could not be executed to its end. */
export async function announceEnd(change: Change, run: Run, ended: Ended, pipeline: Pipeline | null): Promise<void> {
  const { result, report } = ended;
  const { status, steps } = result;
  if (status === 'queued' || status === 'running' || status === 'waiting') throw new Error(`${run.id} has not ended`);
  if (steps.some(({ kind }) => kind === 'approval') || !pipeline) await withdrawOfRun(change, run.id);
  const addAlike = addingAlike(change, pipeline, steps);
  const offers: Offer[] = [];
  for (const offer of offersOf(steps)) offers.push(await addAlike(offer));
  const { sender, source } = change.incident;
  // A scheduled check does not pass with errors, even those that it went on from.
  const needsPerson = fellShort(ended) || (source === 'schedule' && status === 'failed');
  await markEnded(change, run, status, verdictOf(ended, offers, sender), needsPerson);
  await rerunForOtherAlerts(change, ended);
  if (report.endings.some(({ deniedBy }) => deniedBy?.kind === 'over_daily_cost')) startUntriagedTimer(change);
  const event = { kind: 'run_ended', run, result, report, pipeline } as const;
  if (source === 'schedule') await endCheck(change, event);
  else emit(change, event);
}

/** The run was about one alert, which has ended. Those that still fire have had no run of their own. */
async function rerunForOtherAlerts(change: Change, { report }: Ended): Promise<void> {
  const { tx, incident } = change;
  if (incident.status !== 'open' || report.endings[0]?.deniedBy?.kind !== 'no_longer_firing') return;
  const lead = report.variables().labels as Labels;
  const firing = await firingAlerts(tx, incident.id);
  if (firing.length === 0 || firing.some(({ alert }) => hasLabels(alert, lead))) return;
  setRunWanted(change, true);
  // Whoever was asked was asked about the alert that has ended.
  setPeopleCalled(change, false);
}

/** What lists and the card show of an ended run. */
function verdictOf({ result, report }: Ended, offers: Offer[], sender: string): Run['verdict'] {
  const { confidence, labels, step_summary: last } = report.variables();
  // What the agents found says more than the "200 OK" of the remedy.
  const finding = report.sideEffects.length > 0 && result.steps.findLast((step) => step.confidence !== null);
  const stored = storedEvidence(result.steps);
  const seen = hasOnlyLooked(result.steps) ? stored.evidence?.[0]?.summary : undefined;
  const step_summary = seen ?? (finding && !result.ended_by ? finding.output?.summary : last);
  return {
    ended_by: result.ended_by,
    confidence: typeof confidence === 'number' ? confidence : null,
    summary: typeof step_summary === 'string' && step_summary ? truncate(step_summary, LONGEST_SUMMARY) : null,
    ...stored,
    ...(offers.length > 0 && { offers }),
    history_key: historyKey(sender, labels as Labels),
    ...(report.sideEffects.length > 0 && { actions: report.sideEffects.slice(-MOST_ACTIONS) }),
  };
}
