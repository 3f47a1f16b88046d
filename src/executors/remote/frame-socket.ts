import type { WebSocket } from 'ws';
import type { Clock } from '../../base/clock.js';
import { parseJson } from '../../base/json.js';
import { LIMITS } from '../../base/limits.js';
import { messageOf } from '../../base/text.js';
import { isRecord } from '../../base/values.js';
import type { Frame } from './frame.js';

export interface Loss {
  /** Completes "the connection was lost: ...". */
  reason: string;
  /** The other end hung up because our frame was too large to read. */
  tooLarge?: boolean;
  /** We hung up because its frame could not be read. */
  unreadable?: boolean;
}

export interface Listener {
  frame(frame: Frame): void;
  /** Called at most once, and not after `close`. */
  lost(loss: Loss): void;
}

const MAX_SILENCE_MS = 40_000;
const BEATS = 4;
const MESSAGE_TOO_BIG = 1009;

/** A WebSocket that carries one JSON object a frame, and notices when the other end has silently gone. */
export class FrameSocket {
  /** Null while nobody expects a frame. */
  listener: Listener | null = null;
  private maxSilenceMs = MAX_SILENCE_MS;
  private pingsCount = true;
  private ended = false;
  private silentBeats = 0;
  private stopBeat: () => void;

  constructor(
    private readonly ws: WebSocket,
    private readonly clock: Clock,
  ) {
    const heard = (): void => {
      if (this.pingsCount) this.silentBeats = 0;
    };
    ws.on('message', (data: Buffer) => this.receive(data));
    ws.on('ping', heard).on('pong', heard);
    ws.on('error', (error: NodeJS.ErrnoException) => {
      const tooLong = error.code === 'WS_ERR_UNSUPPORTED_MESSAGE_LENGTH';
      const reason = tooLong ? `it sent a frame of more than ${LIMITS.gatewayFrameBytes} bytes` : messageOf(error);
      this.lose({ reason, unreadable: tooLong });
    });
    ws.on('close', (code, why) => {
      const reason = `it hung up (${[code, why.toString()].filter(Boolean).join(' ')})`;
      this.lose({ reason, tooLarge: code === MESSAGE_TOO_BIG });
    });
    this.stopBeat = clock.after(this.maxSilenceMs / BEATS, this.beat);
  }

  get isOpen(): boolean {
    return this.ws.readyState === this.ws.OPEN;
  }

  /** For a server that promises regular frames. A pong then proves nothing, since a proxy may have sent it. */
  expectFramesWithin(ms: number): void {
    this.maxSilenceMs = ms;
    this.pingsCount = false;
    this.stopBeat();
    if (!this.ended) this.beat();
  }

  /** Whether the other end is still there, which an idle socket does not show. */
  answersPing(withinMs: number): Promise<boolean> {
    const { ws } = this;
    return new Promise((resolve) => {
      const settle = (answered: boolean): void => {
        cancel();
        ws.off('pong', yes).off('close', no);
        resolve(answered);
      };
      const [yes, no] = [(): void => settle(true), (): void => settle(false)];
      const cancel = this.clock.after(withinMs, no);
      ws.on('pong', yes).on('close', no).ping();
    });
  }

  send(frame: Frame): void {
    this.ws.send(JSON.stringify(frame));
  }

  close(): void {
    this.ended = true;
    this.listener = null;
    this.stopBeat();
    this.ws.close(1000);
  }

  private receive(data: Buffer): void {
    this.silentBeats = 0;
    let frame: unknown;
    try {
      frame = parseJson(data.toString());
    } catch (error) {
      this.lose({ reason: `it sent a frame that is not usable JSON (${messageOf(error)})`, unreadable: true });
      return;
    }
    if (isRecord(frame)) this.listener?.frame(frame);
    else this.lose({ reason: 'it sent a frame that is not a JSON object', unreadable: true });
  }

  // Counting beats, not elapsed time, keeps a pause of our own process from looking like the other end's death.
  private readonly beat = (): void => {
    if (this.silentBeats === BEATS) {
      this.lose({ reason: `it was silent for ${this.maxSilenceMs / 1000} s` });
      return;
    }
    if (this.silentBeats++ > 0 && this.isOpen) this.ws.ping();
    this.stopBeat = this.clock.after(this.maxSilenceMs / BEATS, this.beat);
  };

  private lose(loss: Loss): void {
    if (this.ended) return;
    this.ended = true;
    this.stopBeat();
    this.ws.terminate();
    this.listener?.lost(loss);
  }
}
