import { type Attributes, ROOT_CONTEXT, type Span, SpanStatusCode, trace } from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { BatchSpanProcessor, NodeTracerProvider, type SpanExporter } from '@opentelemetry/sdk-trace-node';
import type { Network } from '../../base/connections.js';
import { keyOf } from '../../base/hash.js';
import type { Log } from '../../base/log.js';
import { messageOf } from '../../base/text.js';
import type { StepResult } from '../../engine/result.js';
import { allEntries } from '../../pipeline/walk.js';
import type { Watcher } from '../../incidents/watcher.js';
import { stepName } from './metrics.js';

interface Traces extends Pick<Watcher, 'passBegan' | 'runEnded'> {
  close(): Promise<void>;
}

function spanId(runId: string, step: string | null, round?: number): string {
  return keyOf([runId, step, round]).slice(0, 16);
}

/** Scores, counts and names only: prompts and answers hold alert text. */
function attributesOf(step: StepResult): Attributes {
  return {
    'tocsin.step': step.step,
    'tocsin.status': step.status,
    'tocsin.executor': step.executor,
    'tocsin.attempts': step.attempts,
    'tocsin.confidence': step.confidence ?? undefined,
    'tocsin.confidence_threshold': step.confidence_threshold ?? undefined,
    'gen_ai.response.model': step.model,
    'gen_ai.usage.input_tokens': step.usage?.input_tokens,
    'gen_ai.usage.output_tokens': step.usage?.output_tokens,
    'gen_ai.usage.cache_read.input_tokens': step.usage?.cache_read_tokens,
    'gen_ai.usage.cache_creation.input_tokens': step.usage?.cache_write_tokens,
  };
}

function finish(span: Span, status: string, at: number): void {
  if (status === 'failed') span.setStatus({ code: SpanStatusCode.ERROR });
  span.end(at);
}

/** The library says nothing when an export fails. Each new cause is logged here, once. */
function exporter(network: Network, log: Log): SpanExporter {
  const otlp = new OTLPTraceExporter({ httpAgentOptions: (protocol) => network.agent(protocol) });
  let logged = '';
  return {
    export: (spans, done) =>
      otlp.export(spans, (result) => {
        const cause = result.error ? messageOf(result.error) : '';
        if (cause && cause !== logged) log.warn(`traces could not be exported: ${cause}`);
        logged = cause;
        done(result);
      }),
    shutdown: () => otlp.shutdown(),
  };
}

/**
 * One trace a run. A run may wait for hours and go on in another process, so no span is kept open: ids are derived
 * from the run's, and each span is written when its step ends.
 */
export function startTraces(network: Network, log: Log): Traces {
  const next = { trace: '', span: '' };
  const provider = new NodeTracerProvider({
    resource: defaultResource()
      .merge(resourceFromAttributes({ 'service.name': 'tocsin' }))
      .merge(detectResources({ detectors: [envDetector] })),
    idGenerator: { generateTraceId: () => next.trace, generateSpanId: () => next.span },
    spanProcessors: [new BatchSpanProcessor(exporter(network, log))],
  });
  const tracer = provider.getTracer('tocsin');
  const rootOf = (runId: string, pipeline: string, startTime: number): Span => {
    next.trace = runId.replaceAll('-', '');
    next.span = spanId(runId, null);
    return tracer.startSpan(`run ${pipeline}`, { startTime, root: true });
  };

  return {
    passBegan(pipeline, { id, started_at }) {
      // Never ended, so never exported; it brings the sampler's decision.
      const root = rootOf(id, pipeline.name, started_at).spanContext();
      const repeats = new Set(
        [...allEntries(pipeline.steps)].filter(({ kind }) => kind === 'repeat').map(({ name }) => name),
      );
      const rounds = new Map<string, number | undefined>();
      return {
        stepStarted: ({ step, repeat_index }) => rounds.set(step, repeat_index),
        traceparent: (step) => `00-${root.traceId}-${spanId(id, step, rounds.get(step))}-0${root.traceFlags & 1}`,
        stepFinished(step) {
          const { parent, repeat_index: round } = step;
          const parentRound = repeats.has(parent?.split('/').at(-1) ?? '') ? rounds.get(parent ?? '') : round;
          const context = trace.setSpanContext(ROOT_CONTEXT, { ...root, spanId: spanId(id, parent, parentRound) });
          next.span = spanId(id, step.step, round);
          const options = { startTime: Date.parse(step.started_at ?? ''), attributes: attributesOf(step) };
          finish(tracer.startSpan(stepName(step), options, context), step.status, Date.parse(step.finished_at ?? ''));
        },
      };
    },
    runEnded({ id, pipeline, incident_id, status, started_at, finished_at }) {
      if (started_at === null || finished_at === null) return;
      const span = rootOf(id, pipeline, started_at).setAttributes({
        'tocsin.pipeline': pipeline,
        'tocsin.run_id': id,
        'tocsin.incident_id': incident_id,
        'tocsin.status': status,
      });
      finish(span, status, finished_at);
    },
    close: () => provider.shutdown(),
  };
}
