import { expect, test } from '@jest/globals';
import { workloadOf } from '../../src/alerts/workload.js';

const KSM = { job: 'kube-state-metrics', service: 'monitoring-kube-state-metrics', instance: '10.0.3.7:8080' };
const NODE_EXPORTER = { job: 'node-exporter', service: 'node-exporter', pod: 'node-exporter-x2x9k' };

test.each([
  [{ service: 'checkout', pod: 'p1', instance: '10.0.0.1:80' }, 'checkout'],
  [{ ...KSM, pod: 'checkout-7d4b9c8f6d-x2x9k' }, 'checkout'],
  [{ ...KSM, pod: 'fluent-bit-x2x9k' }, 'fluent-bit'],
  [{ ...KSM, pod: 'postgres-main-0' }, 'postgres-main'],
  [{ ...KSM, pod: 'redis-cache' }, 'redis-cache'],
  [{ ...KSM, pod: 'kube-state-metrics-7d4b9c8f6d-x2x9k', deployment: 'cart' }, 'cart'],
  [{ ...KSM, pod: 'kube-state-metrics-7d4b9c8f6d-x2x9k', exported_pod: 'cart-5c6f7d8b9-qwrtz' }, 'cart'],
  [{ ...KSM, job_name: 'backup-29871360' }, 'backup'],
  [{ ...KSM, resource: 'limits.cpu' }, ''],
  [{ ...NODE_EXPORTER, instance: 'db-1:9100' }, 'db-1:9100'],
  [{}, ''],
])('%j is about "%s"', (labels, workload) => {
  expect(workloadOf(labels)).toBe(workload);
});
