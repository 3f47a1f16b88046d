import type { Alert, Labels } from '../../alerts/alert.js';
import { readListedAlert } from '../../alerts/listed-alert.js';
import { isoTime } from '../../base/text.js';
import type { Pipeline } from '../../pipeline/types.js';

export function scheduledLabels({ name, schedule }: Pipeline): Labels {
  return { alertname: name, ...schedule?.labels };
}

/** What a scheduled run has in place of an alert. */
export function scheduledAlert(pipeline: Pipeline, dueAt: number): Alert {
  const summary = pipeline.description.trim() || `The scheduled check ${pipeline.name}`;
  const annotations = { summary, due_at: isoTime(dueAt) };
  return readListedAlert({ labels: scheduledLabels(pipeline), annotations }, 'firing', dueAt).alert;
}
