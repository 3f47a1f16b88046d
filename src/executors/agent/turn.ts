import { LIMITS } from '../../base/limits.js';
import { withoutReasoning } from '../../engine/answers/reasoning.js';
import type { Offer } from './offer.js';
import { printsToolCall } from './printed-call.js';
import type { Turn } from './providers/request.js';

// What some OpenAI-compatible servers say in place of `stop`.
const OTHER_GOOD_ENDINGS = /^(|eos|eos_token|stop_sequence|end_turn)$/i;

export function endedWell({ finishReason: { unified, raw = '' } }: Turn): boolean {
  return unified === 'stop' || unified === 'tool-calls' || OTHER_GOOD_ENDINGS.test(raw);
}

export function hasToolCall({ content }: Turn): boolean {
  return content.some(({ type }) => type === 'tool-call');
}

/** Each call would be parsed, made and recorded. Null if they are within the limits. */
export function excessOfToolCalls({ content }: Turn): string | null {
  const { toolCallsPerReply: most, toolInputsChars: longest } = LIMITS;
  const inputs = content.flatMap((part) => (part.type === 'tool-call' ? [part.input] : []));
  if (inputs.length > most) return `called more than ${most} tools in one reply`;
  const chars = inputs.reduce((sum, { length }) => sum + length, 0);
  return chars > longest ? `gave its tools more than ${longest} characters in one reply` : null;
}

/** Neither a tool call nor an answer, by a slip that the model may not repeat. A filter or a token limit would. */
export function isUnusable(turn: Turn, offer: Offer): boolean {
  const { unified } = turn.finishReason;
  if (unified === 'content-filter' || unified === 'length') return false;
  if (!endedWell(turn)) return true;
  if (hasToolCall(turn)) return false;
  const said = withoutReasoning(turn.content.map((part) => (part.type === 'text' ? part.text : '')).join(''));
  return unified === 'tool-calls' || !said.trim() || printsToolCall(said, offer);
}
