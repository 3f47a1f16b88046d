// How numbers, series and times are spelled for people and models.
import type { Labels } from '../../../alerts/alert.js';
import { labelText } from '../../../base/lines.js';

const NAME_CHARS = 160;
const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

/** As `0.0523`, `0.99952`, `812` or `1.25G`. */
export function figure(value: number): string {
  // An availability differs from 1 or 100, and from its objective, only after its nines.
  const nines = /^(?:0\.|(?=99\.))([9.]{2,8})/.exec(String(value))?.[1]?.replace('.', '').length ?? 1;
  if (!Number.isFinite(value) || Math.abs(value) < 1000) return String(Number(value.toPrecision(nines + 2)));
  return COMPACT.format(value).replace('K', 'k').replace('B', 'G');
}

/** As `up{job=api}`, without the labels in `known`. */
export function seriesName({ __name__: metric = '', ...labels }: Labels, known: Labels = {}): string {
  const listed = labelText(labels, known, NAME_CHARS);
  return listed ? `${metric}{${listed}}` : metric;
}

/** Unix seconds as `03:05`, in UTC. */
export function clockTime(seconds: number): string {
  return new Date(seconds * 1000).toISOString().slice(11, 16);
}

/** With its date, if that is long before `end`. */
export function momentOf(time: number, end: number): string {
  const date = end - time > 12 * 3600 ? `${new Date(time * 1000).toISOString().slice(0, 10)} ` : '';
  return date + clockTime(time);
}

/** The sentence for an answer that the server says may lack data, if it does. */
export function partialNote(warnings: readonly string[]): string | undefined {
  return warnings.length > 0
    ? `The answer may be partial: ${[...new Set(warnings)].slice(0, 3).join('; ')}.`
    : undefined;
}
