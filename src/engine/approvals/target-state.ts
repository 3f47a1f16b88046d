// A request can wait for half an hour, in which someone may have put things right by hand.
import type { Labels } from '../../alerts/alert.js';
import { fillDraft } from '../../pipeline/request/draft.js';
import { requestReferences } from '../../pipeline/reads.js';
import { errorText } from '../errors.js';
import type { TargetState } from '../executor.js';
import type { Preview } from '../host.js';
import type { RunState } from '../run-state.js';
import type { Consent } from '../scope.js';
import { subjectOf } from '../subject.js';
import type { UpcomingStep } from './lookahead.js';
import { renderStep } from './preview.js';

/** Undefined if the step has none, or is no longer at the `host` that was shown. The side effect then reports that. */
export async function targetStateOf(
  upcoming: UpcomingStep,
  run: RunState,
  host?: string | null,
): Promise<TargetState | undefined> {
  const { step, path, variables, iterations, isUnknown } = upcoming;
  const { executors, env, masker } = run.host;
  const executor = executors.get(step.executor);
  if (!executor?.targetState || !step.side_effect || step.safeguards.undoes !== null) return undefined;
  if (requestReferences(step).some(isUnknown)) return undefined;
  const config = fillDraft(renderStep(step, path, variables, masker).draft, env, masker);
  const call = { config, alerts: (): Labels[] => subjectOf(step, iterations, run.input), mayWrite: step.may_write };
  if (host && host !== masker.text((await executor.destination?.(call))?.text ?? '')) return undefined;
  const state = await executor.targetState(call);
  return state ? { ...state, text: masker.text(state.text) } : undefined;
}

/** Asked once, before any of the side effects is sent, so that none is barred by what an earlier one did. */
export async function changesSince(
  previews: Preview[],
  upcoming: UpcomingStep[],
  run: RunState,
): Promise<Consent['changes']> {
  const changes = previews.map(async ({ step, host, state: shown }) => {
    const again = upcoming.find(({ path }) => path === step);
    if (!shown || !again) return [];
    let now: TargetState | undefined;
    try {
      now = await targetStateOf(again, run, host);
    } catch (error) {
      const why = errorText(error, run.host.masker);
      return [{ step, change: `the request showed ${shown.text}, which could not be read again: ${why}` }];
    }
    if (!now || now.key === shown.key) return [];
    const how = now.text === shown.text ? 'was edited or made anew' : `became ${now.text}`;
    return [{ step, change: `while the request waited, ${shown.text} ${how}` }];
  });
  return (await Promise.all(changes)).flat();
}
