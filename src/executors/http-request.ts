import { validateHeaderName, validateHeaderValue } from 'node:http';
import { unescape } from 'node:querystring';
import { isPlainWord } from '../base/credentials.js';
import { MASK, Masker } from '../base/masker.js';
import { isRecord, toList } from '../base/values.js';
import { notSentError } from './errors.js';

/** An `http` step's or a webhook's config, rendered and expanded. */
export interface HttpConfig {
  method?: unknown;
  url?: unknown;
  query?: unknown;
  headers?: unknown;
  json?: unknown;
  /** Status codes that are good besides 2xx. */
  accept?: unknown;
}

export interface HttpRequest {
  method: string;
  url: URL;
  headers: Record<string, string>;
  body: Buffer | undefined;
  accept: number[];
  /** The method and host. The rest of a URL may be a secret, so this is all that messages show. */
  label: string;
}

/** Throws a `CallError` that names the cause if the request cannot be sent as written. */
export function buildRequest(config: HttpConfig): HttpRequest {
  const method = asText(config.method ?? 'GET').toUpperCase();
  if (!/^[A-Z-]+$/.test(method)) throw notSentError(`${JSON.stringify(method)} is not an HTTP method`);
  const url = buildUrl(config);
  const body = config.json === undefined ? undefined : Buffer.from(JSON.stringify(config.json));
  const headers = Object.fromEntries([
    ['user-agent', 'tocsin'],
    ...(body ? [['content-type', 'application/json']] : []),
    ...entriesOf(config.headers).map(([name, value]) => header(name, asText(value))),
  ]) as Record<string, string>;
  return {
    method,
    url,
    headers,
    body,
    accept: toList(config.accept ?? []).map(Number),
    label: `${method} ${url.host}`,
  };
}

/** Removes the request's own text, which may be secret, from an error page that quotes it. */
export function withoutRequest(text: string, { url, headers }: HttpRequest): string {
  const masker = new Masker();
  const query = url.search.slice(1);
  const credentials = [url.username, url.password].map((part) => unescape(part));
  const pieces = [...url.pathname.split('/'), ...url.searchParams.values()].filter((piece) => !isPlainWord(piece));
  const parts = [...pieces, ...credentials];
  const tokens = Object.entries(headers).flatMap(([name, value]) =>
    /auth|key|token|secret|cookie/.test(name) ? value.split(' ') : [],
  );
  for (const part of [
    ...parts,
    ...parts.map((part) => unescape(part)),
    ...tokens,
    Buffer.from(credentials.join(':')).toString('base64'),
  ])
    masker.add(part);
  for (const whole of [url.pathname, query]) if (whole.length > 1) text = text.replaceAll(whole, MASK);
  return masker.text(text);
}

function buildUrl(config: HttpConfig): URL {
  const url = URL.parse(asText(config.url));
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw notSentError('`url` must be a whole URL that starts with http:// or https://');
  }
  const pairs = entriesOf(config.query).flatMap(([name, values]) =>
    toList(values).map((value) => `${encode(name)}=${encode(asText(value))}`),
  );
  if (pairs.length > 0) url.search = [url.search.slice(1), ...pairs].filter(Boolean).join('&');
  return url;
}

function header(name: string, value: string): [string, string] {
  try {
    validateHeaderName(name);
    validateHeaderValue(name, value);
  } catch {
    throw notSentError(`header ${JSON.stringify(name)} holds a line break or another character that HTTP cannot send`);
  }
  return [name.toLowerCase(), value];
}

function entriesOf(map: unknown): [string, unknown][] {
  return isRecord(map) ? Object.entries(map) : [];
}

function encode(text: string): string {
  return encodeURIComponent(text.toWellFormed());
}

function asText(value: unknown): string {
  if (typeof value === 'string') return value;
  return value === null || value === undefined ? '' : JSON.stringify(value);
}
