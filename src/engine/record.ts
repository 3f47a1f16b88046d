import { isoTime } from '../base/text.js';
import { maskRecorded } from './joined-summary.js';
import type { StepKind, StepResult } from './result.js';
import type { Scope, RecordTree } from './scope.js';
import { shownRecord } from './shown.js';
import type { Verdict } from './verdict.js';

let lastTime = NaN;
let lastText = '';

/** Formatting a date costs more than the rest of a record, and neighbouring records share their millisecond. */
export function timeText(time: number): string {
  if (time !== lastTime) [lastTime, lastText] = [time, isoTime(time)];
  return lastText;
}

export function openRecord({ run, parent, records, rounds }: Scope, step: string, kind: StepKind): StepResult {
  const record: StepResult = {
    step,
    kind,
    parent,
    status: 'running',
    attempts: 0,
    prompt: null,
    confidence: null,
    confidence_threshold: null,
    output: null,
    error: null,
    started_at: timeText(run.timeline.now),
    finished_at: null,
  };
  if (rounds.length > 0) record.repeat_index = rounds.at(-1);
  records.push(record);
  return record;
}

export function closeRecord({ run }: Scope, record: StepResult, verdict: Verdict): void {
  const { masker } = run.host;
  // Later steps read the verdict's output. The record is for people.
  record.output &&= maskRecorded(record.kind, record.output, (output) => masker.value(output));
  if (record.verifier) record.verifier.summary = masker.text(record.verifier.summary);
  record.status = verdict.status;
  record.confidence = verdict.score;
  record.finished_at = timeText(run.timeline.now);
  if (run.timeline.isLive) run.host.observer?.stepFinished?.(shownRecord(record, run.seen));
}

export function listRecords(records: RecordTree, into: StepResult[] = []): StepResult[] {
  for (const each of records) {
    if (Array.isArray(each)) listRecords(each, into);
    else into.push(each);
  }
  return into;
}
