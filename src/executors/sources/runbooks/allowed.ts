// Which links may be fetched. They come from alerts and models, so each is judged as the server will read it.
import { unescape } from 'node:querystring';

/** Servers and proxies differ in how often they decode a path. */
const DECODINGS = 3;

/** The parts of a path, or null if any server could take one for a step up. */
export function segmentsOf(path: string): string[] | null {
  let decoded = path;
  for (let round = 0; round < DECODINGS; round++) decoded = unescape(decoded);
  // Tomcat reads "..;" as "..", and Windows ignores spaces after it.
  if (decoded !== unescape(decoded) || /(?:^|[/\\])\.\.[.\s]*(?:$|[/\\;?#])|\p{Cc}/u.test(decoded.normalize('NFKC')))
    return null;
  return unescape(path).split('/').filter(Boolean);
}

/** The prefix that covers this link. `/runbooks` covers `/runbooks/db`, and not `/runbooks-old`. */
export function prefixOf(link: URL, prefixes: readonly URL[]): URL | undefined {
  if (link.username || link.password || !segmentsOf(link.pathname)) return undefined;
  return prefixes.find(({ origin, protocol, pathname, searchParams }) => {
    const folder = pathname.endsWith('/') ? pathname : `${pathname}/`;
    const isUnder = link.pathname === pathname || link.pathname.startsWith(folder);
    const hasQuery = [...searchParams].every(([name, value]) => link.searchParams.getAll(name).join('&') === value);
    return link.protocol === protocol && link.origin === origin && isUnder && hasQuery;
  });
}
