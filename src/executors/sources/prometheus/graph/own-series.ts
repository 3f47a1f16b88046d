// Which of a query's series an alert is about. It has their labels, with its rule's and its server's added.
import type { Alert, Labels } from '../../../../alerts/alert.js';
import { fingerprintOf } from '../../../../alerts/fingerprint.js';
import { isMasked } from '../../../../base/masker.js';
import { mapValues, own } from '../../../../base/values.js';
import type { Series } from '../client.js';
import { lowest } from '../statistics.js';

/** An alert has no metric name, and its rule sets the other two. */
const NOT_FROM_SERIES = new Set(['__name__', 'alertname', 'severity']);

const namesOf = (labels: Labels): string[] => Object.keys(labels).filter((name) => !NOT_FROM_SERIES.has(name));

/** Labelled as the alert is, so that what `redact` hid in the alert stays hidden. */
export function ownSeries(all: readonly Series[], alert: Alert): Series[] {
  const told = (name: string): string | undefined => own(alert.labels, name);
  const isHidden = (name: string): boolean => isMasked(told(name) ?? '');
  const fitting = all.filter(({ labels }) =>
    namesOf(labels).every((name) => isHidden(name) || (told(name) ?? labels[name]) === labels[name]),
  );
  // Labels that the alert lacks may have been dropped on its way, but a series without them is the better fit.
  const extras = ({ labels }: Series): number => namesOf(labels).filter((name) => told(name) === undefined).length;
  const fewest = lowest(fitting.map(extras));
  let found = fitting.filter((series) => extras(series) === fewest);
  if (found.length > 1 && found.some(({ labels }) => namesOf(labels).some(isHidden))) {
    // The sender made the fingerprint from the labels as they were.
    const restored = (labels: Labels): Labels =>
      mapValues(alert.labels, (value, name) => (isHidden(name) ? (own(labels, name) ?? value) : value));
    found = found.filter(({ labels }) => fingerprintOf(restored(labels)) === alert.fingerprint);
  }
  return found.map(({ labels, points }) => ({
    labels: Object.fromEntries(namesOf(labels).map((name) => [name, told(name) ?? labels[name] ?? ''])),
    points,
  }));
}

/** The query for only the series that have the alerts' values of the labels in `sample`. */
export function narrowed(query: string, sample: Labels, alerts: readonly Alert[]): string {
  const names = namesOf(sample).filter(
    (name) =>
      /^[a-z_]\w*$/i.test(name) && alerts.every(({ labels }) => own(labels, name) && !isMasked(labels[name] ?? '')),
  );
  const labelled = ({ labels }: Alert): string =>
    names.reduce(
      // In a replacement, `$` starts a reference to a group.
      (inner, name) => `label_replace(${inner},"${name}",${JSON.stringify(labels[name]?.split('$').join('$$'))},"","")`,
      'vector(1)',
    );
  return `(${query}\n) and on(${names.join(',')}) (${alerts.map(labelled).join(' or ')})`;
}
