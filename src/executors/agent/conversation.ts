import { setMaxListeners } from 'node:events';
import { generateText, wrapLanguageModel } from 'ai';
import { messageOf, plural, truncate } from '../../base/text.js';
import { withoutReasoning } from '../../engine/answers/reasoning.js';
import { wasCut } from '../../engine/answers/tool-log.js';
import { type Call, CallError, type Reply, type Work } from '../../engine/executor.js';
import { outage, notSentError } from '../errors.js';
import type { RemoteDeps } from '../remote/health.js';
import { Circles } from './circles.js';
import { ContextWindow } from './context-window.js';
import { lastRequest } from './last-request.js';
import { modelOf } from './model.js';
import { type Offer, offerFor } from './offer.js';
import { printsToolCall } from './printed-call.js';
import type { Assignment } from './directory.js';
import type { Model, ModelRequest, Turn } from './providers/request.js';
import { RefusedError, Requests } from './requests.js';
import { endedWell, excessOfToolCalls, hasToolCall, isUnusable } from './turn.js';
import type { Servers } from '../tools/servers.js';
import { Toolbox } from './toolbox.js';

const LONGEST_ERROR_CHARS = 1500;
const TRIES_FOR_A_USABLE_REPLY = 2;
/** With a schema, since llama.cpp ignores a bare request for JSON. */
const AS_ANSWER: NonNullable<ModelRequest['responseFormat']> = {
  type: 'json',
  schema: {
    type: 'object',
    properties: { summary: { type: 'string' }, confidence: { type: 'number' } },
    required: ['summary', 'confidence'],
    additionalProperties: true,
  },
};

