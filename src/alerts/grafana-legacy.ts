import { keyOf } from '../base/hash.js';
import { isRecord } from '../base/values.js';
import { type ListedAlert, readListedAlert, textsOf } from './listed-alert.js';

// `no_data` and states that we do not know fire: somebody should look.
const QUIET_STATES = new Set(['ok', 'paused', 'pending']);

/** Legacy Grafana sends one rule a request, with no fingerprint and no times. */
export function readLegacyAlert(body: Record<string, unknown>, now: number): ListedAlert {
  const matches = Array.isArray(body.evalMatches) ? body.evalMatches.filter(isRecord) : [];
  const { id = '', name } = textsOf({ id: body.ruleId, name: body.ruleName });
  const unified = {
    status: QUIET_STATES.has(String(body.state).trim().toLowerCase()) ? 'resolved' : 'firing',
    // Its test button sends rule 0, and so do scripts that imitate it.
    fingerprint: keyOf(id === '' || id === '0' ? [name] : id).slice(0, 16),
    labels: { ...textsOf(body.tags), alertname: body.ruleName ?? body.title },
    annotations: { summary: body.message ? body.message : body.title, state: body.state },
    values: Object.fromEntries(matches.map(({ metric, value }) => [typeof metric === 'string' ? metric : '', value])),
    generatorURL: body.ruleUrl,
    imageURL: body.imageUrl,
  };
  return readListedAlert(unified, null, now);
}
