import type { Masker } from '../../../base/masker.js';
import type { prometheusTools } from '../../../pipeline/tools/prometheus.js';
import type { ToolHandler } from '../source.js';
import type { Prometheus } from './client.js';

export type Input<Name extends keyof typeof prometheusTools> = Parameters<
  ToolHandler<(typeof prometheusTools)[Name]>
>[0];

/** What one call of a tool works with. */
export interface Asking {
  prometheus: Prometheus;
  /** Labels are masked while they still have their names, which `redact` goes by. */
  masker: Masker;
  /** Unix seconds. */
  now: number;
  signal: AbortSignal;
  isCheck?: boolean | undefined;
}
