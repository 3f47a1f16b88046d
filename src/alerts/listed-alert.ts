import { keyOf } from '../base/hash.js';
import { LIMITS } from '../base/limits.js';
import { isoTime, truncate } from '../base/text.js';
import { filterValues, isRecord, mapValues } from '../base/values.js';
import type { Alert, Labels } from './alert.js';
import { fingerprintOf } from './fingerprint.js';
import { queryIn } from './link-query.js';

/** What one body says of one alert. */
export interface ListedAlert {
  alert: Alert;
  firing: boolean;
  /** Null where the sender gives none. */
  startsAt: number | null;
  endsAt: number | null;
  /** It stands in for an entry that could not be read, which it holds raw. */
  unreadable: boolean;
}

/** Never throws: one odd alert must not cost the rest of its group. */
export function readListedAlert(raw: unknown, groupStatus: unknown, now: number): ListedAlert {
  if (!isRecord(raw)) return unreadable(raw, 'it is not a JSON object', now);
  if (!isRecord(raw.labels)) return unreadable(raw, 'it has no "labels" object', now);
  const { labelsPerAlert: most, labelChars: longest } = LIMITS;
  if (Object.keys(raw.labels).length > most) return unreadable(raw, `it has more than ${most} labels`, now);
  const labels = textsOf(raw.labels);
  const [long] = Object.entries(labels).find(([name, value]) => name.length + value.length > longest) ?? [];
  if (long !== undefined)
    return unreadable(raw, `its label "${truncate(long, 60)}" is longer than ${longest} characters`, now);
  const annotations = textsOf(raw.annotations, LIMITS.annotationChars);
  const startsAt = timeOf(raw.startsAt);
  const status = raw.status ?? groupStatus;
  const link = raw.generatorURL;
  const query = typeof link === 'string' && link && !ABSOLUTE.test(link) ? queryIn(link) : undefined;
  return {
    alert: {
      fingerprint: typeof raw.fingerprint === 'string' && raw.fingerprint ? raw.fingerprint : fingerprintOf(labels),
      labels,
      annotations,
      starts_at: isoTime(startsAt ?? now),
      values: numbersOf(raw.values),
      links: linksOf({
        source: link,
        runbook: annotations.runbook_url ?? annotations.runbook,
        dashboard: raw.dashboardURL || annotations.dashboard_url,
        panel: raw.panelURL,
        silence: raw.silenceURL,
        image: raw.imageURL,
      }),
      ...(query && { query }),
    },
    // Anything but a clear "resolved" counts as firing, so that an odd status cannot hide an alert.
    firing: typeof status !== 'string' || status.trim().toLowerCase() !== 'resolved',
    startsAt,
    endsAt: timeOf(raw.endsAt),
    unreadable: false,
  };
}

function unreadable(raw: unknown, why: string, now: number): ListedAlert {
  const text = JSON.stringify(raw);
  const standIn = {
    fingerprint: keyOf(text),
    labels: { alertname: 'UnreadableAlert' },
    annotations: { summary: `An alert could not be read: ${why}`, raw: text },
  };
  return { ...readListedAlert(standIn, 'firing', now), unreadable: true };
}

/** Scripts that post alerts put numbers and booleans where the real senders put text. */
export function textsOf(raw: unknown, longest: number = Infinity): Labels {
  if (!isRecord(raw)) return {};
  const given = filterValues(raw, (value) => value !== null && value !== undefined);
  return mapValues(given, (value) => truncate(typeof value === 'string' ? value : JSON.stringify(value), longest));
}

function numbersOf(raw: unknown): Alert['values'] {
  if (!isRecord(raw)) return {};
  const read = mapValues(raw, (value) => (typeof value === 'string' && value.trim() ? Number(value) : value));
  return filterValues(read, Number.isFinite) as Alert['values'];
}

const ABSOLUTE = /^https?:\/\//i;

function linksOf(candidates: Record<keyof Alert['links'], unknown>): Alert['links'] {
  const isAbsolute = (url: unknown): boolean => typeof url === 'string' && ABSOLUTE.test(url) && URL.canParse(url);
  return filterValues(candidates, isAbsolute);
}

const RFC_3339 = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)? ?(Z|[+-]\d\d:?\d\d)$/i;

/** Go's zero time, the year 1, means "not set". Any other spelling would be a guess at the time zone or the day. */
function timeOf(raw: unknown): number | null {
  const time = typeof raw === 'string' && RFC_3339.test(raw) ? Date.parse(raw) : NaN;
  return time > 0 && !(raw as string).startsWith('00') ? time : null;
}
