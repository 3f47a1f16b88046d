// Which proxy a URL goes through, by the usual variables. The HTTP libraries each read them in a way of their own.
import { BlockList, isIP } from 'node:net';
import { unescape } from 'node:querystring';
import type { Env } from '../variables.js';
import { ConnectError } from './connect-error.js';

export interface Proxy {
  url: URL;
  /** What signs in to it. */
  headers: Record<string, string>;
}

const LOOPBACK = /^(?:(?:.+\.)?localhost|127(?:\.\d+){3}|0\.0\.0\.0|::1?)$/;
const FOR_TLS = ['HTTPS_PROXY', 'ALL_PROXY', 'HTTP_PROXY'];
const FOR_PLAIN = ['HTTP_PROXY', 'ALL_PROXY'];

export const isSecure = (url: URL): boolean => url.protocol === 'https:' || url.protocol === 'wss:';
export const portOf = (url: URL): number => Number(url.port || (isSecure(url) ? 443 : 80));
/** Without the brackets of an IPv6 address. */
export const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, '');

const setting = (env: Env, name: string): string => (env[name.toLowerCase()] || env[name] || '').trim();

/** The variable that names this URL's proxy. Undefined for a direct connection. */
export function proxyVariable(target: URL, env: Env): string | undefined {
  const host = hostOf(target).replace(/\.$/, '');
  const name = LOOPBACK.test(host)
    ? undefined
    : (isSecure(target) ? FOR_TLS : FOR_PLAIN).find((each) => setting(env, each));
  if (!name) return undefined;
  const exempt = setting(env, 'NO_PROXY')
    .toLowerCase()
    .split(/[\s,]+/);
  return exempt.some((entry) => entry && covers(entry, host, portOf(target))) ? undefined : name;
}

/** Throws a `ConnectError` if that variable names no HTTP proxy. */
export function proxyFor(target: URL, env: Env): Proxy | null {
  const name = proxyVariable(target, env);
  if (!name) return null;
  const written = setting(env, name);
  const url = URL.parse(written.includes('://') ? written : `http://${written}`);
  // The value is not quoted, since it may hold a password.
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new ConnectError(
      `${name} names no HTTP proxy`,
      'ERR_INVALID_URL',
      'give it an http:// or https:// URL, with any password percent-encoded',
    );
  }
  const login = Buffer.from(`${unescape(url.username)}:${unescape(url.password)}`).toString('base64');
  return { url, headers: url.username ? { 'proxy-authorization': `Basic ${login}` } : {} };
}

/** An entry is `*`, a domain with all that is under it, an address or a range. A domain or address may have a port. */
function covers(entry: string, host: string, port: number): boolean {
  const [, name = entry, onlyPort] = /^([^:]+|\[.+\]):(\d+)$/.exec(entry) ?? [];
  if (onlyPort && Number(onlyPort) !== port) return false;
  if (name === '*') return true;
  const [start = '', bits] = name.replace(/[[\]]/g, '').split('/');
  if (isIP(start)) return isInRange(host, start, bits);
  return `.${host}`.endsWith(`.${name.replace(/^\*?\.?|\.$/g, '')}`);
}

function isInRange(host: string, start: string, bits: string | undefined): boolean {
  const [family, length] = isIP(start) === 6 ? (['ipv6', 128] as const) : (['ipv4', 32] as const);
  const prefix = bits === undefined ? length : /^\d+$/.test(bits) ? Number(bits) : Infinity;
  if (isIP(host) !== isIP(start) || prefix > length) return false;
  const range = new BlockList();
  range.addSubnet(start, prefix, family);
  return range.check(host, family);
}
