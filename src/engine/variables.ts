import { commonLabels, summaryOf } from '../alerts/alert.js';
import type { Pipeline } from '../pipeline/types.js';
import type { Variables } from '../pipeline/template/types.js';
import type { RunInput } from './host.js';
import type { Output } from './result.js';

/** The template context that a run starts with. */
export function baseVariables(pipeline: Pipeline | null, input: RunInput): Variables & { previous_output: Output } {
  const lead = input.alerts[input.lead];
  const summary = lead ? summaryOf(lead) : (input.input ?? '');
  const severity = lead?.labels.severity;
  return {
    history: input.history ?? [],
    related: input.related ?? [],
    ...pipeline?.vars,
    alerts: input.alerts,
    labels: lead?.labels ?? {},
    annotations: lead?.annotations ?? {},
    summary,
    ...(severity !== undefined && { severity }),
    common_labels: commonLabels(input.alerts),
    source: input.source,
    incident_id: input.incident_id,
    pipeline_name: pipeline?.name ?? null,
    pipeline_run_id: input.id,
    current_step: null,
    steps: {},
    step_statuses: {},
    previous_output: { summary: input.input ?? summary },
  };
}

/** For a notification that no run's ending caused. */
export function runlessVariables(pipeline: Pipeline | null, input: RunInput): Variables {
  return {
    ...baseVariables(pipeline, input),
    confidence: null,
    confidence_threshold: null,
    step_summary: '',
    errors: [],
  };
}
