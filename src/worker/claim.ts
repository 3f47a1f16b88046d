import type { Clock } from '../base/clock.js';
import { turnIfLong } from '../base/slices.js';
import { SteadyClock } from '../base/steady-clock.js';
import { plural } from '../base/text.js';
import type { Pipeline } from '../pipeline/types.js';
import { countInBacklog } from '../incidents/runs/backlog.js';
import { journalRow, type Past } from '../incidents/runs/journal-rows.js';
import { ticketOf } from '../incidents/runs/queue-run.js';
import { type Change, emit } from '../incidents/change-incident.js';
import { markCovered, markNews } from '../store/queries/incidents.js';
import { replaceCrashes } from '../store/queries/lines.js';
import { appendJournal, INPUT_KEY, lockRun, updateRun } from '../store/queries/runs.js';
import type { Crashes, Run } from '../store/tables.js';
import { endBrokenRun } from './broken-run.js';
import { presentInput } from './run-input.js';
import { crashesOf, isCrashCause, type Suspects, SUSPECTS_LINE } from './scheduling/suspects.js';
import { markRunStarted } from '../incidents/operations.js';
import { type Hold, holdAlerts, stopQueuedRun } from '../incidents/maintenance/hold.js';
import { leadFirst } from '../incidents/lead-alert.js';
import { headlineOf } from '../incidents/new-incident.js';
import { isPaused } from '../incidents/pause.js';

/** What taking a run from the queue changed, so that it can be put back. */
export interface RunStart extends Past {
  uncoveredKeys: string[];
  previousRunStartedAt: number | null;
}

export interface RunClaim {
  run: Run;
  /** The run's time, which ignores steps of the wall clock. Made in the transaction, to agree with `clock_shift`. */
  clock: Clock;
  /** Null for a run that had begun. Its journal is read after the commit, so that a crash in reading it is counted. */
  start: RunStart | null;
  /** Its last worker neither ended nor parked it, so calls may have been in flight. */
  interrupted: boolean;
  paused: boolean;
}

export type Claimed = RunClaim & Past;

export interface Claimer {
  id: string;
  isStopping: boolean;
  suspects: Suspects;
}

/** Takes a run for this worker, and from any other. Null if there is nothing to do with it now. */
export async function claimRun(change: Change, id: string, claimer: Claimer): Promise<RunClaim | null> {
  const { tx, now } = change;
  const before = await lockRun(tx, { id });
  // In a rolling upgrade an older replica may end a run, and leave it in its line.
  if (before?.finished_at && before.waits_for !== null) await updateRun(tx, id, { waits_for: null });
  if (before?.finished_at !== null || !isDue(change, before)) return null;
  const paused = await isPaused(tx);
  // Only a cancellation can get anywhere while paused.
  if (paused && !before.cancellation) return null;
  const hold = before.status === 'queued' ? await holdAlerts(change) : null;
  if (hold && (await stopQueuedRun(change, before, hold))) return null;
  const pipeline = await change.service.pipelines.forRun(tx, before);
  // It is still due, so the sweep wakes it again.
  if (pipeline === 'later') return null;
  const known = crashesOf(before, claimer.id);
  const crashes = known && (await admitAfterCrash(change, before, known, claimer));
  if (known && !crashes) return null;

  // Its messages must not be headed by an alert that is under maintenance, nor count as a call about that one.
  const [lead] = hold ? leadFirst(change.incident, hold.free) : [];
  const { title, severity } = (lead ? headlineOf(lead.alert) : change.incident).headline;
  const patch = {
    status: 'running',
    epoch: before.epoch + 1,
    worker: claimer.isStopping ? null : claimer.id,
    ...(crashes && { crashes }),
    ...(before.waits_for !== null && { waits_for: null, due_at: now }),
    ...(before.status === 'queued' && {
      started_at: now,
      pipeline_sha256: pipeline?.sha256 ?? before.pipeline_sha256,
      headline: { title, severity },
      ...(lead && { rank: lead.rank }),
    }),
  } as const;
  const run = { ...before, ...patch };
  await updateRun(tx, id, patch);
  const start = before.status === 'queued' ? await snapshotInput(change, run, pipeline, hold) : null;
  const clock = new SteadyClock(change.service.clock, change.service.clock.now() - run.clock_shift);
  return { run, clock, start, interrupted: before.status === 'running', paused };
}

/** A run in a line is woken when there is room for it. */
function isDue({ service, tx, now }: Change, run: Run): boolean {
  const { due_at, waits_for } = run;
  if (waits_for !== null) return true;
  // The replica that woke it may have a clock that is a little ahead of this one's.
  if (due_at !== null && due_at > now) tx.afterCommit(() => service.queue.wake(ticketOf(run), due_at));
  return due_at !== null && due_at <= now;
}

/** What to store of a run that has been in a crash, if it may start. Otherwise it is set aside, or put in line. */
async function admitAfterCrash(change: Change, run: Run, crashes: Crashes, claimer: Claimer): Promise<Crashes | null> {
  const { service, tx } = change;
  const { suspects } = claimer;
  if (isCrashCause(crashes)) {
    const cause = `it was set aside, since it was in progress at ${plural(crashes.count, 'crash', 'crashes')} of tocsin and seems to cause them`;
    await endBrokenRun(change, run, 'escalated', cause);
    tx.afterCommit(() => service.log.error(`a run cannot go on: ${cause}`, { run: run.id }));
    return null;
  }
  if (suspects.mustWait(run, crashes)) {
    const place = { waits_for: SUSPECTS_LINE, wait_priority: crashes.trial ? -1 : run.rank };
    // `worker` stays, so that it can take the crash back if it is alive.
    await updateRun(tx, run.id, { ...place, crashes, due_at: null, epoch: run.epoch + 1 });
    if (run.waits_for !== SUSPECTS_LINE) tx.afterCommit(() => suspects.noteWaiting());
    return null;
  }
  const starting = suspects.starting(run.id, crashes);
  if (starting.replaced) await replaceCrashes(tx, { ...starting.replaced, worker: claimer.id });
  tx.afterCommit(() => suspects.started(run.id, starting.crashes));
  return starting.crashes;
}

/** The run covers every alert that has come so far, but for those that a pause holds. */
async function snapshotInput(
  change: Change,
  run: Run,
  pipeline: Pipeline | null,
  hold: Hold | null,
): Promise<RunStart> {
  const { tx, incident } = change;
  const { input, uncoveredKeys } = await presentInput(change, run, pipeline, hold?.free);
  const previousRunStartedAt = incident.run_started_at;
  await turnIfLong(input.alerts);
  const row = journalRow(run.id, INPUT_KEY, input);
  await turnIfLong(input.alerts);
  await appendJournal(tx, [row]);
  await turnIfLong(input.alerts);
  await markCovered(tx, { incident: incident.id });
  await turnIfLong(input.alerts);
  if (hold) {
    const keys = hold.held.filter(({ is_news }) => is_news).map(({ key }) => key);
    await markNews(tx, { incident: incident.id, keys });
  }
  markRunStarted(change, input.mode);
  emit(change, { kind: 'changed' });
  countInBacklog(change, -1);
  return { input, past: new Map(), uncoveredKeys, previousRunStartedAt };
}
