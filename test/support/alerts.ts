import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';

/** A sender's body from test/payloads, byte for byte: `payload('alertmanager/01-single-firing')`. */
export function payload(name) {
  return readFileSync(resolve('test/payloads', `${name}.json`));
}

export function firing(labels, more = {}) {
  const annotations = { summary: `${labels.alertname} on ${labels.service ?? 'some host'}` };
  return {
    status: 'firing',
    labels,
    annotations,
    startsAt: '2027-01-01T00:00:00Z',
    endsAt: '0001-01-01T00:00:00Z',
    ...more,
  };
}

export function resolved(labels, more = {}) {
  return firing(labels, { status: 'resolved', endsAt: '2027-06-01T00:00:00Z', ...more });
}

/** The labels of KubePodCrashLooping on kube-prometheus-stack. */
export function crashLooping(pod, more = {}) {
  return {
    alertname: 'KubePodCrashLooping',
    severity: 'warning',
    namespace: 'shop',
    pod,
    uid: `uid-${pod}`,
    container: 'app',
    reason: 'CrashLoopBackOff',
    job: 'kube-state-metrics',
    service: 'kube-prometheus-stack-kube-state-metrics',
    instance: '192.0.2.7:8080',
    ...more,
  };
}

/** An Alertmanager body. */
export function group(groupKey, alerts, more = {}) {
  const status = alerts.some((alert) => alert?.status === 'firing') ? 'firing' : 'resolved';
  return { version: '4', receiver: 'tocsin', groupKey, status, alerts, truncatedAlerts: 0, ...more };
}
