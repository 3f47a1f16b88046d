// What the approvals before a side effect allow it to be.
import type { Labels } from '../../alerts/alert.js';
import type { Masker } from '../../base/masker.js';
import type { Bar, Sending } from '../host.js';
import type { Consent } from '../scope.js';
import { destinationOf, isAsPreviewed, isPreviewOf } from './preview.js';

export function showed({ previews }: Consent, path: string): boolean {
  return previews.some((preview) => isPreviewOf(path, preview));
}

/** `sending` has its variables expanded, and `asWritten` has not. */
export function whyNotCovered(
  consents: Consent[],
  sending: Sending,
  asWritten: Sending,
  masker: Masker,
): Bar['kind'] | null {
  const previews = consents.flatMap((each) => each.previews.filter((preview) => isPreviewOf(sending.step, preview)));
  if (previews.length === 0) return consents.length > 0 ? 'not_shown' : null;
  const { host, address } = destinationOf(sending);
  const isCovered = previews.every(
    (preview) =>
      (preview.host ?? host) === host &&
      (preview.address ?? address) === address &&
      [sending, asWritten].some((form) => isAsPreviewed(form, preview, masker)),
  );
  return isCovered ? null : 'not_as_approved';
}

/** Labels that an author wrote hold for all that follows; those worked out, only for what the approval showed. */
export function bindingOf(consents: Consent[], path: string): Labels[] {
  return consents
    .filter((consent) => consent.writtenAtDepth !== null || showed(consent, path))
    .flatMap(({ whileFiring }) => (whileFiring ? [whileFiring] : []));
}
