// Tool results are most of what a run holds, for as long as its agents think, and they are seldom read again.
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { ToolCall } from '../executor.js';

/** A shorter text saves too little for the time that it takes. */
const SHORTEST_PACKED_CHARS = 1024;

/** Makes the call hold a long `result` compressed. It is read, set and serialised as before. */
export function packResult(call: ToolCall): ToolCall {
  const { result } = call;
  if (result === null || result.length < SHORTEST_PACKED_CHARS) return call;
  // As text, since the process keeps the memory that buffers have once taken.
  const packed = deflateRawSync(result, { level: 1 }).toString('latin1');
  const get = (): string => inflateRawSync(Buffer.from(packed, 'latin1')).toString();
  const set = (value: unknown): unknown => Object.defineProperty(call, 'result', { value, writable: true });
  return Object.defineProperty(call, 'result', { get, set });
}
