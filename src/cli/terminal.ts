// What the commands print with. Pass any text from an alert, an agent or a server through `safe`.
import { styleText } from 'node:util';
import { unicodeEscape } from '../base/text.js';

export type Style = Parameters<typeof styleText>[0];
export type Paint = (style: Style, text: string) => string;

/** A mistake in how the command was called: it exits with 2. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

/** Colours text only if the stream is a terminal that wants colour (NO_COLOR and TERM=dumb say no). */
export function painter(stream: NodeJS.WriteStream = process.stdout): Paint {
  const hasColour = stream.isTTY && stream.hasColors();
  return (style, text) => (hasColour ? styleText(style, text, { validateStream: false }) : text);
}

// Control characters but tab and line feed, and those that reorder the text around them.
const DRIVING = /(?![\t\n])[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/** Spells out whatever could drive a terminal, as JSON would. */
export function safe(text: string): string {
  return text.replace(DRIVING, unicodeEscape);
}

/** Indents every line, so that foreign text cannot pass for a line of ours. */
export function indent(text: string, by: string = '  '): string {
  return by + text.replaceAll('\n', `\n${by}`);
}

/** As it must be typed in a shell. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function print(text: string, stream: NodeJS.WriteStream = process.stdout): void {
  stream.write(`${text}\n`);
}

export function printJson(value: unknown): void {
  print(safe(JSON.stringify(value, null, 2)));
}

export { shownPath } from '../base/paths.js';
