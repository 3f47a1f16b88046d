import { countOf, fieldsOf, textOf, type Frame } from '../remote/frame.js';
import type { FrameSocket, Listener, Loss } from '../remote/frame-socket.js';

/** The socket went before the answer came. Whatever was asked may still be happening. */
export class ConnectionLost extends Error {}

/** Hears what happens between a turn's request and its result. */
export interface TurnListener {
  readonly runId: string;
  accepted(payload: Frame): void;
  toolEvent(data: Frame): void;
}

interface Pending {
  turn: TurnListener | undefined;
  resolve(frame: Frame): void;
  reject(error: ConnectionLost): void;
}

const USUAL_TICK_MS = 30_000;

/** One signed-in socket, which carries any number of requests at once. */
export class Connection implements Listener {
  /** Changes when the gateway restarts. Empty if it does not say. */
  readonly bootId: string;
  readonly maxFrameBytes: number;
  private readonly pending = new Map<unknown, Pending>();
  private lastId = 0;
  private loss: string | null = null;

  constructor(
    private readonly socket: FrameSocket,
    hello: Frame,
    private readonly onLost: (reason: string) => void,
  ) {
    const policy = fieldsOf(hello.policy);
    this.bootId = textOf(fieldsOf(hello.server).bootId);
    this.maxFrameBytes = countOf(policy.maxPayload) || Infinity;
    socket.listener = this;
    socket.expectFramesWithin(2 * (countOf(policy.tickIntervalMs) || USUAL_TICK_MS));
  }

  get isOpen(): boolean {
    return this.socket.isOpen;
  }

  /** Resolves to the last response, good or bad. Rejects only with `ConnectionLost`. */
  request(request: { method: string; params: Frame; traceparent?: string }, turn?: TurnListener): Promise<Frame> {
    if (!this.isOpen) return Promise.reject(new ConnectionLost(this.loss ?? 'it hung up'));
    return new Promise((resolve, reject) => {
      const id = String(++this.lastId);
      this.pending.set(id, { turn, resolve, reject });
      this.socket.send({ type: 'req', id, ...request });
    });
  }

  frame(frame: Frame): void {
    const payload = fieldsOf(frame.payload);
    if (frame.type === 'res') {
      const pending = this.pending.get(frame.id);
      if (frame.ok === true && payload.status === 'accepted') pending?.turn?.accepted(payload);
      else if (this.pending.delete(frame.id)) pending?.resolve(frame);
    } else if (frame.event === 'agent' && payload.stream === 'tool') {
      for (const { turn } of this.pending.values()) {
        if (turn && turn.runId === payload.runId) turn.toolEvent(fieldsOf(payload.data));
      }
    }
  }

  lost({ reason }: Loss): void {
    this.onLost(reason);
    this.end(reason);
  }

  close(): void {
    this.socket.close();
    this.end('tocsin closed it');
  }

  private end(reason: string): void {
    this.loss = reason;
    for (const pending of this.pending.values()) pending.reject(new ConnectionLost(reason));
    this.pending.clear();
  }
}
