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

/** A step at its place in a run. */
type PlacedStep = Pick<UpcomingStep, 'step' | 'path' | 'variables' | 'iterations'>;

/** Undefined if the step has none, or is no longer at the `host` that was shown. The side effect then reports that. */
export async function readTargetState(
  { step, path, variables, iterations }: PlacedStep,
  run: RunState,
  isExact: boolean,
  host?: string | null,
): Promise<TargetState | undefined> {
  const { executors, env, masker } = run.host;
  const executor = executors.get(step.executor);
  if (!executor?.targetState) return undefined;
  const config = fillDraft(renderStep(step, path, variables, masker).draft, env, masker);
  const call = { config, alerts: (): Labels[] => subjectOf(step, iterations, run.input), mayWrite: step.may_write };
  if (host && host !== masker.text((await executor.destination?.(call))?.text ?? '')) return undefined;
  const state = await executor.targetState(call, isExact);
  return state ? { ...state, text: masker.text(state.text) } : undefined;
}

/** As `readTargetState`, where an approval can tell what the step will find. */
export async function targetStateOf(
  upcoming: UpcomingStep,
  run: RunState,
  host?: string | null,
): Promise<TargetState | undefined> {
  const { step, isUnknown, undoesLaterStep } = upcoming;
  if (!step.side_effect || undoesLaterStep || requestReferences(step).some(isUnknown)) return undefined;
  return readTargetState(upcoming, run, step.safeguards.undoes !== null, host);
}

/** Null if there is none. */
export function changeBetween(before: TargetState, now: TargetState | undefined): string | null {
  if (!now || now.key === before.key) return null;
  return `${before.text} ${now.text === before.text ? 'was edited or made anew' : `became ${now.text}`}`;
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
    const change = changeBetween(shown, now);
    return change ? [{ step, change: `while the request waited, ${change}` }] : [];
  });
  return (await Promise.all(changes)).flat();
}
