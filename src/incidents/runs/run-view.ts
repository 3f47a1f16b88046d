import { isoTime } from '../../base/text.js';
import { replayProgress } from '../../engine/pass.js';
import type { Progress, RunResult } from '../../engine/result.js';
import { isHeld, isPaused } from '../pause.js';
import { found } from '../refusal.js';
import type { Service } from '../service.js';
import { findResult, findRun } from '../../store/queries/runs.js';
import type { Run } from '../../store/tables.js';
import { readPast } from './journal-rows.js';
import { shownProgress } from './shown-progress.js';

/** A run as lists show it: all but its steps. */
export interface RunSummary extends Omit<RunResult, keyof Progress> {
  created_at: string;
  confidence: number | null;
  summary: string | null;
}

export type WholeRun = RunSummary & Progress & { held: boolean };

export const NO_PROGRESS: Progress = {
  step_statuses: {},
  steps: [],
  usage: { input_tokens: 0, output_tokens: 0, by_model: {} },
};

export function runSummary(run: Run): RunSummary {
  return {
    id: run.id,
    pipeline: run.pipeline,
    pipeline_sha256: run.pipeline_sha256,
    incident_id: run.incident_id,
    status: run.status,
    ended_by: run.verdict?.ended_by ?? null,
    confidence: run.verdict?.confidence ?? null,
    summary: run.verdict?.summary ?? null,
    started_by: run.started_by,
    created_at: isoTime(run.created_at),
    started_at: isoTime(run.started_at),
    finished_at: isoTime(run.finished_at),
  };
}

/** An unfinished run's steps come from replaying its journal, so any replica can show any run. */
export async function wholeRun({ store: db, masker, pipelines }: Service, id: string): Promise<WholeRun> {
  // In this order a run that ends meanwhile is seen as ended, and its journal is not missed.
  const journal = await readPast(db, id);
  const run = found(await findRun(db, { id }), `run ${id}`);
  let progress = NO_PROGRESS;
  if (run.finished_at !== null) {
    progress = (await findResult(db, { run: id }))?.result ?? progress;
  } else if (journal) {
    const pipeline = await pipelines.version(run.pipeline, run.pipeline_sha256);
    progress = await replayProgress(pipeline, journal.input, journal.past, masker);
  }
  if (run.status === 'waiting') progress = { ...progress, ...allWaiting(progress) };
  return { ...runSummary(run), held: isHeld(run, await isPaused(db)), ...shownProgress(progress) };
}

/** No worker has a parked run, so none of its steps is running. */
function allWaiting({ steps: replayed }: Progress): Pick<Progress, 'steps' | 'step_statuses'> {
  const steps = replayed.map((step) => (step.status === 'running' ? { ...step, status: 'waiting' as const } : step));
  return { steps, step_statuses: Object.fromEntries(steps.map(({ step, status }) => [step, status])) };
}
