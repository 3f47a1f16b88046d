import { type CallToolResult, type Client, SdkHttpError, type Tool } from '@modelcontextprotocol/client';
import { CallError } from '../../engine/executor.js';
import { outage } from '../errors.js';
import type { RemoteDeps } from '../remote/health.js';
import { rootCauseOf } from './fetch.js';
import { isErrorReply, McpSession, type ServerSettings } from './mcp-session.js';

const LIST_MS = 30_000;
// The step's timeout bounds a tool call. The client's own would end it after a minute.
const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** An MCP server, started when it is needed and again whenever it has died. It throws only `CallError`s. */
export class McpServer {
  private readonly sessions = new Set<McpSession>();
  private latest: McpSession | undefined;
  private isClosed = false;
  private hasRefusedHandshake = false;
  private listed: Tool[] = [];

  constructor(
    private readonly settings: ServerSettings,
    private readonly deps: RemoteDeps,
  ) {}

  /** The config says that it cannot write. */
  get isReadOnly(): boolean {
    return this.settings.read_only;
  }

  /** Every page of the list, asked afresh: that also shows, before any tokens are spent, that the server is alive. */
  async tools(signal: AbortSignal): Promise<Tool[]> {
    const options = { signal, timeout: LIST_MS, cacheMode: 'bypass' } as const;
    const { tools } = await this.send(
      (client) => client.listTools(undefined, options),
      signal,
      () => true,
    );
    this.listed = tools;
    return tools;
  }

  /** An error reply is a result. A call is sent again only when the server turned it away unread. */
  call(name: string, input: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult> {
    // The definition says which inputs also go in headers. With no output schema, a result that breaks it is still read.
    const { inputSchema = { type: 'object' } } = this.listed.find((tool) => tool.name === name) ?? {};
    const options = { signal, timeout: NO_TIMEOUT_MS, toolDefinition: { name, inputSchema } };
    const send = (client: Client): Promise<CallToolResult> =>
      client.callTool({ name, arguments: input }, options).catch((error: unknown) => {
        if (!isErrorReply(error)) throw error;
        return { isError: true, content: [{ type: 'text', text: rootCauseOf(error).message }] };
      });
    return this.send(send, signal, isUnknownSession);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all([...this.sessions].map((session) => session.close()));
  }

  private async send<T>(
    send: (client: Client) => Promise<T>,
    signal: AbortSignal,
    mayRepeat: (error: unknown) => boolean,
  ): Promise<T> {
    for (let isRepeat = false; ; isRepeat = true) {
      const session = await this.session(signal);
      try {
        return await session.request(send);
      } catch (error) {
        if (!signal.aborted) session.retire();
        if (signal.aborted || isRepeat || !mayRepeat(error)) throw this.failure('failed', session, error);
      }
    }
  }

  private async session(signal: AbortSignal): Promise<McpSession> {
    if (this.isClosed) throw outage(`MCP server ${this.settings.name} was shut down`);
    const session = this.latest?.isUsable ? this.latest : this.open();
    try {
      await session.ready(signal);
      return session;
    } catch (error) {
      // A server that speaks only 2026-07-28 or later has no handshake. Asking every server first would start each
      // `command` twice, and wait out those that ignore an unknown request.
      if (!session.negotiates && (isErrorReply(error) || statusOf(error) === 400)) {
        this.hasRefusedHandshake = true;
        return this.session(signal);
      }
      throw this.failure('could not be started', session, error, true);
    }
  }

  private open(): McpSession {
    const session = new McpSession(this.settings, this.deps, this.hasRefusedHandshake);
    this.sessions.add(session);
    void session.ended.then(() => this.sessions.delete(session));
    this.latest = session;
    return session;
  }

  private failure(what: string, session: McpSession, error: unknown, isStart: boolean = false): CallError {
    const { name } = this.settings;
    const { code } = rootCauseOf(error);
    const status = statusOf(error);
    const setting = settingAtFault(code, status);
    const cause = (status ? `HTTP ${status}: ` : '') + session.explain(error);
    const cure = setting ? ` (check mcp_servers.${name}.${setting})` : '';
    const isTurnedAway = code === 'ECONNREFUSED' || (status >= 300 && status < 500 && status !== 408);
    return new CallError(`MCP server ${name} ${what}${cure}: ${cause}`, {
      isRetryable: !setting,
      notSent: isStart || isTurnedAway,
    });
  }
}

function statusOf(error: unknown): number {
  return error instanceof SdkHttpError ? error.status : 0;
}

/** After a restart the protocol prescribes 404. Many servers, the reference one among them, answer 400. */
function isUnknownSession(error: unknown): boolean {
  return [400, 404].includes(statusOf(error));
}

function settingAtFault(code: unknown, status: number): string | undefined {
  if (code === 'ENOENT' || code === 'EACCES') return 'command';
  if (status === 401 || status === 403) return 'headers';
  return (status >= 300 && status < 400) || status === 404 || status === 405 ? 'url' : undefined;
}
