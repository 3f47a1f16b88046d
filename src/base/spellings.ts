// The forms that a secret takes on its way through URLs, JSON, HTML and headers, as regular expressions.
import { escapeRegExp, unicodeEscape } from './text.js';

const { raw } = String;

const SPACE = raw`(?:\s|\+|%(?:25)?(?:20|0[9aAdD])|\\{1,2}[nrt])+`;

/** The text with each of its characters as it is or escaped, since every encoder picks others to escape. */
export function spelled(text: string): string {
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
export function inBase64(text: string): string[] {
  return [0, 1, 2].map((before) => {
    const bytes = Buffer.from(' '.repeat(before) + text);
    // The characters at either end also hold bits of the neighbours.
    const own = bytes.toString('base64').slice(Math.ceil((before * 4) / 3), Math.floor((bytes.length * 4) / 3));
    return own.replace(/[+/]/g, (char) => `(?:[_-]|${spelledChar(char)})`) + raw`(?:[\w+/]?={1,2})?`;
  });
}
