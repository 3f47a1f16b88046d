import { tryParseJson } from '../base/json.js';
import { nearest } from '../base/nearest.js';
import { own } from '../base/values.js';

export type Labels = Record<string, string>;

/** One alert, as pipelines and the API see it. */
export interface Alert {
  fingerprint: string;
  labels: Labels;
  annotations: Labels;
  /** ISO 8601, in UTC. */
  starts_at: string;
  /** Grafana's query results, by query id or series. */
  values: Record<string, number>;
  /** Absolute http(s) URLs only. */
  links: Partial<Record<'source' | 'runbook' | 'dashboard' | 'panel' | 'silence' | 'image', string>>;
  /** The PromQL of a source link that is relative, and so is not in `links`. */
  query?: string;
}

export type Source = 'alertmanager' | 'grafana' | 'grafana_legacy' | 'manual' | 'schedule';

/** Its alert was made up for a run, and so says nothing of what fires. */
export function isMadeUp(source: Source): boolean {
  return source === 'manual' || source === 'schedule';
}

/** One line that says what is wrong. Never empty: an alert may have neither annotations nor a name. */
export function summaryOf({ labels, annotations }: Pick<Alert, 'labels' | 'annotations'>): string {
  const failure = evaluationFailure({ labels, annotations });
  if (failure) return failure;
  const told = [annotations.summary, annotations.description, annotations.message, labels.alertname];
  const spelled = (): string =>
    Object.entries(labels)
      .map(([name, value]) => `${name}=${value}`)
      .join(', ');
  return told.find((text) => text?.trim()) ?? (spelled() || 'An alert with no labels');
}

/** What to say in place of a Grafana rule's own text, which claims that its condition holds when nobody knows. */
export function evaluationFailure({ labels, annotations }: Pick<Alert, 'labels' | 'annotations'>): string | null {
  const standIn = /^Datasource(Error|NoData)$/.exec(labels.alertname ?? '')?.[1];
  // A rule may be set to fire under its own name, and legacy Grafana says it in `state`.
  const state = standIn ?? annotations.grafana_state_reason ?? (annotations.state === 'no_data' ? 'NoData' : '');
  if (!/\b(?:Error|NoData)\b/.test(state)) return null;
  const name = standIn ? labels.rulename : labels.alertname;
  const rule = name ? `the rule "${name}"` : 'a rule';
  return state.includes('Error') ? `Grafana could not evaluate ${rule}.` : `Grafana got no data for ${rule}.`;
}

/** The labels that all of these alerts share. */
export function commonLabels(alerts: readonly Pick<Alert, 'labels'>[]): Labels {
  const shared = Object.entries(alerts[0]?.labels ?? {});
  return Object.fromEntries(shared.filter(([name, value]) => alerts.every((alert) => alert.labels[name] === value)));
}

/** A missing label counts as empty. A wanted value that is a JSON list is also met by any of its items. */
export function hasLabels({ labels }: Pick<Alert, 'labels'>, wanted: Labels): boolean {
  return Object.entries(wanted).every(([name, value]) => isWanted(own(labels, name) ?? '', value));
}

function isWanted(value: string, wanted: string): boolean {
  if (value === wanted) return true;
  const items = wanted.startsWith('[') && tryParseJson(wanted);
  return Array.isArray(items) && items.some((item) => String(item) === value);
}

/** A misspelled `labels` or `annotations`, in an alert that a person wrote. */
export function misspelledKey(alert: object): string | undefined {
  for (const key of Object.keys(alert)) {
    const meant = key === 'labels' || key === 'annotations' ? undefined : nearest(key, ['labels', 'annotations']);
    if (meant && !(meant in alert)) return `unknown key "${key}"; did you mean "${meant}"?`;
  }
  return undefined;
}
