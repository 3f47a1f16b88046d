import { addUsage } from '../../engine/budget.js';
import type { Masker } from '../../base/masker.js';
import { ToolLog } from '../../engine/answers/tool-log.js';
import type { Reply, ToolCall } from '../../engine/executor.js';
import { countOf, fieldsOf, listOf, textOf, type Frame } from '../remote/frame.js';
import { AgentFailure, answerOf, modelOf } from '../remote/work.js';

/** A turn's tool calls, put together from their events. */
export class ToolEvents {
  private readonly open = new Map<unknown, ToolCall>();
  readonly log: ToolLog;
  private ended = 0;
  private failures = 0;

  constructor(masker: Masker) {
    this.log = new ToolLog(masker);
  }

  note({ phase, toolCallId, name, args, result, isError }: Frame): void {
    const begun = phase === 'start' && this.log.begin(textOf(name), args);
    if (begun) this.open.set(toolCallId, begun);
    if (phase !== 'result') return;
    const texts = listOf(fieldsOf(result).content).map((part) => textOf(fieldsOf(part).text));
    const text = texts.filter(Boolean).join('\n') || textOf(result) || JSON.stringify(result ?? null);
    this.log.end(this.open.get(toolCallId), text, isError === true);
    this.open.delete(toolCallId);
    this.ended++;
    if (isError === true) this.failures++;
  }

  /** Events reach only the socket that began the turn. Of later calls, the summary gives names and a count of failures. */
  calls(summary: Frame = {}): ToolCall[] {
    const unseen = countOf(summary.calls) - this.ended;
    const is_error = unseen > 0 && countOf(summary.failures) - this.failures >= unseen;
    const seen = this.log.calls.map((call) => (call.result === null ? { ...call, is_error } : call));
    if (unseen <= 0) return seen;
    const names = listOf(summary.tools).map(textOf);
    const missed = names.filter((name) => !seen.some((call) => call.name === name));
    // The later calls were to tools that it had used before.
    if (missed.length === 0 && unseen > this.open.size) missed.push(names.join(' or '));
    return [...seen, ...missed.map((name) => ({ name, input: null, result: null, is_error }))];
  }
}

/** OpenClaw gave up on the turn before the agent had said anything. */
export class IncompleteTurn extends AgentFailure {}

/** The reply in a turn's last frame, or its failure, thrown. */
export function replyOf(label: string, frame: Frame, tools: ToolEvents): Reply {
  const payload = fieldsOf(frame.payload);
  const result = fieldsOf(payload.result);
  const meta = fieldsOf(result.meta);
  const agentMeta = fieldsOf(meta.agentMeta);
  const { input, cacheRead, cacheWrite, output } = fieldsOf(agentMeta.usage);
  const work = {
    model: modelOf(agentMeta),
    usage: addUsage(undefined, {
      input_tokens: countOf(input) + countOf(cacheRead) + countOf(cacheWrite),
      output_tokens: countOf(output),
      cache_read_tokens: countOf(cacheRead),
      cache_write_tokens: countOf(cacheWrite),
    }),
    toolCalls: tools.calls(fieldsOf(meta.toolSummary)),
  };
  if (payload.status === 'timeout' || meta.aborted) {
    throw new AgentFailure(label, 'the turn was aborted, or ran out of time', work);
  }
  if (meta.stopReason === 'length') {
    throw new AgentFailure(label, "the answer was cut off at the model's output limit", work);
  }
  const answer = answerOf(result);
  if (frame.ok === true && payload.status === 'ok' && answer !== undefined)
    return { answer, ...work, ...tools.log.forQuotes };

  const notice = fieldsOf(listOf(result.payloads).findLast((part) => fieldsOf(part).isError));
  const cause = fieldsOf(meta.error);
  const reason =
    textOf(fieldsOf(frame.error).message) ||
    textOf(notice.text) ||
    textOf(cause.message) ||
    `no answer (status ${JSON.stringify(payload.status ?? null)})`;
  const Kind = cause.kind === 'incomplete_turn' ? IncompleteTurn : AgentFailure;
  throw new Kind(label, reason, work);
}
