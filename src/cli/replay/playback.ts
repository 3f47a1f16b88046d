// One walk of a pipeline in virtual time, with a recording in place of the world. It ends where the recording lacks an answer.
import { isDeepStrictEqual } from 'node:util';
import { sleep } from '../../base/clock.js';
import { Masker } from '../../base/masker.js';
import type { Env } from '../../base/variables.js';
import { VirtualClock } from '../../base/virtual-clock.js';
import type { Attempt } from '../../engine/answers/reply.js';
import type { AttemptRequest } from '../../engine/calls/call.js';
import type { Call, Executor, Reply } from '../../engine/executor.js';
import type { ApprovalRequest, Cancellation, Decision, Host } from '../../engine/host.js';
import { runInMemory } from '../../engine/in-memory.js';
import type { RecordedEvent } from '../../engine/recording.js';
import type { Progress, RunResult } from '../../engine/result.js';
import { isWithdrawal } from '../../engine/side-effects/denials.js';
import { fillDraft } from '../../pipeline/request/draft.js';
import type { Pipeline } from '../../pipeline/types.js';
import type { Answers } from './answers.js';
import {
  askedOfApprovers,
  askedOfCall,
  isUnfinished,
  type PastApproval,
  type PastCall,
  type PastRun,
  TICK_MS,
} from './past-run.js';
import { pastRelated } from './past-related.js';

/** What the recording has no answer to. */
export type Lack =
  | { kind: 'approval'; step: string }
  | { kind: 'side_effect' | 'call'; step: string; request: AttemptRequest; config: Call['config'] };

export type Played = Progress & ({ result: RunResult; lack?: undefined } | { result?: undefined; lack: Lack });

export interface Stage {
  pipeline: Pipeline;
  env: Env;
  stepTimeoutSeconds: number;
  prices?: Host['prices'];
  setupOf?: Host['setupOf'];
  calls: Answers<AttemptRequest, Attempt>;
  approvals: Answers<ApprovalRequest, PastApproval['value']>;
  standing: NonNullable<Host['standing']>;
  /** Whether a recorded answer still holds, although something beside its request may have changed. */
  holds?: (past: PastCall, config: Call['config']) => boolean;
  /** Who answers a call that the recording lacks, in real time. It is given the time of day in the replay. */
  liveExecutor?: (request: AttemptRequest, now: number) => Executor | undefined;
}

/** Work that the run gave up is left this long past its time, for the replay to give it up too: the times are rounded. */
const GRACE_MS = 10;

export class Playback {
  private readonly clock: VirtualClock;
  private stop!: (lack: Lack) => void;

  constructor(
    private readonly past: PastRun,
    private readonly events: readonly RecordedEvent[],
    private readonly stage: Stage,
  ) {
    this.clock = new VirtualClock(past.input.started_at);
  }

  async play(): Promise<Played> {
    const { clock, stage } = this;
    const stopped = new Promise<Lack>((resolve) => (this.stop = resolve));
    const { pass, ended } = runInMemory(stage.pipeline, this.past.input, {
      clock,
      executors: new Map(),
      executorFor: (request) => this.executorFor(request),
      ask: (request, signal) => this.decide(request, signal),
      standing: (question) => clock.hold(stage.standing(question)),
      related: pastRelated(this.events, clock),
      prices: stage.prices,
      setupOf: stage.setupOf,
      env: stage.env,
      masker: new Masker(),
      stepTimeoutSeconds: stage.stepTimeoutSeconds,
    });
    for (const { what, at, value } of this.events) {
      if (what !== 'cancelled' && what !== 'resolved') continue;
      // One that came before the run began must come before its first step.
      if (at === this.events[0]?.at && this.past.progress.steps.every(({ attempts }) => attempts === 0)) {
        pass.cancel(value as Cancellation);
      } else clock.after(at - clock.now(), () => pass.cancel(value as Cancellation));
    }
    const outcome = await clock.drive(Promise.race([ended, stopped]));
    const progress = pass.progress();
    pass.abandon();
    return 'result' in outcome ? { ...progress, result: outcome.result } : { ...progress, lack: outcome };
  }

