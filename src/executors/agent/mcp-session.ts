import {
  Client,
  isJSONRPCRequest,
  ProtocolError,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { unlessAborted } from '../../base/abort.js';
import { PACKAGE } from '../../base/package.js';
import { waitAtMost } from '../../base/clock.js';
import { LIMITS } from '../../base/limits.js';
import { valueLimit } from '../../base/network/reply-limits.js';
import { messageOf, oneLine } from '../../base/text.js';
import { latest } from '../../config/rotation.js';
import type { Config } from '../../config/types.js';
import type { RemoteDeps } from '../remote/health.js';
import { agentFetch, rootCauseOf } from './fetch.js';

export type ServerSettings = Config['mcp_servers'][string] & { name: string; cwd: string };

// Long enough for `npx` or `uvx` to fetch a server first.
const START_MS = 120_000;
const TERMINATE_MS = 1000;
const KEPT_STDERR_CHARS = 4000;
const SHOWN_STDERR_CHARS = 400;
// A broken event stream is picked up where it stopped, if the server can; the request itself is not sent again.
const RECONNECTION = {
  initialReconnectionDelay: 200,
  reconnectionDelayGrowFactor: 3,
  maxReconnectionDelay: 5000,
  maxRetries: 2,
};
/** Its `data` tells it from an error that a server sent. */
const STREAM_LOST = {
  code: -32000,
  message: 'the connection was lost before the reply came',
  data: 'tocsin:stream-lost',
};

const { version } = PACKAGE;

/** The server replied with an error, as opposed to not replying. */
export function isErrorReply(error: unknown): boolean {
  return error instanceof ProtocolError && error.data !== STREAM_LOST.data;
}

/** The client would wait for ever on a request whose event stream broke. */
class HttpTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport['send']>): Promise<void> {
    if (!isJSONRPCRequest(message)) return super.send(message, options);
    // After a reply the id is no longer awaited, and this is dropped.
    const onRequestStreamEnd = (): void => this.onmessage?.({ jsonrpc: '2.0', id: message.id, error: STREAM_LOST });
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}

/** One connection to an MCP server: a child process, or an HTTP session. */
export class McpSession {
  /** False once it has ended or is in doubt. Requests under way may still finish. */
  isUsable = true;
  readonly ended: Promise<void>;
  private readonly client: Client;
  private readonly transport: Transport;
  private started: Promise<void> | undefined;
  private closed: Promise<void> | undefined;
  private requests = 0;
  private stderr = '';

  constructor(
    private readonly settings: ServerSettings,
    private readonly deps: RemoteDeps,
    /** It asks which protocol versions the server speaks, in place of opening with `initialize`. */
    readonly negotiates: boolean,
  ) {
    const versionNegotiation = { mode: negotiates ? 'auto' : 'legacy' } as const;
    this.client = new Client({ name: 'tocsin', version }, { versionNegotiation });
    const { url } = settings;
    // A session may outlast a token that is kept in a file.
    const withOwn = (usual: RequestInit['headers']): Headers => {
      const headers = new Headers(latest(settings.headers, deps.masker));
      for (const [name, value] of new Headers(usual)) headers.set(name, value);
      return headers;
    };
    this.transport = url
      ? new HttpTransport(new URL(url), {
          fetch: (target, init) => agentFetch(deps.network)(target, { ...init, headers: withOwn(init?.headers) }),
          reconnectionOptions: RECONNECTION,
        })
      : this.childProcess();
    this.ended = new Promise((resolve) => {
      this.client.onclose = () => {
        if (this.isUsable) deps.log.warn(`MCP server ${settings.name} ended${this.stderrTail()}`);
        this.isUsable = false;
        resolve();
      };
    });
    this.client.onerror = (error) => {
      // The library throws a plain `Error` for an oversized message, with no code or class to know it by.
      if (/exceeded maximum size|its reply holds more than/.test(error.message)) this.keepStderr(`\n${error.message}`);
    };
  }

  /** Calls share one start, which goes on even if the call that caused it is cancelled. */
  async ready(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    this.started ??= this.client.connect(this.transport, { timeout: START_MS }).catch((error: unknown) => {
      this.retire();
      throw error;
    });
    await unlessAborted(this.started, signal);
  }

  async request<T>(send: (client: Client) => Promise<T>): Promise<T> {
    this.requests++;
    try {
      return await send(this.client);
    } finally {
      this.requests--;
      if (!this.isUsable) this.retire();
    }
  }

  /** Takes no more requests, and closes after the last: another run's write may be under way. */
  retire(): void {
    this.isUsable = false;
    if (this.requests === 0) void this.close();
  }

  close(): Promise<void> {
    this.isUsable = false;
    this.closed ??= this.end().catch((error: unknown) => {
      this.deps.log.debug(`MCP server ${this.settings.name} did not close cleanly: ${messageOf(error)}`);
    });
    return this.closed;
  }

  /** The cause of a failure, with what the server last printed. */
  explain(error: unknown): string {
    return rootCauseOf(error).message + this.stderrTail();
  }

  private async end(): Promise<void> {
    if (this.transport instanceof HttpTransport) {
      await waitAtMost(this.deps.clock, TERMINATE_MS, Promise.allSettled([this.transport.terminateSession()]));
    }
    await this.transport.close();
  }

  private childProcess(): Transport {
    const { command = '', args, env, cwd } = this.settings;
    // Besides `env`, the child gets only HOME, LOGNAME, PATH, SHELL, TERM and USER.
    const options = { command, args, env, cwd, maxBufferSize: LIMITS.agentMessageBytes };
    const transport = new StdioClientTransport({ ...options, stderr: 'pipe' });
    // The library has no hook ahead of its parser. What this throws ends the session, as an oversized message does.
    const buffer = (transport as unknown as { _readBuffer: { append(piece: Buffer): void } })._readBuffer;
    const [append, countValues] = [buffer.append.bind(buffer), valueLimit()];
    buffer.append = (piece) => {
      countValues(piece);
      append(piece);
    };
    transport.stderr?.on('data', (chunk: Buffer) => this.keepStderr(chunk.toString()));
    return transport;
  }

  private keepStderr(printed: string): void {
    this.stderr = (this.stderr + printed).slice(-KEPT_STDERR_CHARS);
  }

  private stderrTail(): string {
    // Masked before it is cut, so that no half of a secret is left.
    const printed = oneLine(this.deps.masker.text(this.stderr)).slice(-SHOWN_STDERR_CHARS);
    return printed && `; it last printed: ${printed.toWellFormed()}`;
  }
}
