import { LIMITS } from './limits.js';

const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;

/** `JSON.parse`, which also throws on text deep enough to overflow the stack or dense enough to fill the heap. */
export function parseJson(text: string): unknown {
  let depth = 0;
  let values = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text.charCodeAt(at);
    if (char === QUOTE) at = endOfString(text, at);
    else if (char === COMMA) values++;
    // With bit 5 set, `[` is `{` and `]` is `}`.
    else if ((char | 0x20) === 0x7d) depth--;
    else if ((char | 0x20) === 0x7b) {
      values++;
      if (++depth > LIMITS.jsonDepth) throw new SyntaxError(`it is nested more than ${LIMITS.jsonDepth} levels deep`);
    }
  }
  if (values > LIMITS.jsonValues) throw new SyntaxError(`it holds more than ${LIMITS.jsonValues} values`);
  return JSON.parse(text);
}

/** Undefined for text that `parseJson` rejects. */
export function tryParseJson(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** Where the JSON string that opens at `start` closes, or the end of the text if it never does. */
export function endOfString(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let escapes = 0;
    while (text.charCodeAt(at - escapes - 1) === BACKSLASH) escapes++;
    if (escapes % 2 === 0) return at;
  }
  return text.length;
}
