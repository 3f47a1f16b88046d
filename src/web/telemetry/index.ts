import { Registry } from 'prom-client';
import type { Network } from '../../base/connections.js';
import type { Log } from '../../base/log.js';
import { messageOf } from '../../base/text.js';
import type { Env } from '../../base/variables.js';
import type { Watcher } from '../../incidents/watcher.js';
import { tracesTarget } from './collector.js';
import { countEvents } from './metrics.js';

interface Telemetry {
  watcher: Watcher;
  registry: Registry;
  close(): Promise<void>;
}

/** Metrics always; traces, and their libraries, only when the standard variables ask for them. */
export async function startTelemetry(env: Env, network: Network, log: Log): Promise<Telemetry> {
  const registry = new Registry();
  const metrics = countEvents(registry);
  const collector = tracesTarget(env, network);
  if (!collector) return { watcher: metrics, registry, close: () => Promise.resolve() };

  if ((env.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL ?? env.OTEL_EXPORTER_OTLP_PROTOCOL) === 'grpc') {
    log.warn("traces go out as OTLP over HTTP, not gRPC: the endpoint must be the collector's HTTP port, usually 4318");
  }
  const traces = (await import('./traces.js')).startTraces(collector.network, log);
  const watcher: Watcher = {
    ...metrics,
    passBegan(pipeline, input) {
      const [counting, tracing] = [metrics.passBegan(pipeline, input), traces.passBegan(pipeline, input)];
      return {
        ...tracing,
        stepFinished(step) {
          counting.stepFinished?.(step);
          tracing.stepFinished?.(step);
        },
      };
    },
    runEnded(run) {
      metrics.runEnded(run);
      traces.runEnded(run);
    },
  };
  const lost = (error: unknown): void => log.warn(`the last traces were not exported: ${messageOf(error)}`);
  return { watcher, registry, close: () => traces.close().catch(lost) };
}