  private executorFor(request: AttemptRequest): Executor {
    const { stage, clock } = this;
    const timeoutMs = Math.min(request.timeoutMs, ...request.branchTimeouts.map((each) => each.left()));
    const past = stage.calls.take({ request, asked: askedOfCall(request), timeoutMs, now: clock.now() });
    const lack = ({ config, signal }: Call): Promise<never> =>
      this.lack({ kind: request.sideEffect ? 'side_effect' : 'call', step: request.step, request, config }, signal);
    const live = (): Executor | undefined =>
      request.sideEffect ? undefined : stage.liveExecutor?.(request, clock.now());

    if (past && wasNeverSent(past.value)) {
      const acquire = ({ signal }: Pick<Call, 'signal'>): Promise<() => void> =>
        sleep(clock, past.ms, signal).then(() => () => undefined);
      return { ...this.inRealTime(live(), lack), acquire };
    }
    if (!past || !this.holds(past, request)) return this.inRealTime(live(), lack);
    return { isAgent: false, call: async (call) => (await this.answer(past, call)) ?? lack(call) };
  }

  private holds(past: PastCall, request: AttemptRequest): boolean {
    const { holds, env } = this.stage;
    if (past.value.is === 'refused') return isDeepStrictEqual(limitsOf(past.request), limitsOf(request));
    // An attempt has a setup only if its config could be filled in.
    return !holds || !past.value.setup || holds(past, fillDraft(request.draft, env, { add: () => undefined }));
  }

  /** Null if the run gave the call up, and the replay has not. */
  private async answer({ value, ms, timeoutMs, request }: PastCall, call: Call): Promise<Reply | null> {
    const hasNoAnswer = isUnfinished(value);
    // A real timer is late, and a virtual one is not, so the lateness passes as waiting.
    const tookMs = Math.max(0, Math.min(value.tookMs ?? 0, ms, timeoutMs, request.timeoutMs - (hasNoAnswer ? 0 : 1)));
    call.trackWork?.(() => value);
    if (ms > tookMs) await call.waiting(sleep(this.clock, ms - tookMs, call.signal));
    await sleep(this.clock, tookMs + (hasNoAnswer ? GRACE_MS : 0), call.signal);
    if (hasNoAnswer) return null;
    // With its cause, a denial would be worded a second time.
    return { answer: null, recorded: value.is === 'refused' ? { ...value, bar: undefined } : { ...value } };
  }

  /** Virtual time stands still for the call, and then passes as long as it took. */
  private inRealTime(executor: Executor | undefined, lack: Executor['call']): Executor {
    if (!executor) return { isAgent: false, call: lack };
    const { clock } = this;
    return {
      ...executor,
      async call(call) {
        const began = performance.now();
        const reply = clock.hold(executor.call(call));
        await Promise.allSettled([reply]);
        await sleep(clock, Math.min(performance.now() - began, call.timeoutMs - 1), call.signal);
        return reply;
      },
    };
  }

  private async decide(request: ApprovalRequest, signal: AbortSignal): Promise<Decision> {
    const { clock, stage } = this;
    const timeoutMs = request.timeout_seconds * 1000;
    const past = stage.approvals.take({ request, asked: askedOfApprovers(request), timeoutMs, now: clock.now() });
    if (past) {
      const decision = decisionOf(past, timeoutMs);
      // The service may have been down when the decision or the timeout fell due.
      const ms = Math.min(past.ms, past.timeoutMs - TICK_MS) + (decision ? 0 : GRACE_MS);
      await sleep(clock, ms, signal);
      if (decision) return decision;
    }
    return this.lack({ kind: 'approval', step: request.step }, signal);
  }

  /** An answer that the engine no longer waits for is not missed. */
  private lack(lack: Lack, signal: AbortSignal): Promise<never> {
    if (!signal.aborted) this.stop(lack);
    return new Promise(() => undefined);
  }
}

/** Something else in the run kept it from starting, which an edit may have changed. */
function wasNeverSent(attempt: Attempt): boolean {
  return attempt.is === 'halted' ? !attempt.wasSent : attempt.is === 'refused' && !attempt.bar;
}

/** What the service went by when it denied a side effect. */
function limitsOf({ safeguards, isApproved }: AttemptRequest): unknown {
  const { cooldown_seconds, max_per_hour, target, undoes, while_firing } = safeguards;
  return [isApproved, cooldown_seconds, max_per_hour, target?.source, undoes, while_firing && true];
}

/** Null if nobody had decided by the time that the run stopped waiting. */
export function decisionOf({ value, timeoutMs: then }: PastApproval, timeoutMs: number): Decision | null {
  if (!('is' in value)) return value.status === 'expired' && timeoutMs > then ? null : value;
  const why = value.is === 'refused' ? value.bar?.kind : undefined;
  return why && isWithdrawal(why) ? { status: 'withdrawn', why } : null;
}
