// What a series measures, read from the words that exporters and client libraries conventionally use.
import type { Labels } from '../../../../alerts/alert.js';

export type Meaning = 'health' | 'failures' | 'latency' | 'usage' | 'requests' | 'traffic' | 'other';

const anyWord = (words: string): RegExp => new RegExp(`(?:^|_)(?:${words})(?:_|$)`);

const HEADROOM = anyWord('free|avail|available|idle');

/** The first that fits decides, so that `cpu_seconds` is no latency and `request_errors` is no traffic. */
const MEANINGS: [Meaning, RegExp][] = [
  ['failures', anyWord('err|errors?|errs|fail[a-z]*|faults?|exceptions?|5xx|timeouts|restarts?|oom[a-z]*|panics?')],
  [
    'failures',
    anyWord('drop(?:s|ped)?|reject[a-z]*|refused|unavailable|unhealthy|evict[a-z]*|deadlocks?|retrans[a-z]*'),
  ],
  ['failures', anyWord('waiting_reason')],
  ['health', anyWord('replicas_available|number_available')],
  ['other', anyWord('limits?|quota|spec|capacity|gc|scrape|uptime|resource_requests')],
  ['usage', HEADROOM],
  ['usage', anyWord('cpu|mem|memory|heap|rss|throttl[a-z]*|disk[a-z]*|fs|io|iowait|load\\d*|pressure|utili[sz]ation')],
  ['usage', anyWord('queued?|backlog|lag|pending|waiting|threads|goroutines|fds|sockets?|connections')],
  ['latency', /latenc|duration|delay|(?:response|request|processing|query)_time|_(?:milli)?seconds(?:_sum)?$|_ms$/],
  ['health', anyWord('up|success[a-z]*|availability|ready|healthy')],
  ['traffic', anyWord('network|bytes|size|packets')],
  ['requests', anyWord('requests?|rps|qps|ops|calls|throughput|workload|handled')],
];

/** Constants, timestamps, and what Prometheus records about alerts, which would only repeat the alert. */
const UNINFORMATIVE =
  /^ALERTS|_info$|_labels$|_created$|timestamp|_last_seen$|(?:start|boot|node|completion|last_\w*)_time/;
const OUTCOME_LABEL = /(?:^|_)(?:code|status|outcome|result)(?:_|$)/i;
const FAILED_OUTCOME = /^5(?:\d\d|xx)$|error|fail|timeout|unavailable|internal|deadline|exhausted/i;

export function meaningOf(metric: string): Meaning {
  const words = wordsOf(metric);
  return MEANINGS.find(([, pattern]) => pattern.test(words))?.[0] ?? 'other';
}

/** Whether it measures the opposite of its meaning: what is left of a resource, or that something is not ready. */
export function isInverse(meaning: Meaning, metric: string, { mode, state, condition = 'true' }: Labels): boolean {
  if (meaning === 'health') return condition !== 'true';
  return meaning === 'usage' && HEADROOM.test(wordsOf(`${metric} ${mode ?? state ?? ''}`));
}

function wordsOf(name: string): string {
  return name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .replace(/[^a-z\d]+/gi, '_')
    .toLowerCase();
}

export function isInformative(metric: string): boolean {
  return !UNINFORMATIVE.test(metric);
}

export function isOutcomeLabel(name: string): boolean {
  return OUTCOME_LABEL.test(name);
}

/** Whether the series counts requests that failed, as `code="503"` does. */
export function countsFailures(labels: Labels): boolean {
  return Object.entries(labels).some(([name, value]) => isOutcomeLabel(name) && FAILED_OUTCOME.test(value));
}
