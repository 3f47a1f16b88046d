import { notSentError } from '../errors.js';
import { fieldsOf, textOf } from '../remote/frame.js';
import type { FrameSocket } from '../remote/frame-socket.js';
import { handshake, labelOf, type Endpoint } from '../remote/handshake.js';
import type { HealthRecord } from '../remote/health.js';

const PING_WITHIN_MS = 5000;

/** Signed-in sockets. The gateway drops a request on a busy one, so each is lent to one call at a time. */
export class SocketPool {
  readonly label: string;
  /** Its latest answer after long tool results came with them again, so calls need not hold those for their quotes. */
  repeatsTrace = false;
  private readonly idle: FrameSocket[] = [];
  private closed = false;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly token: () => string,
    private readonly health: HealthRecord,
  ) {
    this.label = labelOf(endpoint);
  }

  /** The socket that was used last, since it is the likeliest to be alive. */
  take(): FrameSocket | undefined {
    let socket = this.idle.pop();
    while (socket && !socket.isOpen) socket = this.idle.pop();
    return socket;
  }

  /** The same, once it has shown that it is alive. */
  async takeTested(): Promise<FrameSocket | undefined> {
    const socket = this.take();
    if (!socket || (await socket.answersPing(PING_WITHIN_MS))) return socket;
    socket.close();
    this.closeIdle();
    return undefined;
  }

  giveBack(socket: FrameSocket): void {
    if (this.closed) socket.close();
    else this.idle.push(socket);
  }

  /** A new socket. It takes the place of an idle one, so there are never more sockets than slots. */
  async dial(signal: AbortSignal): Promise<FrameSocket> {
    this.idle.shift()?.close();
    try {
      const { socket, reply } = await handshake(this.endpoint, () => ({ auth: { token: this.token() } }), signal);
      if (reply.ok !== true) {
        socket.close();
        const reason = textOf(fieldsOf(reply.error).message) || 'no reason given';
        throw notSentError(
          `${this.label} refused to sign us in (${reason}). Set executors.gateway.token to its invoke token, or its operator token if it has only one`,
        );
      }
      this.health.up(`connected to ${this.label}`);
      return socket;
    } catch (error) {
      if (!signal.aborted) this.health.down(error);
      throw error;
    }
  }

  closeIdle(): void {
    for (const socket of this.idle.splice(0)) socket.close();
  }

  close(): void {
    this.closed = true;
    this.closeIdle();
  }
}
