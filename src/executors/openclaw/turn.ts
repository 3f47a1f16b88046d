import { backOff, type Clock, sleep } from '../../base/clock.js';
import type { Masker } from '../../base/masker.js';
import { messageOf } from '../../base/text.js';
import { AnswerLost, type CallError, WorkerStopped, type Call, type Reply } from '../../engine/executor.js';
import { fieldsOf, textOf, type Frame } from '../remote/frame.js';
import { ConnectionLost, type Connection, type TurnListener } from './connection.js';
import type { Access, Connector } from './connector.js';
import { explainConnectError } from './connect-errors.js';
import { TurnRequest } from './request.js';
import { replyOf, ToolEvents } from './result.js';

export interface TurnHost {
  connector: Connector;
  clock: Clock;
  masker: Masker;
  /** Aborts the turn at the gateway, in the background. */
  stop(access: Access, turn: { sessionKey: string; runId: string }): void;
}

const RECONNECT_FOR_MS = 60_000;
const MOST_LOSSES = 5;
const WAIT_MS = 30_000;
const PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 3000;

/** One agent turn, followed across lost sockets. Sending its key again gives the turn's result, not a second turn. */
export class Turn implements TurnListener {
  readonly runId: string;
  /** The request may have reached the gateway before, from this process or an earlier one. */
  isRepeat: boolean;
  private readonly request: TurnRequest;
  private readonly tools: ToolEvents;
  private sessionKey: string;
  private sent: boolean;
  private isAccepted = false;
  private wasForgotten = false;
  private bootId = '';
  private lossesInARow = 0;

  constructor(
    private readonly host: TurnHost,
    private readonly call: Call,
    round: string,
  ) {
    this.request = new TurnRequest(call, round);
    this.tools = new ToolEvents(host.masker);
    this.runId = this.request.key;
    this.sessionKey = this.request.sessionKey;
    this.sent = this.isRepeat = call.resumed;
  }

  run(): Promise<Reply> {
    const { signal } = this.call;
    this.call.trackWork?.(() => ({ toolCalls: this.tools.calls() }));
    return new Promise((resolve, reject) => {
      const abort = (): void => {
        if (this.sent) this.stop();
        reject(this.failure(`${this.sent ? 'was told to stop' : 'was not asked'}: ${messageOf(signal.reason)}`));
      };
      if (signal.aborted) {
        abort();
        return;
      }
      signal.addEventListener('abort', abort);
      this.follow()
        .finally(() => signal.removeEventListener('abort', abort))
        .then(resolve, reject);
    });
  }

  accepted(payload: Frame): void {
    this.isAccepted = true;
    this.sessionKey = textOf(payload.sessionKey) || this.sessionKey;
    this.wasForgotten ||= this.request.isSentOnce && this.isRepeat;
    // An abort that arrived before the turn was accepted stopped nothing, so one is sent now.
    if (this.call.signal.aborted || this.wasForgotten) this.stop();
  }

  toolEvent(data: Frame): void {
    this.tools.note(data);
  }

  private stop(): void {
    // The turn goes on, for the next process to pick up.
    if (this.call.signal.reason instanceof WorkerStopped) return;
    this.host.stop(this.request.access, { sessionKey: this.sessionKey, runId: this.runId });
  }

  private async follow(): Promise<Reply> {
    for (;;) {
      const connection = await this.connect();
      try {
        return replyOf(this.host.connector.label, await this.lastFrame(connection), this.tools);
      } catch (error) {
        if (!(error instanceof ConnectionLost)) throw error;
        if (++this.lossesInARow === MOST_LOSSES) throw this.failure(`keeps losing the connection: ${error.message}`);
      }
    }
  }

  /** A turn that may be running is worth waiting for a gateway that is out of reach or restarting. */
  private async connect(): Promise<Connection> {
    const { connector, clock } = this.host;
    const deadline = clock.monotonic() + RECONNECT_FOR_MS;
    for (let tries = 1; ; tries++) {
      this.call.signal.throwIfAborted();
      try {
        return await connector.connect(this.request.access);
      } catch (error) {
        if (!this.sent) throw error;
        const { isRetryable } = (error as CallError).failure;
        if (!isRetryable || clock.monotonic() >= deadline)
          throw this.failure(`was lost in mid-turn: ${messageOf(error)}`, isRetryable);
      }
      await sleep(clock, backOff(tries, LONGEST_PAUSE_MS, PAUSE_MS), this.call.signal);
    }
  }

  private async lastFrame(connection: Connection): Promise<Frame> {
    const { sideEffect, signal } = this.call;
    // This round trip finds a stale socket while the task is still surely unsent.
    if (this.request.isSentOnce && !this.sent) await this.hasEnded(connection, 1);
    else if (sideEffect) await this.awaitSideEffect(connection);
    for (let asked = 0; ; asked++) {
      const frame = await this.ask(connection);
      if (this.wasForgotten) throw this.failure('was lost in mid-turn, and has forgotten the result');
      const { status } = fieldsOf(frame.payload);
      if (frame.ok !== true && status === undefined) this.throwIfRejected(frame);
      if (status !== 'in_flight') return frame;
      this.lossesInARow = 0;
      // The result is stored a moment after the turn's end is announced.
      if (asked > 0) await sleep(this.host.clock, PAUSE_MS, signal);
      await this.hasEnded(connection, WAIT_MS);
    }
  }

  private throwIfRejected(frame: Frame): void {
    const error = explainConnectError(this.host.connector.label, fieldsOf(frame.error));
    if (this.isRepeat) throw this.failure(`was lost in mid-turn: ${error.message}`, error.failure.isRetryable);
    if (!this.isAccepted) throw error;
  }

  /** A gateway runs a key anew if it does not know it, so a side effect's key is sent again only once it has ended. */
  private async awaitSideEffect(connection: Connection): Promise<void> {
    if (!this.bootId || connection.bootId !== this.bootId) {
      throw this.failure('was lost in mid-turn, and may have restarted and forgotten the turn');
    }
    while (!(await this.hasEnded(connection, WAIT_MS))) {
      if (!this.isAccepted) throw this.failure('was lost before it said whether it took the turn');
      this.lossesInARow = 0;
      await sleep(this.host.clock, PAUSE_MS, this.call.signal);
    }
  }

  private async hasEnded(connection: Connection, timeoutMs: number): Promise<boolean> {
    this.call.signal.throwIfAborted();
    const { payload } = await connection.request({ method: 'agent.wait', params: { runId: this.runId, timeoutMs } });
    return fieldsOf(payload).endedAt !== undefined;
  }

  private ask(connection: Connection): Promise<Frame> {
    const { signal, traceparent } = this.call;
    signal.throwIfAborted();
    const params = this.request.params(this.sent, connection.maxFrameBytes);
    this.isRepeat = this.sent;
    this.sent = true;
    this.bootId = connection.bootId;
    return connection.request({ method: 'agent', params, traceparent }, this);
  }

  private failure(what: string, isRetryable = true): CallError {
    const failure = { toolCalls: this.tools.calls(), isRetryable, notSent: !this.sent };
    return new AnswerLost(`${this.host.connector.label} ${what}`, failure);
  }
}
