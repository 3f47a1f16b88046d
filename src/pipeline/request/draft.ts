import { credentialsOfVariable } from '../../base/credentials.js';
import type { Masker } from '../../base/masker.js';
import { mapStrings } from '../../base/values.js';
import { type Env, lookUp, splitVariables, VARIABLE } from '../../base/variables.js';

/**
 * A rendered config whose `${VAR}`s are not expanded yet: plain JSON, and safe to store.
 * Every other `$` in its strings is doubled, so data cannot pass for a variable. Read it with `fillDraft` or `showDraft`.
 */
export interface Draft {
  value: unknown;
  /** Of an HTTP request: the author's text before the first value in the URL, or all of the URL and a `/`. */
  urlStart?: string;
}

/** The config cannot be made, so nothing was sent, and trying again would not help. */
export class DraftError extends Error {
  override readonly name = 'DraftError';
  readonly isRetryable = false;
  readonly notSent = true;
}

const TOKEN = new RegExp(String.raw`\$\$|${VARIABLE.source}`, 'g');
const WHOLE_ORIGIN = /^\s*https?:\/\/[^/\\?#\s]+[/?#]/i;

export const ORIGIN_RULE =
  'must start with http:// or https:// and a host, and neither may come from alert or agent data';

/** Nothing that follows this text can change the scheme, host or port. */
export function fixesOrigin(urlStart: string): boolean {
  return WHOLE_ORIGIN.test(urlStart);
}

export function draftData(text: string): string {
  return text.includes('$') ? text.split('$').join('$$') : text;
}

export function draftAuthored(text: string): string {
  return splitVariables(text)
    .map((piece) => (typeof piece === 'string' ? draftData(piece) : piece.text))
    .join('');
}

/** The config to send. A credential may have changed since its pipeline was loaded, so the masker is told again. */
export function fillDraft(draft: Draft, env: Env, masker: Pick<Masker, 'add'>): Record<string, unknown> {
  const fill = expander((name, fallback) => {
    const { value, problem } = lookUp({ name, fallback }, env);
    if (value === undefined) throw new DraftError(problem);
    for (const credential of credentialsOfVariable(name, value)) masker.add(credential, 'rotating');
    return value;
  });
  if (draft.urlStart !== undefined && !fixesOrigin(fill(draft.urlStart))) {
    throw new DraftError(`the url ${String(showDraft(draft).url)} ${ORIGIN_RULE}`);
  }
  return mapStrings(draft.value, fill) as Record<string, unknown>;
}

/** What people see in previews and records, with `${VAR}` as it was written. Of an `over` list, its items. */
export function showDraft(draft: Draft): Record<string, unknown> {
  return mapStrings(draft.value, show) as Record<string, unknown>;
}

const show = expander((_name, _fallback, written) => written);

export const withoutVariables = expander(() => '');

function expander(
  expand: (name: string, fallback: string | undefined, written: string) => string,
): (text: string) => string {
  const replace = (written: string, name?: string, fallback?: string): string =>
    name === undefined ? '$' : expand(name, fallback, written);
  return (text) => (text.includes('$') ? text.replace(TOKEN, replace) : text);
}
