import { askApproval, withdrawApproval } from '../incidents/approvals/ask.js';
import { costOfWork } from '../engine/cost/call-cost.js';
import type { Cost } from '../engine/cost/cost.js';
import type { Work } from '../engine/executor.js';
import type { ApprovalRequest, Approvals, Journal } from '../engine/host.js';
import type { Progress } from '../engine/result.js';
import { addingAlike } from '../incidents/marks/alike.js';
import { offersBeforeApprovals } from '../incidents/marks/offers.js';
import { journalRow } from '../incidents/runs/journal-rows.js';
import type { Change } from '../incidents/change-incident.js';
import { found } from '../incidents/refusal.js';
import type { Spending } from '../incidents/totals/spending.js';
import type { Pipeline } from '../pipeline/types.js';
import { appendJournal, findRun } from '../store/queries/runs.js';
import { forgetSideEffect, recordSideEffect } from '../store/queries/side-effects.js';
import type { Tx } from '../store/store.js';
import type { Offer, Run, Tables } from '../store/tables.js';
import type { Claimed } from './claim.js';
import { withFreshAnswer } from './side-effects/ask-before-sending.js';
import { auditSideEffect } from './side-effects/audit.js';
import { judgeIntent, sideEffectOf } from './side-effects/judge-intent.js';
import type { Lease } from './lease.js';

/** Of the journal's entries, only an attempt has `usage` or `cost`. */
function costIn(entry: unknown): Cost | undefined {
  const { value } = entry as { value: Work | null | undefined };
  return value ? costOfWork(value) : undefined;
}

const isPriced = (cost: Cost | undefined): boolean => typeof cost?.total === 'number';

export function storedJournal({ run, past }: Claimed, lease: Lease, spending: Spending): Journal {
  let isCounted: boolean | undefined;
  return {
    past,
    write(key, value, result) {
      const row = (): Tables['journal'] => journalRow(run.id, key, value);
      const cost = costIn(value);
      const append = (alongside?: (tx: Tx) => Promise<void>): Promise<void> =>
        result
          ? lease.change(async (change) => {
              await appendJournal(change.tx, [row()]);
              await alongside?.(change.tx);
              await auditSideEffect(change, run, result);
            })
          : lease.append(row, alongside);
      if (!cost) return append();
      const isNewRun = isPriced(cost) && !(isCounted ??= [...past.values()].map(costIn).some(isPriced));
      if (isNewRun) isCounted = true;
      const writing = append((tx) => spending.count(tx, run.pipeline, cost, isNewRun));
      spending.expect(writing);
      return writing;
    },
    claim: (key, value, intent) =>
      withFreshAnswer(lease, intent, async (change, findings) => {
        const claim = await judgeIntent(change, await current(change, run), intent, findings);
        if (claim === 'claimed') {
          await recordSideEffect(change.tx, sideEffectOf(run, intent, change.now));
          await appendJournal(change.tx, [journalRow(run.id, key, value)]);
          // Without limits, a call under way is only checking again.
          if (intent.limits) await auditSideEffect(change, run, { ...intent.facts, outcome: 'begun', reason: null });
        }
        return claim;
      }),
    release: (key, value, intent, result) =>
      lease.change(async (change) => {
        const { tx, now } = change;
        await forgetSideEffect(tx, sideEffectOf(run, intent, now));
        await appendJournal(tx, [journalRow(run.id, key, value)]);
        if (result) await auditSideEffect(change, run, result);
      }),
    // If this write fails, so does the run's next.
    noteDenial: (result) => void Promise.allSettled([lease.change((change) => auditSideEffect(change, run, result))]),
  };
}

export function storedApprovals(
  { run }: Claimed,
  lease: Lease,
  pipeline: Pipeline,
  progress: () => Progress,
): Approvals {
  // A fan-out's requests share a transaction, and so one reading of the run's steps.
  const offers = new WeakMap<Change, (approval: string) => Promise<Offer> | undefined>();
  const offerFor = (change: Change, { step }: ApprovalRequest): Promise<Offer> | undefined => {
    if (!offers.has(change)) {
      const { steps } = progress();
      const [offerBefore, addAlike] = [offersBeforeApprovals(steps), addingAlike(change, pipeline, steps)];
      offers.set(change, (approval) => {
        const offer = offerBefore(approval);
        return offer && addAlike(offer);
      });
    }
    return offers.get(change)?.(step);
  };
  return {
    ask: (request) =>
      lease.change(async (change) =>
        askApproval(change, await current(change, run), request, () => offerFor(change, request)),
      ),
    withdraw: (key) => lease.change((change) => withdrawApproval(change, run.id, key)),
  };
}

/** The run's row as it stands under the lock; a cancellation may not have reached its worker yet. */
export async function current({ tx }: Change, { id }: Run): Promise<Run> {
  return found(await findRun(tx, { id }), `run ${id}`);
}
