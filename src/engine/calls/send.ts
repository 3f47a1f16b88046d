// One attempt, live: wait for a slot, claim the intent if it is a side effect, then call.
import { fillDraft } from '../../pipeline/request/config-template.js';
import { errorText } from '../errors.js';
import type { Call } from '../executor.js';
import type { Errand } from '../replay/pending-operation.js';
import { callInTime, mayAct, type Request } from './call.js';
import { mayHaveBeenSent, noteIfQueued, noteSending, notRepeated } from './once.js';
import { type Attempt, fromError, hopeless } from '../answers/reply.js';
import type { SideEffect } from '../side-effects/side-effect.js';
import { requestSlot, takeSlot } from './slot.js';

const SETTINGS = new Map([
  ['gateway', 'set executors.gateway.url in the config'],
  ['openclaw', 'set executors.openclaw.url in the config'],
  ['agent', 'set providers and agents in the config'],
]);

/** Null: it was put off, and counts for nothing. */
export async function send(errand: Errand, request: Request, sideEffect: SideEffect | null): Promise<Attempt | null> {
  const { run } = errand;
  const { host } = run;
  if (sideEffect?.wasBegun(request.key)) return hopeless('tocsin was interrupted while sending it', false);
  const isHindered = (): true | undefined => run.isHeld || !!errand.obstacle(sideEffect?.deed) || undefined;

  // A hold sends the attempt out of the line for a slot, and back to here.
  for (;;) {
    const obstacle = isHindered() && (await errand.turn(sideEffect?.deed));
    if (obstacle) return obstacle;
    const executor = host.executors.get(request.executor);
    if (!executor) return notConfigured(request.executor);
    let config: Call['config'];
    try {
      config = fillDraft(request.draft, host.env, host.masker);
    } catch (error) {
      return { ...hopeless(`executor_config: ${errorText(error, host.masker)}`, true), isFatal: sideEffect !== null };
    }
    const resumed = !sideEffect && mayHaveBeenSent(errand, request.key);
    const isSentOnce = mayAct(executor, request, config);
    if (resumed && isSentOnce && !executor.outside?.canReattach) {
      return notRepeated(request, 'tocsin was interrupted in mid-call');
    }
    if (sideEffect && host.confirm && !sideEffect.isConfirmed) {
      const objection = await sideEffect.confirm(errand, host.confirm, request, isHindered);
      if (objection) return objection;
      continue;
    }
    try {
      const slot = requestSlot(errand, executor, request, config);
      if (slot && isSentOnce && !resumed) noteIfQueued(errand, request.key, slot);
      if (slot && !(await takeSlot(errand, slot, isHindered))) continue;
    } catch (error) {
      return fromError(error, host.masker, true);
    }
    if (isHindered()) {
      errand.slot?.release();
      errand.slot = undefined;
      continue;
    }
    if (!sideEffect) {
      const noting = noteSending(errand, request.key);
      const late =
        noting &&
        (await errand.race(
          noting.then(() => errand.obstacle()),
          () => errand.obstacle(),
        ));
      return late ?? callInTime(errand, executor, request, config, resumed);
    }
    return sideEffect.send(errand, request.key, config, (recheck) =>
      callInTime(errand, executor, request, config, false, recheck),
    );
  }
}

function notConfigured(name: string): Attempt {
  const remedy = SETTINGS.get(name) ?? "list the module that exports it under the config's plugins";
  return hopeless(`the executor "${name}" is not configured: ${remedy}`, true);
}
