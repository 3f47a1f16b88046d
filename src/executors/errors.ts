import { CallError } from '../engine/executor.js';

/** Providers' errors that come as 429 and are no rate limit, or as Anthropic's 400 for want of credit. Gemini says "quota" of its ordinary limits, so that word proves nothing. */
export const NO_WAIT_MENDS =
  /insufficient_quota|exceeded_current_quota|billing_not_active|spend_limit|credit balance is too low|Request too large for|PerDay|tokens per day,/;

/** Nothing was done, and asking again would get the same answer. */
export function notSentError(message: string): CallError {
  return new CallError(message, { isRetryable: false, notSent: true });
}

/** No source serves this alert or this link. An optional step is then skipped. */
export class NotServed extends CallError {
  constructor(message: string) {
    super(message, { isRetryable: false, notSent: true });
  }
}

/** Nothing was done, and it may work later. */
export function outage(message: string, retryAfterMs?: number): CallError {
  return new CallError(message, { isRetryable: true, notSent: true, retryAfterMs });
}

/** A `Retry-After` header, which holds seconds or a date, as a wait from `now`. */
export function retryAfterMs(header: unknown, now: number): number | undefined {
  if (typeof header !== 'string') return undefined;
  if (/^\d+(\.\d+)?$/.test(header)) return Number(header) * 1000;
  // Date.parse would read a stray number such as "-1" as a year.
  const date = /^[a-z]{3}/i.test(header) ? Date.parse(header) : NaN;
  return Number.isNaN(date) ? undefined : Math.max(0, date - now);
}
