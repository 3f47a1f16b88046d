import { Counter, Histogram, type Registry } from 'prom-client';
import { DECISIONS } from '../../incidents/intake/apply-update.js';
import { ENDED_STATUSES, type StepResult } from '../../engine/result.js';
import type { Watcher } from '../../incidents/watcher.js';

const MOST_MODELS = 50;

/** What a step is called in its file, whichever branch it ran in: `per-service/2/restart` is `restart`. */
export function stepName({ step, item }: StepResult): string {
  const names = step.split('/');
  return (item === undefined ? names.at(-1) : `${names.at(-2) ?? ''}/*`) ?? step;
}

/** Counts what happens on this replica. Every label comes from the config or a short list, never from an alert. */
export function countEvents(registry: Registry): Watcher {
  const registers = [registry];
  const counter = (name: string, help: string, ...labelNames: string[]): Counter =>
    new Counter({ name: `tocsin_${name}_total`, help, labelNames, registers });
  const histogram = (name: string, help: string, buckets: number[], ...labelNames: string[]): Histogram =>
    new Histogram({ name: `tocsin_${name}`, help, buckets, labelNames, registers });
  const seconds = [0.1, 1, 5, 15, 60, 180, 600, 1800];

  const requests = counter('webhook_requests', 'Webhook requests, by HTTP status.', 'code');
  const intakeTime = histogram(
    'webhook_duration_seconds',
    'Time to answer a webhook.',
    [0.005, 0.025, 0.1, 0.5, 2, 10],
  );
  const alerts = counter('alerts_received', 'Alerts listed in the bodies that were taken.', 'source');
  const ignored = counter('alerts_ignored', "Alerts dropped by the config's ignore list.");
  const unreadable = counter('alerts_unreadable', 'Alerts that could not be read, and were kept raw.');
  const decided = counter('intake_decisions', 'What bodies meant for their incidents.', 'decision');
  const endings = counter('runs_ended', 'Runs that ended, by status.', 'pipeline', 'status');
  const runTime = histogram('run_duration_seconds', 'From leaving the queue to the end.', seconds, 'pipeline');
  const steps = counter('steps_ended', 'Steps that ended, by status.', 'pipeline', 'step', 'status');
  const stepTime = histogram('step_duration_seconds', 'Time of a step, retries included.', seconds, 'pipeline', 'step');
  const scores = [0.25, 0.5, 0.6, 0.7, 0.75, 0.8, 0.9];
  const confidence = histogram('step_confidence', 'The score that counted.', scores, 'pipeline', 'step');
  const tokens = counter('tokens', 'Model tokens.', 'pipeline', 'step', 'model', 'direction');
  const cached = counter(
    'cached_tokens',
    'Input tokens read from or written to a cache.',
    'pipeline',
    'step',
    'model',
    'operation',
  );
  const dollars = counter('cost_dollars', 'What the priced calls cost.', 'pipeline', 'step');
  const unpriced = counter('unpriced_steps', 'Steps with a call that has no price.', 'pipeline', 'step');

  // `rate()` misses a counter's first rise unless it has seen the zero.
  for (const code of [202, 400, 401, 413, 415, 500, 503]) requests.inc({ code }, 0);
  for (const decision of DECISIONS) decided.inc({ decision }, 0);

  const models = new Set<string>();
  /** The other end names the model, so this label is capped. */
  const bounded = (model = 'unknown'): string => {
    if (models.size < MOST_MODELS && /^[\w./:@-]{1,100}$/.test(model)) models.add(model);
    return models.has(model) ? model : 'other';
  };

  const countStep = (pipeline: string, record: StepResult): void => {
    const { status, started_at, finished_at, usage, cost } = record;
    const step = stepName(record);
    steps.inc({ pipeline, step, status });
    if (status === 'skipped' || !started_at || !finished_at) return;
    stepTime.observe({ pipeline, step }, (Date.parse(finished_at) - Date.parse(started_at)) / 1000);
    if (record.confidence !== null) confidence.observe({ pipeline, step }, record.confidence);
    if (cost && (cost.total !== null || cost.priced > 0)) dollars.inc({ pipeline, step }, cost.priced);
    if (cost?.total === null) unpriced.inc({ pipeline, step });
    if (!usage) return;
    const model = bounded(record.model);
    tokens.inc({ pipeline, step, model, direction: 'input' }, usage.input_tokens);
    tokens.inc({ pipeline, step, model, direction: 'output' }, usage.output_tokens);
    if (!usage.cache_read_tokens && !usage.cache_write_tokens) return;
    cached.inc({ pipeline, step, model, operation: 'read' }, usage.cache_read_tokens ?? 0);
    cached.inc({ pipeline, step, model, operation: 'write' }, usage.cache_write_tokens ?? 0);
  };

  return {
    webhookAnswered(code, took) {
      requests.inc({ code });
      intakeTime.observe(took);
    },
    bodyTaken(body, dropped, decisions) {
      alerts.inc({ source: body.source }, body.alerts.length);
      if (dropped > 0) ignored.inc(dropped);
      for (const listed of body.alerts) if (listed.unreadable) unreadable.inc();
      for (const decision of decisions) decided.inc({ decision });
    },
    pipelineLoaded({ name: pipeline }) {
      for (const status of ENDED_STATUSES) endings.inc({ pipeline, status }, 0);
    },
    passBegan: ({ name }) => ({ stepFinished: (record) => countStep(name, record) }),
    runEnded({ pipeline, status, started_at, finished_at }) {
      endings.inc({ pipeline, status });
      if (started_at !== null && finished_at !== null) runTime.observe({ pipeline }, (finished_at - started_at) / 1000);
    },
  };
}
