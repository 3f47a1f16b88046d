// One attempt, live: wait for a slot, claim the intent if it is a side effect, then call.
import { fillDraft } from '../../pipeline/request/draft.js';
import { denyIfSpent, isBoundByDay } from '../cost/daily-budget.js';
import { errorText } from '../errors.js';
import type { Call } from '../executor.js';
import type { Blocker, PendingOperation } from '../replay/pending-operation.js';
import { callInTime, mayAct, type AttemptRequest } from './call.js';
import { mayHaveBeenSent, noteIfQueued, noteSending, notRepeated } from './at-most-once.js';
import { type Attempt, fromError, permanentError } from '../answers/reply.js';
import type { SideEffect } from '../side-effects/side-effect.js';
import { requestSlot, takeSlot } from './slot.js';

const SETTINGS = new Map([
  ['gateway', 'set executors.gateway.url in the config'],
  ['openclaw', 'set executors.openclaw.url in the config'],
  ['agent', 'set providers and agents in the config'],
  ['tool', 'give runPipeline its sources or mcp_servers'],
]);

const FREE_EXECUTORS = ['http', 'tool'];

/** Null if the run was suspended before it was sent: the caller tries again, and counts no attempt. */
export async function send(
  operation: PendingOperation,
  request: AttemptRequest,
  sideEffect: SideEffect | null,
): Promise<Attempt | null> {
  const { run } = operation;
  const { host } = run;
  if (sideEffect?.wasBegun(request.key)) return permanentError('tocsin was interrupted while sending it', false);
  operation.mayCost = !sideEffect && !FREE_EXECUTORS.includes(request.executor);
  const isBlocked = (): true | undefined =>
    run.isSuspended || !!operation.blocker(sideEffect?.skippedAction) || undefined;

  // A suspension takes the attempt out of the line for a slot, and it starts again here.
  for (;;) {
    const blocker = isBlocked() && (await operation.waitWhileSuspended(sideEffect?.skippedAction));
    if (blocker) return blocker;
    const executor = host.executorFor?.(request) ?? host.executors.get(request.executor);
    if (!executor) return notConfigured(request.executor);
    let config: Call['config'];
    try {
      config = fillDraft(request.draft, host.env, host.masker);
    } catch (error) {
      return {
        ...permanentError(`executor_config: ${errorText(error, host.masker)}`, true),
        isFatal: sideEffect !== null,
      };
    }
    const resumed = !sideEffect && mayHaveBeenSent(operation, request.key);
    const isSentOnce = mayAct(executor, request, config);
    if (resumed && isSentOnce && !executor.outside?.canReattach) {
      return notRepeated(request, 'tocsin was interrupted in mid-call');
    }
    try {
      if (sideEffect && executor.destination)
        sideEffect.destination = await executor.destination({ ...request, config });
    } catch (error) {
      return fromError(error, host.masker, true);
    }
    if (sideEffect && host.confirm && !sideEffect.isConfirmed) {
      const objection = await sideEffect.confirm(operation, host.confirm, request, isBlocked);
      if (objection) return objection;
      continue;
    }
    try {
      const slot = requestSlot(operation, executor, request, config);
      if (slot && isSentOnce && !resumed) noteIfQueued(operation, request.key, slot);
      if (slot && !(await takeSlot(operation, slot, isBlocked))) continue;
    } catch (error) {
      return fromError(error, host.masker, true);
    }
    // Asked with the slot in hand, since a storm may have spent the budget while this call waited.
    if (host.dailyBudget && executor.isAgent && !resumed && isBoundByDay(run, request)) {
      const spent = await operation.race(denyIfSpent(host.dailyBudget), isBlocked);
      if (spent && spent !== true) return spent;
    }
    if (isBlocked()) {
      operation.slot?.release();
      operation.slot = undefined;
      continue;
    }
    if (!sideEffect) {
      const noting = noteSending(operation, request.key);
      const blockerNow = (): Blocker | undefined => operation.blocker();
      const late = noting && (await operation.race(noting.then(blockerNow), blockerNow));
      return late ?? callInTime(operation, executor, request, config, resumed);
    }
    return sideEffect.send(operation, request.key, config, (recheck) =>
      callInTime(operation, executor, request, config, false, recheck),
    );
  }
}

function notConfigured(name: string): Attempt {
  const remedy = SETTINGS.get(name) ?? "list the module that exports it under the config's plugins";
  return permanentError(`the executor "${name}" is not configured: ${remedy}`, true);
}
