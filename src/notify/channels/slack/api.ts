// Slack's Web API with one request for each call: the outbox decides what is tried again, and when.
import { type Logger, LogLevel, type WebAPICallResult, WebClient, type WebClientOptions } from '@slack/web-api';
import type { Clock } from '../../../base/clock.js';
import { type FetchPool, fetchPool } from '../../../base/network/fetch-pool.js';
import type { Log } from '../../../base/log.js';
import type { Config } from '../../../config/types.js';
import { faultOf, SlackFault } from './errors.js';
import { Pacer } from './pacer.js';

/** The calls that Slack allows in a minute, and how many of them may go at once. */
const RATES = {
  'chat.postMessage': [240, 10],
  'chat.update': [50, 6],
  'chat.postEphemeral': [100, 20],
  'conversations.history': [50, 5],
  'conversations.replies': [50, 5],
  'conversations.list': [20, 10],
  'usergroups.users.list': [20, 10],
  'apps.connections.open': [50, 5],
  'views.open': [100, 20],
  'auth.test': [100, 10],
  'files.getUploadURLExternal': [100, 10],
  'files.completeUploadExternal': [100, 10],
} as const;

type Method = keyof typeof RATES;
type Arguments = Record<string, unknown>;

/** The libraries' own logs go to debug, since each fault is reported where it is handled. Theirs hold payloads. */
function loggerFor(log: Log): Logger {
  const pass = (message: unknown): void => log.debug(`slack: ${String(message)}`);
  const drop = (): void => undefined;
  return {
    debug: drop,
    info: drop,
    warn: pass,
    error: pass,
    setLevel: drop,
    setName: drop,
    getLevel: () => LogLevel.WARN,
  };
}

export class SlackApi {
  private readonly pool: FetchPool;
  readonly options: WebClientOptions & { logger: Logger };
  private readonly client: WebClient;
  private readonly pacers = new Map<Method, Pacer>();
  /** The token's, as Slack's last answer listed them. */
  scopes: string[] | undefined;

  constructor(
    { slack: settings, network }: Pick<Config, 'slack' | 'network'>,
    private readonly clock: Clock,
    log: Log,
    private readonly timeout: number,
  ) {
    this.pool = fetchPool(network);
    this.options = {
      slackApiUrl: settings.api_url ?? 'https://slack.com/api/',
      retryConfig: { retries: 0 },
      rejectRateLimitedCalls: true,
      timeout,
      logger: loggerFor(log),
      fetch: this.pool.fetch,
    };
    this.client = new WebClient(settings.bot_token, this.options);
  }

  pacer(method: Method): Pacer {
    const [perMinute, burst] = RATES[method];
    const pacer = this.pacers.get(method) ?? new Pacer(this.clock, Math.ceil(60_000 / (perMinute - burst)), burst);
    this.pacers.set(method, pacer);
    return pacer;
  }

  /** For a caller that has taken its turn from the method's pacer. Rejects with a `SlackFault`. */
  async send<Reply = object>(method: Method, args: Arguments): Promise<Reply & WebAPICallResult> {
    try {
      const reply = await this.client.apiCall(method, args);
      this.scopes = reply.response_metadata?.scopes ?? this.scopes;
      return reply as Reply & WebAPICallResult;
    } catch (error) {
      const fault = faultOf(error);
      if (fault.retryAfterMs) this.pacer(method).holdFor(fault.retryAfterMs);
      throw fault;
    }
  }

  async call<Reply = object>(method: Method, args: Arguments, signal: AbortSignal): Promise<Reply & WebAPICallResult> {
    await this.pacer(method).take(0, signal);
    return this.send(method, args);
  }

  /** Resolves to the file's id. It is shared in no channel, so only a message that shows it lets people see it. */
  async upload(filename: string, body: Uint8Array, signal: AbortSignal): Promise<string> {
    const { upload_url, file_id } = await this.call<Record<'upload_url' | 'file_id', string>>(
      'files.getUploadURLExternal',
      { filename, length: body.length },
      signal,
    );
    // `close` ends it at a shutdown. Node 20 may collect a timeout that only `AbortSignal.any` holds.
    const deadline = AbortSignal.timeout(this.timeout);
    const headers = { 'content-type': 'application/octet-stream' };
    const response = await this.pool.fetch(upload_url, { method: 'POST', headers, body, signal: deadline });
    await response.body?.cancel();
    if (!response.ok) throw new SlackFault('other', `HTTP ${response.status}`);
    await this.call('files.completeUploadExternal', { files: [{ id: file_id, title: filename }] }, signal);
    return file_id;
  }

  /** Each page of a listing, up to `most` of them. With no signal, they are asked for without pacing, until Slack refuses. */
  async *pages<Reply>(
    method: Method,
    args: Arguments,
    most: number,
    signal: AbortSignal | null,
  ): AsyncGenerator<Awaited<Reply>> {
    let cursor: string | undefined;
    for (let count = 0; count < most; count++) {
      if (signal) await this.pacer(method).take(0, signal);
      const page = await this.send<Reply>(method, { ...args, cursor });
      yield page as Awaited<Reply>;
      cursor = page.response_metadata?.next_cursor;
      if (!cursor) return;
    }
  }

  async close(): Promise<void> {
    await this.pool.close();
  }
}
