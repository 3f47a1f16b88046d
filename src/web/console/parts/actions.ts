// Buttons. The script posts each form to the API under /console, and shows `data-done` or the refusal.
import { canBeAcknowledged, canBeRerun } from '../../../incidents/attention.js';
import { may, type Person } from '../../../incidents/people.js';
import type { Pipelines } from '../../../incidents/service.js';
import type { Incident, Run } from '../../../store/tables.js';
import { type Content, html, type Html } from '../html.js';

export function actionForm(route: string, fields: Content, id: string = route): Html {
  return html`<form id="${id}" method="post" action="./console/${route}" data-action>${fields}</form>`;
}

export function action(route: string, label: string, done: string, style: string = ''): Html {
  return actionForm(route, html`<button class="${style}" data-done="${done}">${label}</button>`);
}

export function acknowledgeButton(reader: Person, incident: Incident): Content {
  if (!may(reader, 'acknowledge') || !canBeAcknowledged(incident)) return null;
  return action(`api/incidents/${incident.id}/acknowledge`, 'Acknowledge', 'Acknowledged. Its reminders have stopped.');
}

export function rerunButton(reader: Person, incident: Incident, pipelines: Pipelines): Content {
  if (!may(reader, 'rerun') || !canBeRerun(incident, pipelines)) return null;
  return action(`api/incidents/${incident.id}/rerun`, 'Re-run', 'A new run is queued.');
}

/** It takes two clicks, since it cannot be undone. */
export function cancelButton(reader: Person, { id, finished_at }: Run): Content {
  if (!may(reader, 'cancel') || finished_at !== null) return null;
  const done = 'Cancelled. A write in flight is left to finish.';
  return html`<details id="cancel" class="confirm">
    <summary class="button">Cancel run…</summary>
    ${action(`api/runs/${id}/cancel`, 'Yes, cancel it', done, 'danger')}
  </details>`;
}
