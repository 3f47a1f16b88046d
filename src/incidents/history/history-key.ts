import type { Labels } from '../../alerts/alert.js';
import { workloadOf } from '../../alerts/workload.js';
import { keyOf } from '../../base/hash.js';

/** The same for each time that one thing goes wrong. */
export function historyKey(sender: string, labels: Labels): string {
  const { alertname = '', cluster = '', namespace = '', exported_namespace, rulename = '' } = labels;
  // Grafana gives one name to all rules that could not be evaluated, and the rule's own in `rulename`.
  return keyOf([sender, alertname, rulename, cluster, exported_namespace ?? namespace, workloadOf(labels)]);
}
