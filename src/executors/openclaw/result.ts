import type { Reply, ToolCall } from '../../engine/executor.js';
import { countOf, fieldsOf, listOf, textOf, type Frame } from '../remote/frame.js';
import { AgentFailure, answerOf, modelOf } from '../remote/work.js';

/** A turn's tool calls, put together from their events. */
export class ToolLog {
  private readonly byId = new Map<unknown, ToolCall>();

  note({ phase, toolCallId, name, args, result, isError }: Frame): void {
    if (phase === 'start')
      this.byId.set(toolCallId, { name: textOf(name), input: args ?? null, result: null, is_error: false });
    const call = this.byId.get(toolCallId);
    if (phase !== 'result' || !call) return;
    const texts = listOf(fieldsOf(result).content).map((part) => textOf(fieldsOf(part).text));
    call.result = texts.filter(Boolean).join('\n') || textOf(result) || JSON.stringify(result ?? null);
    call.is_error = isError === true;
  }

  /** Events reach only the socket that began the turn. Of tools that were used later, the summary gives the names. */
  calls(summary: Frame = {}): ToolCall[] {
    const seen = [...this.byId.values()];
    const missed = listOf(summary.tools).filter((name) => !seen.some((call) => call.name === name));
    return [...seen, ...missed.map((name) => ({ name: textOf(name), input: null, result: null, is_error: false }))];
  }
}

/** OpenClaw gave up on the turn before the agent had said anything. */
export class IncompleteTurn extends AgentFailure {}

/** The reply in a turn's last frame, or its failure, thrown. */
export function replyOf(label: string, frame: Frame, tools: ToolLog): Reply {
  const payload = fieldsOf(frame.payload);
  const result = fieldsOf(payload.result);
  const meta = fieldsOf(result.meta);
  const agentMeta = fieldsOf(meta.agentMeta);
  const { input, cacheRead, cacheWrite, output } = fieldsOf(agentMeta.usage);
  const work = {
    model: modelOf(agentMeta),
    usage: { input_tokens: countOf(input) + countOf(cacheRead) + countOf(cacheWrite), output_tokens: countOf(output) },
    toolCalls: tools.calls(fieldsOf(meta.toolSummary)),
  };
  if (payload.status === 'timeout' || meta.aborted) {
    throw new AgentFailure(label, 'the turn was aborted, or ran out of time', work);
  }
  if (meta.stopReason === 'length') {
    throw new AgentFailure(label, "the answer was cut off at the model's output limit", work);
  }
  const answer = answerOf(result);
  if (frame.ok === true && payload.status === 'ok' && answer !== undefined) return { answer, ...work };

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
