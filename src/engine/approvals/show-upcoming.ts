// Renders what an approval would let through.
import type { Labels } from '../../alerts/alert.js';
import type { Masker } from '../../base/masker.js';
import { messageOf } from '../../base/text.js';
import { fillDraft } from '../../pipeline/request/draft.js';
import { requestReferences } from '../../pipeline/reads.js';
import { compileTemplate, type Template, withPlaceholders } from '../../pipeline/template/index.js';
import { errorText, FatalError } from '../errors.js';
import type { Destination } from '../executor.js';
import type { Preview } from '../host.js';
import type { RunState } from '../run-state.js';
import { subjectOf } from '../subject.js';
import { destinationOf, withServer } from './destination.js';
import type { UpcomingStep } from './lookahead.js';
import { KNOWN_LATER, renderStep, type RenderedStep } from './preview.js';
import { changeBetween, targetStateOf } from './target-state.js';
import { targetOf, writtenTarget } from '../side-effects/target.js';
import { lastLeft } from '../side-effects/undo.js';

export function renderUpcoming(upcoming: UpcomingStep, masker: Masker): RenderedStep {
  const { step, path, variables, isUnknown } = upcoming;
  if (!requestReferences(step).some(isUnknown)) return renderStep(step, path, variables, masker);
  const known = (template: Template): Template => compileTemplate(withPlaceholders(template, isUnknown, KNOWN_LATER));
  const partial = { ...step, prompt: step.prompt && known(step.prompt), config: step.config.mapTemplates(known) };
  return renderStep(partial, path, variables, masker);
}

/** Nobody is asked to approve a side effect that would be sent at once and cannot be. */
export function mustBeSendable({ step, isNext, notes }: UpcomingStep): boolean {
  return step.side_effect && isNext && notes.length === 0;
}

/** A step as its approvers see it, and where it would go. */
export interface Shown {
  preview: Preview;
  destination: Destination | null;
}

export async function show(upcoming: UpcomingStep, run: RunState): Promise<Shown> {
  const { step, path, notes } = upcoming;
  const { masker } = run.host;
  try {
    const { preview, destination } = await sendable(upcoming, run);
    return {
      destination,
      preview: { ...preview, config: masker.value(preview.config), notes: masker.value(preview.notes) },
    };
  } catch (error) {
    if (mustBeSendable(upcoming)) {
      throw new FatalError(`"${path}" could not be sent: ${messageOf(error)}`, { cause: error });
    }
    const failure = `It cannot be sent: ${errorText(error, masker)}`;
    const empty = { prompt: null, config: {}, host: null, hashes: {}, target: null };
    return {
      destination: null,
      preview: { step: path, executor: step.executor, ...empty, notes: [...notes, failure] },
    };
  }
}

async function sendable(upcoming: UpcomingStep, run: RunState): Promise<Shown> {
  const { step, variables, isUnknown, iterations, notes } = upcoming;
  const { draft, ...rendered } = renderUpcoming(upcoming, run.host.masker);
  const later = requestReferences(step).filter(isUnknown);
  // A host that a later step chooses is checked when it is known.
  const config = fillDraft(later.length > 0 ? { value: draft.value } : draft, run.host.env, run.host.masker);
  const sources = [...new Set(later.map(({ path }) => path.join('.')))].join(', ');
  const hasTarget = step.side_effect && !(step.safeguards.target?.references ?? later).some(isUnknown);
  const alerts = (): Labels[] => subjectOf(step, iterations, run.input);
  const executor = step.side_effect ? run.host.executors.get(step.executor) : undefined;
  const destination = (await executor?.destination?.({ config, alerts, mayWrite: step.may_write })) ?? null;
  // If this fails the step cannot be sent, since nobody could tell whether its target changed while the request waited.
  const state = await targetStateOf(upcoming, run);
  // Approving an undo overrules such a change, so the request must tell of it.
  const left = state && step.safeguards.undoes !== null && lastLeft(run, state);
  const change = left && changeBetween(left, state);
  const preview = {
    ...rendered,
    config: withServer({ ...rendered, draft }, run),
    ...destinationOf({ ...rendered, draft }, config, destination, run),
    notes: [
      ...notes,
      ...(sources ? [`${KNOWN_LATER} will come from ${sources}`] : []),
      ...(state ? [`It acts on ${state.text}`] : []),
      ...(change ? [`It has been changed since this run acted: ${change}`] : []),
    ],
    ...(state && { state }),
    target: hasTarget
      ? targetOf(writtenTarget(step, variables), { ...rendered, config, draft }, destination, run.input)
      : null,
  };
  return { preview, destination };
}
