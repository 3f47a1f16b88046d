import { keyOf } from '../../base/hash.js';
import type { Call } from '../../engine/executor.js';
import { notSentError } from '../errors.js';
import type { Frame } from '../remote/frame.js';
import { settingsOf, type AgentSettings } from '../remote/settings.js';
import type { Access } from './connector.js';

// OpenClaw reads a message that starts with `/new` and the like as a command, and prompts start with alert text.
const OPENING = 'A task from tocsin, the incident-response bot:\n\n';
const REPEAT = '\n\n(This task is being sent again after an interruption. Some of its work may be done already.)';
const NO_TASK = 'Do nothing. This message only asks for the stored result of an earlier turn.';
const ENVELOPE_BYTES = 256;

/** What a call asks of OpenClaw. The same call and `round` give the same keys in any process. */
export class TurnRequest {
  readonly key: string;
  readonly sessionKey: string;
  readonly access: Access;
  /** The task may be sent only once. */
  readonly isSentOnce: boolean;
  private readonly settings: AgentSettings;

  constructor(
    private readonly call: Call,
    round: string,
  ) {
    // A hash, because OpenClaw lower-cases session keys and step names may differ only in case.
    const hash = keyOf([call.key, round]);
    this.settings = settingsOf(call, 'main');
    this.key = `tocsin-${hash}`;
    this.sessionKey = this.settings.sessionKey ?? `agent:${this.settings.agent}:tocsin:${call.runId}:${hash}`;
    this.isSentOnce = call.sideEffect || call.mayAct === true;
    this.access = this.settings.model ? 'admin' : 'write';
  }

  params(again: boolean, maxBytes: number): Frame {
    const { agent } = this.settings;
    // The key alone selects a stored result, so the rest of a repeat counts only if the gateway has forgotten it.
    // It then starts a turn, which must find no task: neither in the message nor in its session's history.
    const isLookUp = again && this.isSentOnce;
    const params = {
      agentId: agent,
      sessionKey: isLookUp ? `agent:${agent}:${this.key}:look-up` : this.sessionKey,
      message: isLookUp ? NO_TASK : this.task(again),
      idempotencyKey: this.key,
      timeout: Math.ceil(this.call.timeoutMs / 1000),
      model: this.settings.model,
      thinking: this.settings.thinkingLevel,
    };
    // OpenClaw would hang up, on every turn that shares the socket.
    if (Buffer.byteLength(JSON.stringify(params)) + ENVELOPE_BYTES > maxBytes) {
      throw notSentError(`the prompt is larger than the ${maxBytes} bytes that OpenClaw takes`);
    }
    return params;
  }

  private task(again: boolean): string {
    const { prompt, resumed } = this.call;
    // A resumed call's prompt says so already.
    return OPENING + prompt + (again && !resumed ? REPEAT : '');
  }
}
