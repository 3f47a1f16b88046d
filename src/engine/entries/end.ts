import type { End } from '../../pipeline/types.js';
import { errorText } from '../errors.js';
import type { StepResult } from '../result.js';
import { type Scope, variablesAt } from '../scope.js';
import { endsRun, type Verdict } from '../verdict.js';

const ACTIONS = { escalated: 'escalate', aborted: 'abort', stopped: 'stop' } as const;

export function runEnd(end: End, scope: Scope, record: StepResult): Verdict {
  const { masker } = scope.run.host;
  const plainReason = `the pipeline ends at "${record.step}"`;
  let reason: string;
  try {
    reason = masker.text(end.reason?.render(variablesAt(scope, record.step)).trim() ?? '') || plainReason;
  } catch (error) {
    // The author's decision stands, even if the words for it are broken.
    reason = `${plainReason}, whose reason could not be rendered: ${errorText(error, masker)}`;
  }
  return endsRun(record.step, ACTIONS[end.status], reason, end.on_abort);
}
