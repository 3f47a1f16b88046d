import { APICallError } from 'ai';
import { backOff, sleep } from '../../base/clock.js';
import { oneLine, truncate } from '../../base/text.js';
import { addUsage } from '../../engine/budget.js';
import { type Call, CallError, type Usage } from '../../engine/executor.js';
import { NO_WAIT_MENDS } from '../errors.js';
import type { RemoteDeps } from '../remote/health.js';
import type { Provider } from './directory.js';
import { providerError, rateLimitIn } from './provider-error.js';
import type { Model, ModelRequest, Turn } from './providers/request.js';

// With no work to lose, a provider that is down should reach a person soon.
const REPEATS = { ofFirstRequest: 2, later: 5 };
const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 30_000;
const LONGEST_BRIEF_CHARS = 200;
// Each provider words a full context window differently, and some send no body, so any of these may mean one.
const REFUSALS = [400, 413, 422];
// Others say it with a 200, a 429 or a 5xx.
const TOO_LONG = /context[ _](?:length|size|window|limit)|too (?:long|large)|too many tokens/i;

/** The provider would not take the request, and might take a smaller one. */
export class RefusedError extends CallError {
  /** The masked message, short enough for a note. */
  readonly brief: string;

  constructor({ message, failure }: CallError, { masker }: RemoteDeps) {
    super(message, failure);
    this.brief = truncate(oneLine(masker.text(message)), LONGEST_BRIEF_CHARS);
  }
}

/** Sends the model requests of one call. A rate limit or a passing fault repeats one request, so no tool runs twice for it. */
export class Requests {
  usage: Usage | undefined;
  /** A request was answered, or failed in a way that leaves it open. */
  mayHaveArrived = false;
  private failures = 0;

  constructor(
    private readonly call: Call,
    private readonly provider: Provider,
    private readonly deps: RemoteDeps,
  ) {}

  async send(model: Model, request: ModelRequest): Promise<Turn> {
    const { call, provider } = this;
    const { clock, log, masker } = this.deps;
    for (;;) {
      try {
        const limited = (error: unknown): ReturnType<typeof rateLimitIn> => rateLimitIn(error, clock.now());
        return this.count(await provider.rateLimit.run(call, async () => model.doGenerate(request), limited));
      } catch (cause) {
        call.signal.throwIfAborted();
        const error = providerError(cause, provider, clock.now());
        this.mayHaveArrived ||= !error.failure.notSent;
        const status = APICallError.isInstance(cause) ? (cause.statusCode ?? 0) : 0;
        if (
          (REFUSALS.includes(status) && !NO_WAIT_MENDS.test(error.message)) ||
          (status && TOO_LONG.test(error.message))
        ) {
          throw new RefusedError(error, this.deps);
        }
        // A `CallError` is a rate limit that was waited for long enough.
        const pause = cause instanceof CallError ? null : this.pauseAfter(error);
        // A local server that runs out of memory on a long request says only 500.
        if (pause === null) throw status === 500 ? new RefusedError(error, this.deps) : error;
        log.warn(
          `${truncate(masker.text(error.message), LONGEST_BRIEF_CHARS)}; asking again in ${Math.round(pause)} ms`,
        );
        await sleep(clock, pause, call.signal);
      }
    }
  }

  /** Null if the request is not to be repeated. */
  private pauseAfter({ failure }: CallError): number | null {
    const { isRetryable, notSent, retryAfterMs = 0 } = failure;
    const isFirst = !this.usage;
    // Until it has asked for a tool, what stands behind the URL may be an agent that acts by itself.
    if (isFirst && (this.call.sideEffect || notSent)) return null;
    if (!isRetryable || retryAfterMs > LONGEST_PAUSE_MS) return null;
    if (++this.failures > (isFirst ? REPEATS.ofFirstRequest : REPEATS.later)) return null;
    return Math.max(retryAfterMs, backOff(this.failures, LONGEST_PAUSE_MS, FIRST_PAUSE_MS) * (1 + Math.random() / 4));
  }

  private count(turn: Turn): Turn {
    const { inputTokens, outputTokens } = turn.usage;
    this.usage = addUsage(this.usage, {
      input_tokens: inputTokens.total,
      output_tokens: outputTokens.total,
      cache_read_tokens: inputTokens.cacheRead,
      cache_write_tokens: inputTokens.cacheWrite,
    });
    this.mayHaveArrived = true;
    this.failures = 0;
    return turn;
  }
}
