import { LIMITS } from './limits.js';

export const QUOTE = 0x22;
export const COMMA = 0x2c;
export const BACKSLASH = 0x5c;
export const TOO_MANY_VALUES = `holds more than ${LIMITS.jsonValues} values`;

/** Counts the values of a JSON document before it is parsed, and starts again when that ends. */
export class JsonCount {
  depth = 0;
  private values = 0;

  /** Takes each character or byte that stands outside a string. False once there are too many values. */
  add(char: number): boolean {
    // With bit 5 set, `[` is `{` and `]` is `}`.
    if ((char | 0x20) === 0x7b) this.depth++;
    else if (char !== COMMA || this.depth === 0) {
      if ((char | 0x20) === 0x7d && this.depth > 0 && --this.depth === 0) this.values = 0;
      return true;
    }
    return ++this.values <= LIMITS.jsonValues;
  }
}
