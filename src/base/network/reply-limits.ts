// For replies that a library parses, so that `parseJson` cannot refuse them first.
import { BACKSLASH, JsonCount, QUOTE, TOO_MANY_VALUES } from '../json-count.js';

const NEWLINE = 0x0a;

/** Gives a function to call with each piece of a stream. It throws once one JSON message in it has too many values. */
export function valueLimit(): (piece: Uint8Array) => void {
  const count = new JsonCount();
  let [isInString, isEscaped] = [false, false];
  return (piece) => {
    for (let at = 0; at < piece.length; at++) {
      const byte = piece[at] as number;
      if (isEscaped) isEscaped = false;
      else if (isInString) {
        isEscaped = byte === BACKSLASH;
        // No JSON string holds a line break, so a stray quote between messages hides nothing.
        isInString = byte !== QUOTE && byte !== NEWLINE;
      } else if (byte === QUOTE) isInString = true;
      else if (!count.add(byte)) throw new Error(`its reply ${TOO_MANY_VALUES}`);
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
