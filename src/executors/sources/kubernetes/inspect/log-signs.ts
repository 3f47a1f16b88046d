// What a log says went wrong, in the words of operating systems, runtimes and common protocols.
import type { Workload } from './workloads.js';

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
    pattern: /no space left on device|ENOSPC|disk quota exceeded|disk (is )?full/i,
  },
  files: { isOwn: true, says: 'it runs out of file descriptors', pattern: /too many open files|EMFILE/i },
  port: {
    isOwn: true,
    says: 'its port is taken',
    pattern: /address (already )?in use|EADDRINUSE|port \d+ (is|was) already in use/i,
  },
  login: {
    isOwn: true,
    says: 'its credentials are refused',
    pattern: /access denied for user|authentication failed|NOAUTH|WRONGPASS|ACCESS_REFUSED|login failed for user/i,
  },
  access: {
    isOwn: true,
    says: 'it may not use a file',
    pattern: /permission denied|EACCES|read-only file system|EROFS|AccessDeniedException: \//i,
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
      /no such host|UnknownHost|ENOTFOUND|EAI_AGAIN|name or service not known|name resolution|(not|n't|unable to|failed to) (resolve|translate host)|NXDOMAIN|name resolver error|dns resolution failed|lookup \S+ on \S+:53|host not found|bad address '/i,
  },
  connection: {
    isOwn: false,
    says: 'it cannot connect',
    pattern:
      /connection refused|ECONNREFUSED|no route to host|EHOSTUNREACH|network is unreachable|dial tcp .{0,100}timeout|connect(ion)? timed out|ETIMEDOUT|(not|n't|unable to|failed to|n't able to) connect|no healthy upstream|upstream connect error|communications link failure/i,
  },
} as const;

export type Sign = keyof typeof SIGNS;

export interface Complaint {
  sign: Sign;
  /** The last that says it. */
  line: string;
  count: number;
  /** Nothing after it says that the program got going. */
  isCurrent: boolean;
}

export type Complaints = Map<Workload, Complaint[]>;

const ANY_SIGN = new RegExp(
  Object.values(SIGNS)
    .map(({ pattern }) => pattern.source)
    .join('|'),
  'i',
);
const STACK_FRAME = /^\s+(at |File "|\.\.\. \d+ )|^\t/;
const GOT_GOING = /\b(started|listening|(re)?connected|established|ready (to|for)|serving)\b/i;
const FATAL = /\b(panic|fatal|emerg|critical)\b|^Caused by: |^[\w.]*(Error|Exception)\b/i;
const ERROR = /error|exception|fail|invalid|missing|cannot|unable|denied|not found|no such/i;

/** One for each thing that is said, the last first. Lines that differ only in their numbers say the same. */
export function complaintsIn(lines: string[]): Complaint[] {
  const complaints = new Map<string, Complaint>();
  let isCurrent = true;
  for (const whole of lines.toReversed()) {
    const line = whole.slice(0, LONGEST_LINE);
    if (STACK_FRAME.test(line)) continue;
    const sign = ANY_SIGN.test(line)
      ? (Object.keys(SIGNS) as Sign[]).find((name) => SIGNS[name].pattern.test(line))
      : undefined;
    if (!sign) {
      isCurrent &&= !GOT_GOING.test(line);
      continue;
    }
    const gist = line.replace(/[\w-]*\d[\w-]*/g, '');
    const complaint = complaints.get(gist) ?? { sign, line: line.trim(), count: 0, isCurrent };
    complaint.count++;
    complaints.set(gist, complaint);
  }
  return [...complaints.values()];
}

/** The line that best says why a program ended, if any does. */
export function lastWords(lines: string[]): string | undefined {
  const telling = lines
    .map((line) => line.slice(0, LONGEST_LINE))
    .filter((line) => !STACK_FRAME.test(line))
    .slice(-30);
  return (telling.findLast((line) => FATAL.test(line)) ?? telling.findLast((line) => ERROR.test(line)))?.trim();
}

/** The part of a long line that has the complaint in it. */
export function excerpt(line: string, most: number): string {
  const start = line.length > most ? Math.max(0, Math.min(line.search(ANY_SIGN) - most / 2, line.length - most)) : 0;
  // A word that is cut in two could be a credential that is no longer known for one.
  const part = line.slice(start, start + most);
  const kept = (start > 0 ? part.replace(/^\S*/, '…') : part).replace(
    start + most < line.length ? /\s\S*$/ : /$^/,
    ' …',
  );
  return kept.toWellFormed();
}
