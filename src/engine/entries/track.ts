// What every kind of entry shares: its record, what its errors do, and what later steps see of it.
import type { Entry } from '../../pipeline/types.js';
import { holdsApproval } from '../../pipeline/walk.js';
import { errorText, FatalError } from '../errors.js';
import { joinPath } from '../outputs.js';
import { closeRecord, openRecord } from '../record.js';
import type { StepResult } from '../result.js';
import type { Scope } from '../scope.js';
import { endedBy, FAILED, listEndings, type Verdict } from '../verdict.js';

/** An entry, or the `steps` list of one item. */
type Tracked = Entry | { kind: 'branch' };

/** Whatever `body` throws is the entry's error. */
export async function trackEntry(
  entry: Tracked,
  scope: Scope,
  name: string,
  body: (record: StepResult) => Verdict | Promise<Verdict>,
): Promise<Verdict> {
  const { run, branch } = scope;
  const record = openRecord(scope, joinPath(scope.path, name), entry.kind);
  if (entry.kind === 'step') record.executor = entry.executor;
  if (entry.kind === 'approval') record.executor = 'human';
  if (name === '') record.item = run.host.masker.value(scope.iterations.at(-1)?.item);
  if (run.timeline.isLive) run.host.observer?.stepStarted?.(record);

  const consentsBefore = scope.consents.length;
  let verdict: Verdict;
  try {
    verdict = await body(record);
  } catch (error) {
    verdict = afterError(entry, record, errorText(error, run.host.masker), error instanceof FatalError);
  }
  if (branch.timeout?.path === record.step && verdict.status === 'cancelled') {
    const { endings } = afterError(entry, record, `the branch timed out after ${branch.timeout.seconds} s`, false);
    verdict = { ...FAILED, endings: [...endings, ...verdict.endings] };
  }

  for (const { step, reach } of verdict.endings) if (step === record.step && reach !== 'item') branch.markEnding(reach);
  // The list that it is in may go on and complete, and then no ending of the run tells of it.
  const denial =
    record.side_effect && verdict.endings.find(({ step, reach }) => step === record.step && reach === 'item');
  if (denial && !record.side_effect_outcome) record.not_sent_because = run.host.masker.text(denial.reason);
  if (verdict.status === 'failed') {
    // `continue` or `partial_ok` may let the run go on, but not to what an approval was there to guard.
    const wasCutShort = record.error !== null || verdict.endings.length > 0;
    if (wasCutShort && entry.kind !== 'branch' && scope.consents.length === consentsBefore && holdsApproval(entry)) {
      scope.consents.push({ failed: record.step });
    }
    record.error ??=
      listEndings(verdict.endings.filter(({ action }) => action === 'fail')) || 'nothing in it succeeded';
    verdict = { ...verdict, score: null, output: null };
    record.output = null;
  }
  closeRecord(scope, record, verdict);
  scope.outputs.set(name, verdict.status, verdict.output, record);
  return verdict;
}

function afterError(entry: Tracked, record: StepResult, reason: string, isFatal: boolean): Verdict {
  record.error = reason;
  // An approval that could not be asked for must not let the run go on without it.
  const reach = isFatal || entry.kind === 'approval' ? 'run' : 'branch';
  if (reach === 'branch' && 'on_error' in entry && entry.on_error === 'continue') return FAILED;
  return endedBy([{ step: record.step, action: 'fail', reason, reach }]);
}
