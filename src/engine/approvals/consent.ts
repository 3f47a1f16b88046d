// What the approvals before a side effect allow it to be.
import type { Labels } from '../../alerts/alert.js';
import type { Destination, TargetState } from '../executor.js';
import type { DenialCause, StepRequest } from '../host.js';
import type { RunState } from '../run-state.js';
import type { Consent } from '../scope.js';
import { destinationOf, withServer } from './destination.js';
import { isAsPreviewed, isPreviewOf, type RenderedStep } from './preview.js';

export function showed({ previews }: Consent, path: string): boolean {
  return previews.some((preview) => isPreviewOf(path, preview));
}

/** Why the approvals do not cover this request, or null. `filled` is the config as it is about to be sent. */
export function whyNotCovered(
  consents: Consent[],
  rendered: RenderedStep,
  filled: StepRequest['config'],
  cluster: Destination | null,
  run: RunState,
): DenialCause['kind'] | null {
  const previews = consents.flatMap((each) => each.previews.filter((preview) => isPreviewOf(rendered.step, preview)));
  if (previews.length === 0) return consents.length > 0 ? 'not_shown' : null;
  const { host, hashes } = destinationOf(rendered, filled, cluster, run);
  // A preview from version 0.1.0 has its server as written.
  const forms = [{ ...rendered, config: withServer(rendered, run) }, rendered];
  const isCovered = previews.every(
    (preview) =>
      (preview.host ?? host) === host &&
      Object.entries(preview.hashes).every(([name, hash]) => (hashes[name] ?? hash) === hash) &&
      forms.some((form) => isAsPreviewed(form, preview, run.host.masker)),
  );
  return isCovered ? null : 'not_as_approved';
}

/** How its target changed while one of the approvals waited. */
export function changeUnder(consents: Consent[], path: string): string | undefined {
  return consents.flatMap(({ changes }) => changes).find((each) => isPreviewOf(path, each))?.change;
}

/** How its target stood when the approvals were asked for. */
export function statesShown(consents: Consent[], path: string): TargetState[] {
  return consents.flatMap(({ previews }) => previews.flatMap((each) => (isPreviewOf(path, each) && each.state) || []));
}

/** Labels that an author wrote hold for all that follows; those worked out, only for what the approval showed. */
export function inheritedLabels(consents: Consent[], path: string): Labels[] {
  return consents
    .filter((consent) => consent.writtenAtDepth !== null || showed(consent, path))
    .flatMap(({ whileFiring }) => (whileFiring ? [whileFiring] : []));
}
