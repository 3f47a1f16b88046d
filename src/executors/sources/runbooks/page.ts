import { unescape } from 'node:querystring';
import { buffer } from 'node:stream/consumers';
import { MIMEType } from 'node:util';
import type { FetchPool } from '../../../base/network/fetch-pool.js';
import { LIMITS } from '../../../base/limits.js';
import { truncate } from '../../../base/text.js';
import { rootCauseOf } from '../../agent/fetch.js';
import { notSentError, outage } from '../../errors.js';
import { prefixOf } from './allowed.js';
import type { Runbook } from './text.js';

const MOST_REDIRECTS = 5;
const TEXT = /^text\/|^application\/(?:xhtml\+xml|json|(?:x-)?(?:yaml|markdown))$/;

/** For messages. A query may hold a token. */
export const shown = ({ origin, pathname }: URL): string => truncate(origin + pathname, 300);

/** Follows a redirect only to where the link itself could have led. */
export async function fetchPage(link: URL, prefixes: URL[], pool: FetchPool, signal: AbortSignal): Promise<Runbook> {
  let url = link;
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    const prefix = prefixOf(url, prefixes);
    if (!prefix) throw notSentError(`${shown(link)} redirects to ${shown(url)}, which is outside \`allow\``);
    const response = await get(url, prefix, pool, signal);
    const location = response.status >= 300 && response.status < 400 && response.headers.get('location');
    const next = location ? URL.parse(location, url.href) : null;
    if (!next) return readPage(url, response);
    await response.body?.cancel();
    url = next;
  }
  throw notSentError(`${shown(link)} redirects more than ${MOST_REDIRECTS} times`);
}

type Reply = Awaited<ReturnType<FetchPool['fetch']>>;

export function get(url: URL, { username, password }: URL, pool: FetchPool, signal: AbortSignal): Promise<Reply> {
  const login = Buffer.from(`${unescape(username)}:${unescape(password)}`).toString('base64');
  const headers = {
    accept: 'text/markdown, text/plain, text/html;q=0.9',
    ...(username + password && { authorization: `Basic ${login}` }),
  };
  const target = url.origin + url.pathname + url.search;
  return pool.fetch(target, { headers, signal, redirect: 'manual' }).catch((error: unknown) => {
    throw outage(`${shown(url)} could not be fetched: ${rootCauseOf(error).message}`);
  });
}

async function readPage(url: URL, { ok, status, headers, body }: Reply): Promise<Runbook> {
  const type = new MIMEType(headers.get('content-type') ?? 'text/plain');
  if (!ok || !body || !TEXT.test(type.essence)) {
    await body?.cancel();
    const problem = `${shown(url)} ${ok && body ? `is ${type.essence}, not text` : `answered ${status}`}`;
    throw status >= 500 || status === 429 ? outage(problem) : notSentError(problem);
  }
  // Counted here, after any decompression.
  const bytes = await buffer(atMost(body, url));
  return {
    text: new TextDecoder(type.params.get('charset') ?? 'utf-8').decode(bytes),
    isHtml: type.subtype.includes('html'),
  };
}

async function* atMost(body: AsyncIterable<Uint8Array>, url: URL): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > LIMITS.runbookBytes) throw notSentError(`${shown(url)} is larger than ${LIMITS.runbookBytes} bytes`);
    yield chunk;
  }
}
