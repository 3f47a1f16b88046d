// What an alert is about, under a name that stays the same when its pod is replaced.
import type { Labels } from './alert.js';

/** The most telling first. */
const NAMING_LABELS = [
  ...['deployment', 'statefulset', 'daemonset', 'cronjob', 'job_name', 'workload', 'persistentvolumeclaim'],
  ...['exported_service', 'service', 'app', 'exported_pod', 'pod', 'node', 'host', 'instance'],
];
/** These report on others, and lend the alert their own `service` and `pod`. */
const EXPORTER = /kube-state-metrics|node-exporter|blackbox-exporter|kubelet$/;
/** What a Deployment, a DaemonSet, a Job or a StatefulSet adds to its name. The generated parts have no vowels. */
const POD_SUFFIX = /(?:(?:-[b-df-hj-np-tv-z\d]{6,10})?-[b-df-hj-np-tv-z\d]{5}|-\d+)$/;

/** Its workload or service; failing that, its machine. Empty if its labels name none. */
export function workloadOf(labels: Labels): string {
  for (const name of NAMING_LABELS) {
    const value = labels[name];
    if (!value || (EXPORTER.test(value) && /^(?:service|app|pod)$/.test(name))) continue;
    // That is the exporter's own address, which changes with its pod.
    if (name === 'instance' && labels.job?.includes('kube-state-metrics')) continue;
    return /pod$|^job_name$/.test(name) ? value.replace(POD_SUFFIX, '') : value;
  }
  return '';
}
