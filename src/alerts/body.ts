import { keyOf } from '../base/hash.js';
import { parseJson, parseJsonInSlices } from '../base/json.js';
import { LIMITS } from '../base/limits.js';
import { inSlices } from '../base/slices.js';
import { messageOf } from '../base/text.js';
import { isRecord } from '../base/values.js';
import type { Source } from './alert.js';
import { readLegacyAlert } from './grafana-legacy.js';
import { type ListedAlert, readListedAlert } from './listed-alert.js';

/** One request from a sender: the present state of one of its groups. */
export interface Body {
  source: Source;
  org: string;
  /** Equal for the bodies of one group from one sender. */
  group: unknown;
  /** The address that the sender gives as its own. */
  externalUrl?: string | undefined;
  alerts: ListedAlert[];
  /** The sender left alerts out, so nothing can be concluded about the group as a whole. */
  truncated: boolean;
}

export class BadBody extends Error {
  override readonly name = 'BadBody';
}

const SHAPES = 'expected the "alerts" list of Alertmanager or Grafana, or the "ruleId" and "state" of legacy Grafana';

export const NEEDS_ALERTMANAGER =
  'tocsin is not an Alertmanager. Point Prometheus at an Alertmanager, and give that a webhook receiver for /webhook here';

export function readJson(bytes: Uint8Array): unknown {
  try {
    return parseJson(new TextDecoder().decode(bytes));
  } catch (error) {
    throw notJson(bytes, error);
  }
}

function notJson({ length }: Uint8Array, error: unknown): BadBody {
  return new BadBody(length > 0 ? `the body cannot be read as JSON: ${messageOf(error)}` : 'the body is empty');
}

/** Reads any of the three senders' bodies, telling them apart by shape. */
export function bodyOf(json: unknown, now: number): Body {
  return bodyWith(json, readAlerts(json, entriesOf(json), now), now);
}

/** `bodyOf` for the service, which has other work to do meanwhile. */
export async function readBody(bytes: Uint8Array, now: number): Promise<Body> {
  const json = await parseJsonInSlices(new TextDecoder().decode(bytes)).catch((error: unknown) => {
    throw notJson(bytes, error);
  });
  const slices = await inSlices(entriesOf(json), (slice) => readAlerts(json, slice, now));
  return bodyWith(json, slices.flat(), now);
}

function entriesOf(json: unknown): unknown[] {
  if (!isRecord(json) || json.alerts === undefined) return [];
  if (!Array.isArray(json.alerts)) throw new BadBody('"alerts" is not a list');
  if (json.alerts.length > LIMITS.alertsPerBody) {
    throw new BadBody(`the body lists ${json.alerts.length} alerts, and the limit is ${LIMITS.alertsPerBody}`);
  }
  return json.alerts;
}

function readAlerts(json: unknown, entries: unknown[], now: number): ListedAlert[] {
  return entries.map((raw) => readListedAlert(raw, (json as Record<string, unknown>).status, now));
}

function bodyWith(json: unknown, alerts: ListedAlert[], now: number): Body {
  if (!isRecord(json)) {
    const isFromPrometheus = Array.isArray(json) && isRecord(json[0]) && 'labels' in json[0];
    throw new BadBody(`the body is not a JSON object; ${SHAPES}${isFromPrometheus ? `. ${NEEDS_ALERTMANAGER}` : ''}`);
  }
  const org = typeof json.orgId === 'number' || typeof json.orgId === 'string' ? String(json.orgId) : '';
  if (json.alerts !== undefined) return groupBody(json, org, alerts);
  if (typeof json.state === 'string' && (json.ruleId ?? json.ruleName) !== undefined) {
    const listed = readLegacyAlert(json, now);
    return { source: 'grafana_legacy', org, group: listed.alert.fingerprint, alerts: [listed], truncated: false };
  }
  const fields = Object.keys(json).slice(0, 10).join(', ').slice(0, 200) || 'none';
  throw new BadBody(
    `the body has an unknown shape (its fields: ${fields}); ${SHAPES}. Remove any custom payload template`,
  );
}

function groupBody(json: Record<string, unknown>, org: string, alerts: ListedAlert[]): Body {
  // A body written by hand may name no group; lumping those together would make each one's alerts vanish from the next.
  const named = [json.groupKey, json.groupLabels].find((name) => (isRecord(name) ? Object.keys(name).length : name));
  const groupKey = named ?? keyOf(alerts.map(({ alert }) => alert.fingerprint).sort());
  return {
    source: org !== '' || json.version === '1' ? 'grafana' : 'alertmanager',
    org,
    group: [json.receiver ?? '', groupKey],
    externalUrl: typeof json.externalURL === 'string' ? json.externalURL : undefined,
    alerts,
    // A group that fires and lists nothing has left all its alerts out.
    truncated: Number(json.truncatedAlerts) > 0 || (alerts.length === 0 && json.status !== 'resolved'),
  };
}
