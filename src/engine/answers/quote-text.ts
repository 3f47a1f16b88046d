// Whether a quote stands in a text. Spacing and escapes are ignored, since results are often JSON inside JSON.
import { COLOUR } from '../../base/lookalikes.js';
import { MASK } from '../../base/masker.js';

const ENTITIES: Record<string, string> = { lt: '<', gt: '>', amp: '&', quot: '"', '#34': '"', '#39': "'", apos: "'" };
const ESCAPE = /\\+(?:u([\da-fA-F]{4})|[nrt])?|&(lt|gt|amp|quot|apos|#3[49]);/g;
/** As `1,500`, but not a list such as `[80,443]` or a time such as `12:00:01,500`. */
const GROUPED = /(?<![\d,.[]|\d:)\d{1,3}(?:,\d{3}){1,6}(?![\d\]]|,\d)/g;
/** As in `-5`, but not in `pod-5`. It gets a character of its own, since the space before it is dropped. */
const SIGN = /(?<![\p{L}\p{N}-])-(?=\d)/gu;
const LEAST_CHARS = 8;
const LEAST_LETTERS = 4;
const MOST_PLACES_TRIED = 100_000;

/** Without escapes, colours, spacing and commas in numbers. A space between two stays, or `1 5` would read as 15. */
export function squeezed(text: string): string {
  return text
    .replace(ESCAPE, (escape: string, code?: string, entity?: string) => {
      if (entity) return ENTITIES[entity] ?? escape;
      if (code) return code.toLowerCase() === '005c' ? '' : String.fromCharCode(parseInt(code, 16));
      return escape.endsWith('\\') ? '' : ' ';
    })
    .replace(COLOUR, '')
    .replace(GROUPED, (number) => number.replaceAll(',', ''))
    .replace(SIGN, '−')
    .replace(/\s+/g, ' ')
    .replace(/(?<!\d) | (?!\d)/g, '');
}

/** Both are squeezed. Part of a number is not found: `exit code 13` does not stand in `exit code 137`. */
export function standsIn(quote: string, text: string): boolean {
  const startsWithDigit = /^\d/.test(quote);
  // A time may be quoted without its fraction of a second.
  const goesOn = /:\d\d$/.test(quote) ? /^\d/ : /^(?:\.|e[+-])?\d/;
  const endsWithDigit = /\d$/.test(quote);
  let tries = MOST_PLACES_TRIED;
  for (let at = text.indexOf(quote); at !== -1 && tries-- > 0; at = text.indexOf(quote, at + quote.length)) {
    const [before, after] = [text.slice(Math.max(0, at - 2), at), text.slice(at + quote.length, at + quote.length + 3)];
    if (!(startsWithDigit && /(?:\d\.?|−)$/.test(before)) && !(endsWithDigit && goesOn.test(after))) return true;
  }
  return false;
}

/** A squeezed quote such as `error` or `{}` stands in almost any result, and so shows nothing. */
export function isTrivial(quote: string): boolean {
  const own = quote.replaceAll(MASK, '');
  return own.length < LEAST_CHARS || own.replace(/[^\p{L}\p{N}]/gu, '').length < LEAST_LETTERS;
}

/** Without the marks that a model puts around a quote. */
export function unwrapped(quote: string): string {
  return quote
    .trim()
    .replace(/^["'`“](.*)["'`”]$/s, '$1')
    .replace(/^(?:\.{3}|…)|(?:\.{3}|…)$/g, '')
    .trim();
}
