import type { Pipeline } from '../pipeline/types.js';
import { INPUT_KEY, journalRow, type Past, readPast } from '../runs/journal-rows.js';
import { ticketOf } from '../runs/queue-run.js';
import { type Change, tell } from '../service/change-incident.js';
import { markCovered } from '../store/incidents.js';
import { appendJournal, lockRun, updateRun } from '../store/runs.js';
import { readSetting } from '../store/settings.js';
import type { Run } from '../store/tables.js';
import { presentInput } from './run-input.js';

export interface Claimed extends Past {
  run: Run;
  /** Its last worker neither ended nor parked it, so calls may have been in flight. */
  interrupted: boolean;
  paused: boolean;
}

/** Takes a run for this worker, and from any other. Null if there is nothing to do with it now. */
export async function claimRun(change: Change, id: string): Promise<Claimed | null> {
  const { tx, now } = change;
  const before = await lockRun(tx, { id });
  if (!before || before.due_at === null) return null;
  if (before.due_at > now) {
    // The replica that woke it has a clock that is a little ahead of this one's.
    tx.afterCommit(() => change.service.queue.wake(ticketOf(before), before.due_at ?? now));
    return null;
  }
  const paused = (await readSetting(tx, 'paused')) !== null;
  // Only a cancellation can get anywhere while paused.
  if (paused && !before.cancellation) return null;
  const pipeline = await change.service.pipelines.forRun(tx, before);
  // It is still due, so the sweep wakes it again.
  if (pipeline === 'later') return null;

  const { title, severity } = change.incident.headline;
  const patch = {
    status: 'running',
    epoch: before.epoch + 1,
    ...(before.status === 'queued' && {
      started_at: now,
      pipeline_sha256: pipeline?.sha256 ?? before.pipeline_sha256,
      headline: { title, severity },
    }),
  } as const;
  const run = { ...before, ...patch };
  await updateRun(tx, id, patch);
  const past = before.status === 'queued' ? await fixInput(change, run, pipeline) : await readPast(tx, id);
  if (!past) throw new Error(`run ${id} has begun and has no journal`);
  return { run, ...past, interrupted: before.status === 'running', paused };
}

/** The run covers every alert that has come so far. */
async function fixInput(change: Change, run: Run, pipeline: Pipeline | null): Promise<Past> {
  const { service, tx, incident, now } = change;
  const { input } = await presentInput(change, run, pipeline);
  await appendJournal(tx, [journalRow(run.id, INPUT_KEY, input)]);
  await markCovered(tx, { incident: incident.id });
  incident.has_news = 0;
  incident.run_started_at = now;
  if (incident.audience.mode !== input.mode) incident.audience = { ...incident.audience, mode: input.mode };
  await tell(change, { kind: 'changed' });
  tx.afterCommit(() => service.backlog.size--);
  return { input, past: new Map() };
}
