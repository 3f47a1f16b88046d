// What became of the side effects that an approval let through.
import { previewsOf } from '../../engine/approvals/preview.js';
import type { StepResult } from '../../engine/result.js';
import { type Outcome, outcomeOf } from '../../engine/side-effects/outcome.js';
import { approvalsOfRun } from '../../store/queries/approvals.js';
import type { Approval } from '../../store/tables.js';
import { wholeRun } from '../runs/run-view.js';
import type { Service } from '../service.js';

export interface ApprovedAction {
  step: string;
  outcome: Outcome;
  /** Its error, or why it is not sent. */
  reason: string | null;
}

/** Empty unless it was approved. A step that a `repeat` sent several times is there once for each. */
export async function outcomesOf(service: Service, approval: Approval): Promise<ApprovedAction[]> {
  if (approval.status !== 'approved') return [];
  const run = await wholeRun(service, approval.run_id);
  const covered = new Map<string, StepResult[]>();
  for (const step of await stepsAfter(service, approval, run.steps)) {
    if (step.side_effect) covered.set(step.step, [...(covered.get(step.step) ?? []), step]);
  }
  const whyNot = run.held ? 'tocsin is paused' : (run.ended_by?.reason ?? null);
  return previewsOf(approval.request).flatMap(({ step }): ApprovedAction[] => {
    const records = covered.get(step);
    if (!records) return [{ step, outcome: run.finished_at ? 'not_sent' : 'waiting', reason: whyNot }];
    return records.map((record) => {
      const outcome = outcomeOf(record);
      if (record.status === 'skipped') return { step, outcome, reason: 'it was skipped' };
      return {
        step,
        outcome,
        reason:
          record.error ?? record.not_sent_because ?? (outcome === 'not_sent' || outcome === 'waiting' ? whyNot : null),
      };
    });
  });
}

/** Up to where the same step asks again, as it does in each round of a `repeat`. */
async function stepsAfter({ store }: Service, approval: Approval, steps: StepResult[]): Promise<StepResult[]> {
  const { step: path } = approval.request;
  const asked = steps.flatMap(({ step, status }, at) => (step === path && status !== 'skipped' ? [at] : []));
  const others = asked.length > 1 ? await approvalsOfRun(store, { run: approval.run_id }) : [];
  const round = others.filter(({ id, request }) => request.step === path && id < approval.id).length;
  return steps.slice(asked[round] ?? 0, asked[round + 1]);
}
