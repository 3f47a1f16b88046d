// Requests to the API server: paging, retries, and errors that say whether anything was done.
import { getHeapStatistics } from 'node:v8';
import { type Clock, sleep, withDeadline } from '../../../base/clock.js';
import { tryParseJson } from '../../../base/json.js';
import { connectErrorIn } from '../../../base/network/connect-error.js';
import { certificateCure } from '../../../base/network/trust.js';
import { oneLine, truncate } from '../../../base/text.js';
import { CallError } from '../../../engine/executor.js';
import { rootCauseOf } from '../../agent/fetch.js';
import { retryAfterMs } from '../../errors.js';
import type { Connection } from './connection.js';
import { type Kind, pathOf } from './kinds.js';
import type { KubeObject, Objects } from './objects.js';

const PAGE = 500;
const MOST_OBJECTS = 10_000;
/** Of one list as JSON. Parsed, it takes over twice that, and an earlier look's list may still be held. */
const MOST_CHARS = getHeapStatistics().heap_size_limit / 10;
const TRIES = 3;
const LONGEST_PAUSE_MS = 2000;

type Query = Record<string, string | number | boolean | undefined>;
type ObjectOf<Of extends Kind> = Of extends keyof Objects ? Objects[Of] : KubeObject;

interface Request {
  query?: Query;
  method?: 'PATCH' | 'POST';
  /** The type of a patch is its media type. */
  type?: string;
  body?: unknown;
}

/** The server answered, with a no. */
export class ApiError extends CallError {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message, { isRetryable: status >= 500 || status === 429 || status === 409, notSent: status < 500 });
  }
}

export class KubeApi {
  constructor(
    private readonly connection: Connection,
    readonly clock: Clock,
  ) {}

  within<T>(ms: number, signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return withDeadline(this.clock, { ms, signal }, work);
  }

  get<Of extends Kind>(
    kind: Of,
    namespace: string | undefined,
    name: string,
    signal: AbortSignal,
  ): Promise<ObjectOf<Of>> {
    return this.json(pathOf(kind, namespace, name), {}, signal);
  }

  /** `cut` says why the list is not whole. Only a failure of the first page rejects. */
  async list<Of extends Kind>(
    kind: Of,
    namespace: string | undefined,
    { most = MOST_OBJECTS, ...selectors }: { labelSelector?: string; fieldSelector?: string; most?: number },
    signal: AbortSignal,
  ): Promise<{ items: ObjectOf<Of>[]; cut?: string }> {
    const items: KubeObject[] = [];
    const result = (cut?: string): { items: ObjectOf<Of>[]; cut?: string } => ({ items: items as ObjectOf<Of>[], cut });
    let next: string | undefined;
    let chars = 0;
    // A page may hold fewer than were asked for, even none.
    for (let pages = 0; items.length < most && pages < (4 * MOST_OBJECTS) / PAGE; pages++) {
      const query = { ...selectors, limit: Math.min(PAGE, most - items.length), continue: next };
      try {
        const page = await this.json<{ items: KubeObject[] | null; metadata?: { continue?: string } }>(
          pathOf(kind, namespace),
          { query },
          signal,
        );
        for (const item of page.items ?? []) {
          // It is often half of an object, and nothing here reads it.
          delete item.metadata.managedFields;
          items.push(item);
        }
        next = page.metadata?.continue;
        const pageChars = next ? JSON.stringify(page.items ?? []).length : 0;
        chars += pageChars;
        if (next && chars + pageChars > MOST_CHARS) return result(`only the first ${items.length}, for want of memory`);
      } catch (error) {
        if (pages === 0) throw error;
        return result(`only the first ${items.length}, then ${rootCauseOf(error).message}`);
      }
      if (!next) return result();
    }
    return result(`only the first ${items.length}`);
  }

  async json<T>(path: string, request: Request, signal: AbortSignal): Promise<T> {
    const text = await this.text(path, request, signal);
    try {
      return JSON.parse(text) as T;
    } catch {
      const message = `${this.connection.account.cluster.server} does not answer as a Kubernetes API server does`;
      throw new CallError(message, { isRetryable: false, notSent: false });
    }
  }

  /** A write is repeated only when the server turned it away unread: for an old token, or for its load. */
  async text(path: string, request: Request, signal: AbortSignal): Promise<string> {
    for (let tries = 1; ; tries++) {
      const { status, retryAfter, text } = await this.send(path, request, signal).catch((error: unknown) => {
        // A connection that was kept open may have been closed at the other end. A read is safe to send again.
        if (request.method || signal.aborted || !(error instanceof CallError) || error.failure.notSent) throw error;
        return this.send(path, request, signal);
      });
      if (status < 300) return text;
      if (status === 401 && tries === 1) this.connection.forget();
      else if (status === 429 && tries < TRIES)
        await sleep(this.clock, Math.min(retryAfter ?? 1000, LONGEST_PAUSE_MS), signal);
      else throw refusal(status, text);
    }
  }

  private async send(
    path: string,
    { query = {}, method, type = 'application/json', body }: Request,
    signal: AbortSignal,
  ): Promise<{ status: number; retryAfter?: number; text: string }> {
    const { server, headers, pool, hasOwnCa } = await this.connection.session(signal);
    const url = new URL(server + path);
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) url.searchParams.set(name, String(value));
    try {
      const response = await pool.fetch(url, {
        method,
        headers: {
          ...headers,
          accept: 'application/json, */*',
          'user-agent': 'tocsin',
          ...(method && { 'content-type': type }),
        },
        body: JSON.stringify(body),
        redirect: 'manual',
        signal,
      });
      const retryAfter = retryAfterMs(response.headers.get('retry-after'), this.clock.now());
      return { status: response.status, retryAfter, text: await response.text() };
    } catch (error) {
      const unconnected = connectErrorIn(error);
      // The certificates in the kubeconfig may have been renewed since.
      if (unconnected) this.connection.forget();
      // The usual cure, `tls.ca_file`, does not count for such a cluster.
      const message =
        hasOwnCa && unconnected && certificateCure(unconnected.code)
          ? `${unconnected.reason}; only the cluster's own CA is trusted for it`
          : (unconnected ?? rootCauseOf(error)).message;
      throw new CallError(`the API server at ${url.host}: ${message}`, {
        isRetryable: true,
        notSent: unconnected !== undefined,
      });
    }
  }
}

function refusal(status: number, text: string): ApiError {
  const { message = text } = Object(tryParseJson(text)) as { message?: string };
  const words = status === 401 ? 'the credentials are not accepted' : truncate(oneLine(message), 500);
  return new ApiError(status, `HTTP ${status}: ${words}`);
}
