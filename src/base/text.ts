import { inspect } from 'node:util';

/** At most `max` UTF-16 units, ending in an ellipsis when cut, and never cut inside a character. */
export function truncate(text: string, max: number): string {
  if (text.length <= max) return text;
  return `${text.slice(0, max - 1).replace(/[\uD800-\uDBFF]$/, '')}…`;
}

export function plural(count: number, noun: string, many: string = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : many}`;
}

/** As `a, b, and 3 more`. */
export function listSome<Item>(
  items: readonly Item[],
  most: number,
  show: (item: Item) => string = String,
  separator: string = ', ',
): string {
  const more = items.length > most ? [`and ${items.length - most} more`] : [];
  return [...items.slice(0, most).map(show), ...more].join(separator);
}

/** What went wrong, in words, whatever was thrown. */
export function messageOf(error: unknown): string {
  // A refused connection to a name with several addresses has no message of its own.
  const { message, errors } = Object(error) as { message?: unknown; errors?: unknown };
  if (typeof message === 'string' && message) return message;
  if (Array.isArray(errors) && errors.length > 0) return messageOf(errors[0]);
  // `String` throws on an object with no prototype, and says nothing of a plain one.
  return typeof error === 'string' || error instanceof Error ? String(error) : inspect(error);
}

/** A pattern, for JavaScript or RE2, that matches just this text. */
export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** Milliseconds since the epoch, as the API spells a time. */
export function isoTime<Time extends number | null>(time: Time): string | Exclude<Time, number> {
  return time === null ? (null as Exclude<Time, number>) : new Date(time).toISOString();
}

/** As `2027-01-01 03:00 UTC`. */
export function utcMinute(time: number | string): string {
  return `${new Date(time).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
}

/** With each run of spaces and line breaks as one space. */
export function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

/** As Go and Python put it into a URL: unlike `encodeURIComponent`, they leave no punctuation but `-_.~`. */
export function percentEncode(text: string): string {
  const escape = (char: string): string => `%${char.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(text.toWellFormed()).replace(/[!'()*]/g, escape);
}

/** One UTF-16 unit as JSON escapes it, for a character that must not be shown as it is. */
export function unicodeEscape(char: string): string {
  return `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** The units of a duration such as `30m`. */
export const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
