import type { ScheduleView } from '../../../incidents/schedules/schedule-view.js';
import { type Content, html } from '../html.js';
import { facts, section } from '../parts/blocks.js';
import { link } from '../parts/rows.js';
import { dotted, time } from '../parts/text.js';

const WAITS = { pause: 'waits for a pause to end', last_run: 'waits for the last run to end' };

export function scheduleSection(view: ScheduleView | undefined): Content {
  if (!view) return null;
  const { cron, timezone, next_due_at, waits_for, last_due_at, last_run_id, incident_id } = view;
  const terms = facts({
    Cron: html`<code>${cron}</code> in ${timezone}`,
    'Next due': dotted(time(next_due_at), waits_for && WAITS[waits_for]),
    'Last due': last_due_at ? dotted(time(last_due_at), last_run_id && link('runs', last_run_id, 'its run')) : 'Never',
    Incident: incident_id && link('incidents', incident_id, 'Open until the check passes'),
  });
  return section('schedule', 'Schedule', html`<div class="card padded">${terms}</div>`);
}
