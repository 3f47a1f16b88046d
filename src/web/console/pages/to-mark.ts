// The queue of verdicts that nobody has marked.
import { z } from 'zod';
import { newestFirst } from '../../../base/ids.js';
import { markedVerdictsOf } from '../../../incidents/marks/mark-view.js';
import { runsToMark } from '../../../store/queries/marks.js';
import { findRuns } from '../../../store/queries/runs.js';
import { checked, name } from '../../api/endpoint.js';
import { html, type Html, pathTo, withQuery } from '../html.js';
import type { Page, PageRequest } from '../page.js';
import { filterForm, pipelineChoice } from '../parts/filters.js';
import { heading, list, pager } from '../parts/blocks.js';
import { offered, offersOfRun } from '../parts/marks.js';
import { row, titlesOf } from '../parts/rows.js';
import { badge, dotted, time } from '../parts/text.js';

const PAGE_SIZE = 10;

const querySchema = z.strictObject({
  pipeline: name.optional(),
  cursor: name.optional(),
  /** The runs that are on the page. A live update keeps to them, so that no other run's buttons move under a finger. */
  runs: name
    .transform((ids) => ids.split(','))
    .pipe(z.array(name).max(PAGE_SIZE))
    .optional(),
});

export async function toMarkPage(request: PageRequest): Promise<Page> {
  const { service, reader, query } = request;
  const { store } = service;
  const { pipeline, cursor, runs: ids } = checked(querySchema, query);
  const found = await (ids ? findRuns(store, { ids }) : runsToMark(store, { pipeline, cursor, limit: PAGE_SIZE }));
  const runs = found.sort(newestFirst);
  const [titleOf, verdicts] = [await titlesOf(store, runs), await markedVerdictsOf(store, runs)];
  const rows: Html[] = [];
  for (const run of runs) {
    const { id } = run;
    const text = html`<div class="stack">
      ${(await offersOfRun(store, run)).map((offer) => offered(reader, id, offer, verdicts))}
    </div>`;
    const title = dotted(titleOf(id), html`<span class="muted small">${run.pipeline}</span>`);
    rows.push(row({ id, status: badge(run.status), title, text, small: null, aside: time(run.created_at) }));
  }

  const path = pathTo('marks');
  const last = runs.at(-1)?.id;
  const hasOlder = last && (await runsToMark(store, { pipeline, cursor: last, limit: 1 })).length > 0;
  const filters = filterForm(path, await pipelineChoice(request, 'runs', pipeline));
  const body = html`${heading('Verdicts to mark')} ${filters}
    <p class="muted">Mark those that passed as well as those that escalated, or the track record will be one-sided.</p>
    ${list(rows, cursor ? 'No older verdict waits for a mark.' : 'No verdict waits for a mark.')}
    ${pager({
      Newest: (cursor ?? last) && withQuery(path, { pipeline }),
      Older: hasOlder && withQuery(path, { pipeline, cursor: last }),
    })}`;
  const updateFrom = last && withQuery(path, { pipeline, cursor, runs: runs.map(({ id }) => id).join() });
  return { title: 'Verdicts to mark', body, isSettled: true, updateFrom };
}
