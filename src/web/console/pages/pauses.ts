import { LIMITS } from '../../../base/limits.js';
import { brief } from '../../../base/lines.js';
import { plural } from '../../../base/text.js';
import { listPauses } from '../../../incidents/maintenance/pause-view.js';
import { may } from '../../../incidents/people.js';
import { pauseScope } from '../../../notify/text/pauses.js';
import { html, type Html } from '../html.js';
import type { Page, PageRequest } from '../page.js';
import { action, actionForm } from '../parts/actions.js';
import { heading, list, section } from '../parts/blocks.js';
import { choice } from '../parts/filters.js';
import { row } from '../parts/rows.js';
import { badge, capital, dotted, personName, time } from '../parts/text.js';

export async function pausesPage({ service, catalog, reader }: PageRequest): Promise<Page> {
  const mayPause = may(reader, 'pause');
  const rows = (await listPauses(service)).map((pause) => {
    const { id, status, starts_at, ends_at, reason, by, incidents } = pause;
    const isActive = status === 'active';
    const [label, done] = isActive ? ['Lift', 'Lifted. What still fires is triaged.'] : ['Call off', 'Called off.'];
    return row({
      id,
      status: badge(status, isActive ? 'warn' : 'plain'),
      title: capital(pauseScope(pause)),
      text: brief(reason ?? '', LIMITS.pauseReasonChars),
      small: dotted(
        html`From ${time(starts_at)} until ${ends_at ? time(ends_at) : 'it is lifted'}`,
        `by ${personName(by)}`,
        isActive && (incidents > 0 ? `has held ${plural(incidents, 'incident')}` : 'has held no incident so far'),
      ),
      aside: mayPause && action(`api/pauses/${id}/lift`, label, done),
    });
  });
  const body = html`${heading('Pauses', 'Maintenance')} ${list(rows, 'No maintenance is in force or planned.')}
  ${mayPause && section('add', 'Add a pause', pauseForm(catalog))}`;
  return { title: 'Pauses', body };
}

function pauseForm(catalog: PageRequest['catalog']): Html {
  const fields = html`<div class="card padded stack" data-omit-empty>
    <label>
      Matchers, with commas between them
      <input name="matchers" placeholder='service="db", env=~"prod|staging"' autocomplete="off" spellcheck="false" />
    </label>
    ${choice(
      'pipeline',
      catalog
        .all()
        .map(({ name }) => name)
        .sort(),
      undefined,
    )}
    <div class="halves">
      <label>Start, in your time zone; empty is now <input type="datetime-local" name="starts_at" /></label>
      <label>End, in your time zone; empty is when lifted <input type="datetime-local" name="ends_at" /></label>
    </div>
    <label>Reason <input name="reason" required maxlength="${LIMITS.pauseReasonChars}" /></label>
    <p class="muted small">
      With neither matchers nor a pipeline, everything is paused. With an end, nobody is called to the critical alerts
      that it covers until then.
    </p>
    <p><button class="danger" data-done="The pause is stored.">Add the pause</button></p>
  </div>`;
  return actionForm('api/pause', fields, 'add-pause');
}
