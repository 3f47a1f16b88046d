import { setMaxListeners } from 'node:events';
import { generateText, wrapLanguageModel } from 'ai';
import { messageOf, plural, truncate } from '../../base/text.js';
import { withoutReasoning } from '../../engine/answers/reasoning.js';
import { type Call, CallError, type Reply, type Usage, type Work } from '../../engine/executor.js';
import { outage, notSentError } from '../errors.js';
import type { RemoteDeps } from '../remote/health.js';
import { type Model, modelOf, providerError, rateLimitIn } from './model.js';
import { type Offer, offerFor } from './offer.js';
import { printsToolCall } from './printed-call.js';
import type { Assignment } from './directory.js';
import type { Servers } from './servers.js';
import { Toolbox } from './toolbox.js';

type Turn = Awaited<ReturnType<Model['doGenerate']>>;

// Anthropic demands a limit. Other providers get none, since they disagree on its name and on what is too high.
const ANTHROPIC_OUTPUT_TOKENS = 16_384;
const LONGEST_ERROR_CHARS = 1500;
// What some OpenAI-compatible servers say in place of `stop`.
const OTHER_GOOD_ENDINGS = /^(|eos|eos_token|stop_sequence|end_turn)$/i;

/** One call: the model and its tools take turns until it answers. Whatever goes wrong, the work so far is reported. */
export async function converse(call: Call, assignment: Assignment, servers: Servers, deps: RemoteDeps): Promise<Reply> {
  call.signal.throwIfAborted();
  // fetch leaves its listeners on a signal until they are collected, so it gets one that ends with this call.
  const controller = new AbortController();
  const abort = (): void => controller.abort(call.signal.reason);
  call.signal.addEventListener('abort', abort);
  setMaxListeners(Infinity, controller.signal);
  const waiting: Call['waiting'] = (wait) => call.waiting(assignment.provider.slots.lendDuring(wait, call));
  const conversation = new Conversation({ ...call, signal: controller.signal, waiting }, assignment, deps);
  call.trackWork?.(() => conversation.work);
  try {
    const answer = await conversation.run(servers);
    return { answer, ...conversation.work };
  } catch (error) {
    throw conversation.failure(error);
  } finally {
    call.signal.removeEventListener('abort', abort);
  }
}

class Conversation {
  private readonly toolbox: Toolbox;
  private usage: Usage | undefined;
  private turns = 0;

  constructor(
    private readonly call: Call,
    private readonly assignment: Assignment,
    private readonly deps: RemoteDeps,
  ) {
    this.toolbox = new Toolbox(call, deps.masker);
  }

  get work(): Work {
    const { provider, modelId } = this.assignment;
    return { model: `${provider.name}/${modelId}`, usage: this.usage, toolCalls: [...this.toolbox.calls] };
  }

  async run(servers: Servers): Promise<string> {
    const { call, toolbox } = this;
    const { agent, provider, modelId } = this.assignment;
    const mayWrite = call.mayWrite && call.purpose === 'task';
    const offer =
      call.purpose === 'restate' ? (new Map() as Offer) : await offerFor(agent, mayWrite, servers, call.signal);
    const { text } = await generateText({
      model: wrapLanguageModel({
        model: await modelOf(provider, modelId),
        middleware: { specificationVersion: 'v3', wrapGenerate: ({ doGenerate }) => this.turn(doGenerate) },
      }),
      system: this.deps.masker.text(agent.instructions).trim() || undefined,
      prompt: call.prompt.toWellFormed(),
      tools: toolbox.toolSet(offer),
      maxOutputTokens: provider.type === 'anthropic' ? ANTHROPIC_OUTPUT_TOKENS : undefined,
      maxRetries: 0,
      abortSignal: call.signal,
      // `turn` keeps to max_turns, since it can do so before the last turn's tools run.
      stopWhen: () => false,
      onStepFinish: (step) => toolbox.recordInvalidCalls(step, offer),
      experimental_include: { requestBody: false, responseBody: false },
    });
    toolbox.throwIfNoWriteWorked();
    const answer = withoutReasoning(text);
    // These two fail the call: asked to restate such an answer, the model would invent a finding.
    if (!answer.trim()) throw outage(`agent ${agent.name} gave an empty answer`);
    if (printsToolCall(answer, offer)) {
      throw outage(
        `agent ${agent.name} printed a tool call as text: check that ${modelId} is served with tool calling`,
      );
    }
    return answer;
  }

  failure(error: unknown): CallError {
    const { signal } = this.call;
    const known = error instanceof CallError ? error.failure : { isRetryable: true, notSent: true };
    const message = this.deps.masker.text(messageOf(signal.aborted ? signal.reason : error));
    // Once the model has taken a turn, the request was accepted.
    const notSent = known.notSent && this.turns === 0 && !signal.aborted;
    return new CallError(truncate(message, LONGEST_ERROR_CHARS), { ...known, notSent, ...this.work });
  }

  /** One model request. A rate limit repeats this request alone, so no tool runs twice for it. */
  private async turn(send: () => PromiseLike<Turn>): Promise<Turn> {
    const { call } = this;
    const { clock, log } = this.deps;
    const { provider } = this.assignment;
    this.toolbox.throwIfHalted();
    const turn = await provider.rateLimit
      .run(
        call,
        async () => send(),
        (error) => rateLimitIn(error, clock.now()),
      )
      .catch((error: unknown) => {
        throw providerError(error, provider, clock.now());
      });
    this.turns++;
    this.usage = {
      input_tokens: (this.usage?.input_tokens ?? 0) + (turn.usage.inputTokens.total ?? 0),
      output_tokens: (this.usage?.output_tokens ?? 0) + (turn.usage.outputTokens.total ?? 0),
    };
    this.check(turn);
    // The library would print them to the console, past the log's format.
    if (turn.warnings.length > 0) log.debug(`provider ${provider.name} has warnings`, { warnings: turn.warnings });
    return { ...turn, warnings: [], finishReason: { ...turn.finishReason, unified: 'stop' } };
  }

  private check({ finishReason: { unified, raw = '' }, content }: Turn): void {
    const { name, max_turns } = this.assignment.agent;
    if (unified === 'length') throw outage(`agent ${name}'s reply was cut off by the model's token limit`);
    if (unified === 'content-filter') throw notSentError(`agent ${name}'s reply was stopped by a content filter`);
    if (unified !== 'stop' && unified !== 'tool-calls' && !OTHER_GOOD_ENDINGS.test(raw)) {
      throw outage(`agent ${name}'s reply was cut off (${raw})`);
    }
    const callsTools = content.some(({ type }) => type === 'tool-call');
    if (unified === 'tool-calls' && !callsTools) throw outage(`agent ${name} stopped to call a tool, but named none`);
    if (callsTools && this.turns >= max_turns) {
      throw notSentError(`agent ${name} had no answer after ${plural(max_turns, 'turn')} (agents.${name}.max_turns)`);
    }
  }
}
