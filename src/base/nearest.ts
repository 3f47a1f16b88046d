import { distance } from 'fastest-levenshtein';

const LONGEST_NAME = 200;

const simplify = (name: string): string => name.toLowerCase().replace(/[-_\s]/g, '');

/** The candidate that `name` is most likely a slip for, if any is close. */
export function nearest(name: string, candidates: Iterable<string>): string | undefined {
  if (name.length > LONGEST_NAME) return undefined;
  const typed = simplify(name);
  const tolerance = typed.length < 3 ? 1 : Math.max(2, Math.floor(typed.length / 3));
  let best: string | undefined;
  let fewest = Infinity;
  for (const candidate of candidates) {
    const valid = simplify(candidate);
    let edits = distance(typed, valid);
    // Half a name, such as `timeout` for `timeout_seconds`, ranks just behind any real misspelling.
    if (edits > tolerance) edits = isPartOf(typed, valid) || isPartOf(valid, typed) ? tolerance + edits : Infinity;
    if (edits < fewest) [best, fewest] = [candidate, edits];
  }
  return best;
}

function isPartOf(part: string, whole: string): boolean {
  return part.length >= 4 && (whole.startsWith(part) || whole.endsWith(part));
}

const MOST_LISTED = 12;

/** The end of a message about an unknown name: the nearest valid one, or else all of them if they are few. */
export function suggest(name: string, candidates: Iterable<string>): string {
  const valid = [...candidates];
  const near = nearest(name, valid);
  if (near !== undefined) return `; did you mean "${near}"?`;
  return valid.length > 0 && valid.length <= MOST_LISTED ? `; expected one of: ${valid.join(', ')}` : '';
}
