// The forms that a secret takes on its way through URLs, JSON, HTML and headers.
import { splitAtHost } from './credentials.js';
import { escapeRegExp, unicodeEscape } from './text.js';

const { raw } = String;

// A longer secret, such as a private key, is matched in pieces, or its pattern would be slow to run.
const LONGEST_PIECE = 128;
const SPACE = raw`(?:\s|\+|%(?:25)?(?:20|0[9aAdD])|\\{1,2}[nrt])+`;

export interface Form {
  /** Letters and digits that no escaping changes. Text without them needs no closer look. */
  clue: string;
  /** A regular expression. */
  source(): string;
  /** The secret itself, if this is its plain form. */
  text?: string;
}

/** Of a URL, only what follows its host. */
export function formsOf(secret: string): Form[] {
  const [origin, rest] = splitAtHost(secret);
  return piecesOf(rest || secret).flatMap((piece, index, { length }): Form[] => {
    const clue = clueOf(piece);
    if (!rest || index > 0) return [{ clue, source: () => spelled(piece), text: piece }, ...inBase64(piece)];
    // Elsewhere the same path may be an ordinary word.
    return [{ clue, source: () => `${spelled(piece)}(?<=${spelled(origin + piece)})${length > 1 ? '' : '(?![a-z])'}` }];
  });
}

function piecesOf(secret: string): string[] {
  const count = Math.ceil(secret.length / LONGEST_PIECE);
  const startOf = (index: number): number => Math.floor((index * secret.length) / count);
  const pieces = Array.from({ length: count }, (_, index) => secret.slice(startOf(index), startOf(index + 1)).trim());
  return pieces.filter(Boolean);
}

function clueOf(text: string): string {
  return text.split(/[^a-zA-Z\d]+/).reduce((longest, run) => (run.length > longest.length ? run : longest));
}

/** The text with each of its characters as it is or escaped, since every encoder picks others to escape. */
function spelled(text: string): string {
  return text.toWellFormed().replace(/\s+|[^a-zA-Z\d]/gu, (char) => (/\s/.test(char) ? SPACE : spelledChar(char)));
}

function spelledChar(char: string): string {
  const percent = [...Buffer.from(char)].map((byte) => `%(?:25)?${anyCase(byte.toString(16).padStart(2, '0'))}`);
  const unicode = char.split('').map((unit) => raw`\\{1,2}u${anyCase(unicodeEscape(unit).slice(2))}`);
  const backslashes = /["'/\\]/.test(char) ? raw`\\{0,3}` : '';
  const entity = /["'&<>]/.test(char) ? [raw`&#?\w{2,4};`] : [];
  return `(?:${[...entity, percent.join(''), unicode.join(''), backslashes + escapeRegExp(char)].join('|')})`;
}

function anyCase(hex: string): string {
  return hex.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
}

/** The text inside Base64, as in Basic authentication. It has three forms, by the length of what stands before it. */
function inBase64(text: string): Form[] {
  return [0, 1, 2].map((before) => {
    const bytes = Buffer.from(' '.repeat(before) + text);
    // The characters at either end also hold bits of the neighbours.
    const own = bytes.toString('base64').slice(Math.ceil((before * 4) / 3), Math.floor((bytes.length * 4) / 3));
    const source = (): string =>
      own.replace(/[+/]/g, (char) => `(?:[_-]|${spelledChar(char)})`) + raw`(?:[\w+/]?={1,2})?`;
    return { clue: clueOf(own), source };
  });
}
