// What a log says went wrong, in the words of operating systems, runtimes and common protocols.

import { excerpt } from '../excerpt.js';

const LONGEST_LINE = 2000;

/** In the order in which they are tried on a line. `isOwn` unless a fault elsewhere would say the same. */
export const SIGNS = {
  rbac: {
    isOwn: true,
    says: 'its service account lacks a permission',
    pattern: /forbidden: User \\?"system:serviceaccount:/,
  },
  memory: {
    isOwn: true,
    says: 'it runs out of memory',
    pattern: /OutOfMemory|out of memory|cannot allocate memory|OOM command not allowed/i,
  },
  disk: {
    isOwn: true,
    says: 'its disk is full',
    pattern: /no space left on device|\bENOSPC\b|disk quota exceeded|disk (is )?full/i,
  },
  files: { isOwn: true, says: 'it runs out of file descriptors', pattern: /too many open files|\bEMFILE\b/i },
  port: {
    isOwn: true,
    says: 'its port is taken',
    pattern: /address (already )?in use|\bEADDRINUSE\b|\bport\b.{0,20} already (be )?in use/i,
  },
  login: {
    isOwn: true,
    says: 'its credentials are refused',
    pattern: /access denied for user|authentication failed|\bNOAUTH\b|WRONGPASS|ACCESS_REFUSED|login failed for user/i,
  },
  access: {
    isOwn: true,
    says: 'it may not use a file',
    pattern: /permission denied|\bEACCES\b|read-only file system|\bEROFS\b|AccessDeniedException: \//i,
  },
  tls: {
    isOwn: false,
    says: 'a TLS certificate is not accepted',
    pattern: /x509: |certificate (has expired|verify failed)|PKIX path|CERT_HAS_EXPIRED/i,
  },
  crowded: {
    isOwn: false,
    says: 'a server has no connections left',
    pattern: /too many (connections|clients)|max number of clients|connection slots are reserved/i,
  },
  readOnly: {
    isOwn: false,
    says: 'a server refuses writes',
    pattern: /read-only (option|transaction|mode)|READONLY You can't|not (writable )?primary/i,
  },
  dns: {
    isOwn: false,
    says: 'a name does not resolve',
    pattern:
      /no such host|UnknownHost|\bENOTFOUND\b|EAI_AGAIN|name or service not known|name resolution|(not|n't|unable to|failed to) (resolve|translate) (host|name|address|dns)|NXDOMAIN|name resolver error|dns resolution failed|lookup \S+ on \S+:53|host not found|bad address '/i,
  },
  connection: {
    isOwn: false,
    says: 'it cannot connect',
    pattern:
      /connection refused|ECONNREFUSED|no route to host|EHOSTUNREACH|network is unreachable|dial tcp .{0,100}timeout|connect(ion)? timed out|\bETIMEDOUT\b|(not|n't|unable to|failed to|n't able to) connect|no healthy upstream|upstream connect error|communications link failure/i,
  },
} as const;

export type Sign = keyof typeof SIGNS;

export interface Said {
  sign: Sign;
  /** The last that says it. */
  line: string;
  count: number;
}

const ANY_SIGN = new RegExp(
  Object.values(SIGNS)
    .map(({ pattern }) => pattern.source)
    .join('|'),
  'i',
);
const STACK_FRAME = /^\s*at [\w$.<>]+ ?\(|^\s+(at |File "|\.\.\. \d+ )|^\t/;
const GOT_GOING =
  /(?<!(?:request|job|task|call|not) )\b(started|listening|(re)?connected|established|ready (to|for)|serving)\b/i;
const FATAL = /\b(panic|fatal|emerg|critical)\b|^Caused by: |^[\w.]*(Error|Exception)(:|$)/i;
const ERROR = /error|exception|fail|invalid|missing|cannot|unable|denied|not found|no such/i;

const ERROR_LEVEL =
  /\b(ERROR|FATAL|SEVERE)\b|(level|severity)"?[=:] ?"?(error|fatal)\b|\[error\]|^E\d{4} |^[\w.]*(Error|Exception):/;

/** Lines that differ only in their numbers and ids say the same. */
const gistOf = (line: string): string => line.replace(/[\w-]+/g, (word) => (/\d/.test(word) ? '' : word));

/** One for each thing that is said, the last first, back to where the program said that it had got going. */
export function signsIn(whole: string[]): Said[] {
  const lines = whole.map((line) => line.slice(0, LONGEST_LINE)).filter((line) => !STACK_FRAME.test(line));
  // A program says so once. What it says for each request is no news of that kind.
  const starts = lines.filter((line) => GOT_GOING.test(line) && !ANY_SIGN.test(line) && !ERROR.test(line));
  const gists = starts.map(gistOf);
  const start = starts.findLast(
    (_, index) => gists.indexOf(gists[index] ?? '') === gists.lastIndexOf(gists[index] ?? ''),
  );
  const found = new Map<string, Said>();
  for (const line of lines.slice(start === undefined ? 0 : lines.lastIndexOf(start)).reverse()) {
    const sign = ANY_SIGN.test(line) && (Object.keys(SIGNS) as Sign[]).find((name) => SIGNS[name].pattern.test(line));
    if (!sign) continue;
    const said = found.get(gistOf(line)) ?? { sign, line: line.trim(), count: 0 };
    said.count++;
    found.set(gistOf(line), said);
  }
  return [...found.values()];
}

/** By the level that the line gives itself. */
export function isError(line: string): boolean {
  return ERROR_LEVEL.test(line.slice(0, LONGEST_LINE));
}

/** Whether an error with none of the signs could still come from something that the program calls. */
export function isAboutOthers(line: string): boolean {
  return /timeout|timed out|deadline|unavailable|connect|waiting|upstream|\b50[234]\b/i.test(line);
}

/** The line that best says why a program ended, if any does. */
export function lastWords(lines: string[]): string | undefined {
  const telling = lines
    .map((line) => line.slice(0, LONGEST_LINE))
    .filter((line) => !STACK_FRAME.test(line))
    .slice(-30);
  return (telling.findLast((line) => FATAL.test(line)) ?? telling.findLast((line) => ERROR.test(line)))?.trim();
}

/** At most about `most` characters of a line, with any sign in it. */
export function shortened(line: string, most: number): string {
  const at = line.length > most ? line.search(ANY_SIGN) : -1;
  return excerpt(line, most, at === -1 ? undefined : at);
}
