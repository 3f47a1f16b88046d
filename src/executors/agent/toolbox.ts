import { dynamicTool, jsonSchema, type StepResult, type ToolSet } from 'ai';
import { LIMITS } from '../../base/limits.js';
import type { Masker } from '../../base/masker.js';
import { Slots } from '../../base/slots.js';
import { messageOf, oneLine } from '../../base/text.js';
import { isRecord } from '../../base/values.js';
import { allToolsFailed } from '../../engine/answers/failed-tools.js';
import { fit } from '../../engine/answers/tool-log.js';
import { type Call, CallError, type ToolCall } from '../../engine/executor.js';
import { notSentError } from '../errors.js';
import type { Offer, OfferedTool } from './offer.js';
import { textOf } from './tool-result.js';

const READS_AT_ONCE = 8;
const LEAST_ROOM_CHARS = 2048;

/** Runs the tools of one call, and keeps the record of what they did. */
export class Toolbox {
  readonly calls: ToolCall[] = [];
  /** Why the conversation cannot go on. */
  private halt: CallError | undefined;
  private mayHaveChanged = false;
  private readonly writes: ToolCall[] = [];
  private room: number = LIMITS.toolResultsChars;
  private readonly slots: Slots;

  constructor(
    private readonly call: Call,
    private readonly masker: Masker,
  ) {
    // Actions run in the order that the model gave them, and a question must leave the sources to the runs.
    this.slots = new Slots(call.sideEffect || call.mayWrite || call.isQuestion ? 1 : READS_AT_ONCE);
  }

  throwIfHalted(): void {
    if (this.halt) throw this.halt;
  }

  /** If it had write tools and none was called or worked, the step fails, even if the model reports success. */
  throwIfNoWriteWorked(offer: Offer, answer: string): void {
    const isIdle = !this.mayHaveChanged && [...offer.values()].some(({ isWrite }) => isWrite);
    const problem =
      this.writes.length > 0
        ? allToolsFailed(this.writes, 'write tool')
        : isIdle && `the agent called no write tool, and said: ${this.masker.evidence(oneLine(answer)) || 'nothing'}`;
    if (problem) throw new CallError(problem, { isRetryable: false, notSent: false });
  }

  toolSet(offer: Offer): ToolSet {
    // The library looks up whatever name the model sends, `constructor` too.
    const tools = Object.create(null) as ToolSet;
    for (const [name, tool] of offer) {
      const { description, inputSchema } = tool.definition;
      tools[name] = dynamicTool({
        description,
        inputSchema: jsonSchema({ properties: {}, ...(inputSchema as object) }),
        execute: (input) => this.execute(tool, input),
      });
    }
    return tools;
  }

  /** The library itself rejects a tool that was not offered, and input that is not JSON. */
  recordInvalidCalls({ toolCalls }: StepResult<ToolSet>, offer: Offer): void {
    for (const { invalid, toolName, input } of toolCalls) {
      if (!invalid) continue;
      const tool = offer.get(toolName);
      const result = `refused: ${tool ? 'the input is not valid JSON' : 'this tool was not offered'}`;
      this.record(tool?.name ?? toolName, input).result = result;
    }
  }

  /** What it throws goes to the model as the tool's error. */
  private async execute(tool: OfferedTool, input: unknown): Promise<string> {
    const release = await this.slots.acquire(0, this.call.signal);
    try {
      if (tool.isWrite && !this.halt) await this.askToWrite(input);
      this.throwIfHalted();
      const record = this.record(tool.name, input);
      if (tool.isWrite) this.writes.push(record);
      const { text, isError } = await this.send(tool, input);
      const room = Math.max(LEAST_ROOM_CHARS, Math.min(this.room, LIMITS.toolResultChars));
      // A source has hidden them already, and an agent that acts could write a mask back over the real value.
      const isLeftAsIs = tool.server.source || this.call.sideEffect;
      const result = fit(text, room, isLeftAsIs ? this.masker : { text: this.masker.evidence });
      this.room -= result.length;
      Object.assign(record, { result, is_error: isError });
      if (isError) throw new Error(result);
      return result;
    } finally {
      release();
    }
  }

  /** Rate limits and earlier turns may have taken minutes. */
  private async askToWrite(input: unknown): Promise<void> {
    if ((await this.call.mayStillAct?.(input)) === false) this.halt = notSentError('the action may no longer be taken');
    this.call.signal.throwIfAborted();
  }

  private async send(tool: OfferedTool, input: unknown): Promise<{ text: string; isError: boolean }> {
    if (!isRecord(input)) return { text: 'refused: the input must be a JSON object', isError: true };
    const mayChange = tool.isWrite || tool.definition.annotations?.readOnlyHint !== true;
    this.mayHaveChanged ||= mayChange;
    try {
      const result = await tool.server.call(tool.definition.name, input, this.call.signal, { rank: this.call.rank });
      return { text: textOf(result), isError: result.isError === true };
    } catch (error) {
      const notSent = error instanceof CallError && error.failure.notSent;
      // Told of the failure, the model would try again, and the action could happen twice.
      if (!notSent && (tool.isWrite || (mayChange && this.call.sideEffect))) {
        const message = `${tool.name} was called, and what came of it is unknown: ${messageOf(error)}`;
        this.halt = new CallError(message, { isRetryable: false, notSent: false });
      }
      return { text: messageOf(error), isError: true };
    }
  }

  private record(name: string, input: unknown): ToolCall {
    const record = { name: this.masker.text(name), input: this.masker.value(input), result: null, is_error: true };
    this.calls.push(record);
    return record;
  }
}
