import type { Alert } from '../../alerts/alert.js';
import { readListedAlert } from '../../alerts/listed-alert.js';
import { isoTime } from '../../base/text.js';
import type { Pipeline } from '../../pipeline/types.js';

/** What a scheduled run has in place of an alert. */
export function scheduledAlert(pipeline: Pipeline, dueAt: number): Alert {
  const summary = pipeline.description.trim() || `The scheduled check ${pipeline.name}`;
  const annotations = { summary, due_at: isoTime(dueAt) };
  const labels = { alertname: pipeline.name, ...pipeline.schedule?.labels };
  return readListedAlert({ labels, annotations }, 'firing', dueAt).alert;
}
