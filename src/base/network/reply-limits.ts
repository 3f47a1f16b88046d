// For replies that a library parses, so that `parseJson` cannot refuse them first.
import { LIMITS } from '../limits.js';

const NEWLINE = 0x0a;
const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;

/** Gives a function to call with each piece of a stream. It throws once one JSON message in it has too many values. */
export function valueLimit(): (piece: Uint8Array) => void {
  let [depth, values, isInString, isEscaped] = [0, 0, false, false];
  return (piece) => {
    for (let at = 0; at < piece.length; at++) {
      const byte = piece[at] as number;
      if (isEscaped) isEscaped = false;
      else if (isInString) {
        isEscaped = byte === BACKSLASH;
        // No JSON string holds a line break, so a stray quote between messages hides nothing.
        isInString = byte !== QUOTE && byte !== NEWLINE;
      } else if (byte === QUOTE) isInString = true;
      // With bit 5 set, `[` is `{` and `]` is `}`.
      else if ((byte | 0x20) === 0x7d && depth > 0 && --depth === 0) values = 0;
      else if ((byte | 0x20) === 0x7b || (byte === COMMA && depth > 0)) {
        if (byte !== COMMA) depth++;
        if (++values > LIMITS.jsonValues) throw new Error(`its reply holds more than ${LIMITS.jsonValues} values`);
      }
    }
  };
}

/** Fails past that many bytes, or too many values. undici's own limit counts the bytes before they are decompressed. */
export function replyLimits(mostBytes: number): TransformStream<Uint8Array, Uint8Array> {
  const countValues = valueLimit();
  let bytes = 0;
  return new TransformStream({
    transform(piece, stream) {
      if ((bytes += piece.length) > mostBytes) throw new Error(`its reply holds more than ${mostBytes} bytes`);
      countValues(piece);
      stream.enqueue(piece);
    },
  });
}