/** One call: the model and its tools take turns until it answers. Whatever goes wrong, the work so far is reported. */
export async function converse(call: Call, assignment: Assignment, servers: Servers, deps: RemoteDeps): Promise<Reply> {
  call.signal.throwIfAborted();
  // fetch leaves its listeners on a signal until they are collected, so it gets one that ends with this call.
  const controller = new AbortController();
  const abort = (): void => controller.abort(call.signal.reason);
  call.signal.addEventListener('abort', abort);
  setMaxListeners(Infinity, controller.signal);
  const { slots } = assignment.provider;
  const waiting: Call['waiting'] = (wait) => call.waiting(call.isQuestion ? wait : slots.lendDuring(wait, call));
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
  private readonly requests: Requests;
  private readonly window: ContextWindow;
  private readonly circles = new Circles();
  /** Why the model was asked for what it has. */
  private endedEarly: string | undefined;
  private turns = 0;

  constructor(
    private readonly call: Call,
    private readonly assignment: Assignment,
    private readonly deps: RemoteDeps,
  ) {
    this.toolbox = new Toolbox(call, deps.masker);
    this.requests = new Requests(call, assignment.provider, deps);
    this.window = new ContextWindow(call, deps.masker);
  }

  get work(): Work {
    const { provider, modelId } = this.assignment;
    const toolCalls = [...this.toolbox.calls];
    const long = toolCalls.filter(({ result }) => wasCut(result ?? '')).map(({ name }) => name);
    const cutShort = [
      this.endedEarly && `${this.endedEarly}, so it was asked for what it had`,
      this.window.note,
      long.length > 0 &&
        `the middle of ${plural(long.length, 'long result')} was left out (${[...new Set(long)].join(', ')})`,
    ].filter((note) => typeof note === 'string');
    const work = { model: `${provider.name}/${modelId}`, usage: this.requests.usage, toolCalls };
    return cutShort.length > 0 ? { ...work, cutShort } : work;
  }

  async run(servers: Servers): Promise<string> {
    const { call, toolbox } = this;
    const { agent, modelId } = this.assignment;
    const mayWrite = call.mayWrite && call.purpose === 'task';
    const offer = call.isRestating ? (new Map() as Offer) : await offerFor(agent, mayWrite, servers, call);
    const { text } = await generateText({
      model: wrapLanguageModel({
        model: await modelOf(this.assignment),
        middleware: {
          specificationVersion: 'v3',
          wrapGenerate: ({ model, params }) => this.turn(model, params, offer),
        },
      }),
      system: this.deps.masker.text(agent.instructions).trim() || undefined,
      prompt: call.prompt.toWellFormed(),
      tools: toolbox.toolSet(offer),
      maxRetries: 0,
      abortSignal: call.signal,
      // `turn` keeps to max_turns, since it can do so before the last turn's tools run.
      stopWhen: () => false,
      onStepFinish: (step) => toolbox.recordInvalidCalls(step, offer),
      experimental_include: { requestBody: false, responseBody: false },
    });
    const answer = withoutReasoning(text);
    toolbox.throwIfNoWriteWorked(offer, answer);
    // These two fail the call: asked to restate such an answer, the model would invent a finding.
    if (!answer.trim()) throw outage(`agent ${agent.name} gave an empty answer`);
    if (printsToolCall(answer, offer)) {
      if (this.endedEarly) throw outage(`agent ${agent.name} had no answer: ${this.endedEarly}`);
      const cure = offer.size > 0 ? `: check that ${modelId} is served with tool calling` : ', though it has no tools';
      throw outage(`agent ${agent.name} printed a tool call as text${cure}`);
    }
    return answer;
  }

  failure(error: unknown): CallError {
    const { signal } = this.call;
    const known = error instanceof CallError ? error.failure : { isRetryable: true, notSent: true };
    const message = this.deps.masker.text(messageOf(signal.aborted ? signal.reason : error));
    const notSent = known.notSent && !this.requests.mayHaveArrived && !signal.aborted;
    return new CallError(truncate(message, LONGEST_ERROR_CHARS), { ...known, notSent, ...this.work });
  }

  private async turn(model: Model, request: ModelRequest, offer: Offer): Promise<Turn> {
    const { log } = this.deps;
    const { provider } = this.assignment;
    this.toolbox.throwIfHalted();
    if (this.call.isRestating) request = { ...request, responseFormat: AS_ANSWER };
    // Half an action must not pass for a whole one, so a side effect fails at its limits.
    const mayEndEarly = !this.call.sideEffect && Boolean(request.tools?.length);
    if (mayEndEarly) this.endedEarly = this.reasonToEnd();
    const hasWorkToSave = mayEndEarly && !this.endedEarly && this.turns > 0;
    const turn = await (hasWorkToSave ? this.askOrEnd(model, request, offer) : this.ask(model, request));
    this.turns++;
    this.check(turn);
    // The library would print them to the console, past the log's format.
    if (turn.warnings.length > 0) log.debug(`provider ${provider.name} has warnings`, { warnings: turn.warnings });
    return { ...turn, warnings: [], finishReason: { ...turn.finishReason, unified: 'stop' } };
  }

  private reasonToEnd(): string | undefined {
    const { name, max_turns } = this.assignment.agent;
    if (this.circles.isGoingRound(this.toolbox.calls)) return 'the agent kept repeating its tool calls';
    if (this.call.isOverBudget?.()) {
      return this.call.isQuestion ? 'the agent passed chat.budget' : 'the run passed its budget.max_cost';
    }
    const isLast = this.turns + 1 >= max_turns;
    return isLast ? `the agent reached its last turn (agents.${name}.max_turns is ${max_turns})` : undefined;
  }

  /** A model that cannot go on with tools is asked for what it has. */
  private async askOrEnd(model: Model, request: ModelRequest, offer: Offer): Promise<Turn> {
    try {
      for (let tries = 0; tries < TRIES_FOR_A_USABLE_REPLY; tries++) {
        const turn = await this.ask(model, request);
        if (!isUnusable(turn, offer)) return turn;
      }
      this.endedEarly = 'the agent gave neither a tool call nor an answer';
    } catch (error) {
      if (!(error instanceof RefusedError)) throw error;
      // The tools' definitions take room too, and the provider may object to the calls themselves.
      this.endedEarly = `it could not go on with tools (${error.brief})`;
      this.window.restore();
    }
    return this.ask(model, request);
  }

  /** Sheds results until the model can take the request. */
  private async ask(model: Model, whole: ModelRequest): Promise<Turn> {
    const { window, requests } = this;
    let wasCutOff = false;
    for (;;) {
      const request = window.fit(whole);
      try {
        const turn = await requests.send(model, this.endedEarly ? lastRequest(request, this.call) : request);
        // The window may also fill while the model writes. A second such reply is just too long.
        if (turn.finishReason.unified !== 'length' || wasCutOff) return turn;
        wasCutOff = true;
        if (!window.shed(request, 'a reply was cut off')) return turn;
      } catch (error) {
        if (!(error instanceof RefusedError) || !window.shed(request, error.brief)) throw error;
      }
    }
  }

  private check(turn: Turn): void {
    const { unified, raw } = turn.finishReason;
    const { name, max_turns } = this.assignment.agent;
    if (unified === 'length') throw outage(`agent ${name}'s reply was cut off by the model's token limit`);
    if (unified === 'content-filter') throw notSentError(`agent ${name}'s reply was stopped by a content filter`);
    if (!endedWell(turn)) throw outage(`agent ${name}'s reply was cut off (${raw})`);
    const excess = excessOfToolCalls(turn);
    if (excess) throw outage(`agent ${name} ${excess}`);
    const callsTools = hasToolCall(turn);
    if (unified === 'tool-calls' && !callsTools) throw outage(`agent ${name} stopped to call a tool, but named none`);
    if (callsTools && this.endedEarly) throw notSentError(`agent ${name} had no answer: ${this.endedEarly}`);
    if (callsTools && this.turns >= max_turns) {
      throw notSentError(`agent ${name} had no answer after ${plural(max_turns, 'turn')} (agents.${name}.max_turns)`);
    }
  }
}
