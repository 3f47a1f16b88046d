import { tryParseJson } from '../../base/json.js';
import { isRecord } from '../../base/values.js';
import type { Part } from '../template/types.js';
import { draftAuthored, draftData, DraftError, withoutVariables } from './draft.js';

const DOTS = /^(?:\.|%2e){1,2}$/i;

/**
 * Joins a rendered URL so that data stays inside the path segment or query value where the author put it.
 * The first `originValues` values are the author's own constants.
 */
export function draftUrl(
  parts: readonly Part[],
  strict: boolean,
  originValues: number,
): { url: string; urlStart: string } {
  let url = '';
  let urlStart: string | undefined;
  let isInPath = true;
  let segment = { text: '', hasData: false };
  const endSegment = (): void => {
    if (segment.hasData && DOTS.test(segment.text.trim())) refuse(`"${segment.text}"`);
    segment = { text: '', hasData: false };
  };

  for (const part of parts) {
    const isData = part.isData && originValues-- <= 0;
    const text = isData ? encode(part) : (part.isData ? draftData : draftAuthored)(part.text);
    if (isData) urlStart ??= url;
    url += text;
    if (!isInPath) continue;
    if (isData) {
      if (DOTS.test(text)) refuse(`"${text}"`);
      if (strict) checkIsName(part);
      segment = { text: segment.text + text, hasData: true };
      continue;
    }
    const [path = '', query] = withoutVariables(text).split(/[?#]/, 2);
    for (const [index, piece] of path.split(/[/\\]/).entries()) {
      if (index > 0) endSegment();
      segment.text += piece;
    }
    isInPath = query === undefined;
  }
  endSegment();
  url = url.trim();
  return { url, urlStart: urlStart ?? `${url}/` };
}

/** An agent that was asked for one name may give none, or several. */
function checkIsName({ text, isJson }: Part): void {
  if (text.trim() === '') refuse('empty');
  const data = !isJson && /^[[{]/.test(text) && tryParseJson(text);
  if (Array.isArray(data)) refuse('a list');
  if (isRecord(data)) refuse('a map');
}

function encode({ text, isUrlEncoded }: Part): string {
  // Jinja2's `urlencode` leaves slashes alone.
  return isUrlEncoded ? text.replace(/[/\\?#$]/g, encodeURIComponent) : encodeURIComponent(text.toWellFormed());
}

function refuse(value: string): never {
  throw new DraftError(`a value in the url's path is ${value}, which would address something else`);
}
