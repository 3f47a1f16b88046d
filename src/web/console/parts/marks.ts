// Right and Wrong beside a verdict, with its marks so far.
import { LIMITS } from '../../../base/limits.js';
import { markedVerdictsOf } from '../../../incidents/marks/mark-view.js';
import { offersOf, verdictKey } from '../../../incidents/marks/offers.js';
import { may, type Person } from '../../../incidents/people.js';
import { markLines, verdictName } from '../../../notify/text/marks.js';
import { findResult } from '../../../store/queries/runs.js';
import type { Db } from '../../../store/store.js';
import type { MarkedVerdict } from '../../../store/mark-tables.js';
import type { Offer, Run } from '../../../store/tables.js';
import { type Content, html, type Html } from '../html.js';
import { actionForm } from './actions.js';
import { section } from './blocks.js';
import { showLines } from './lines.js';
import { showMarkdown } from './markdown.js';

/** Of a run that has ended. One from before they were stored has them worked out from its steps. */
export async function offersOfRun(db: Db, { id, verdict, to_mark, marked }: Run): Promise<Offer[]> {
  if (verdict?.offers || !(to_mark || marked)) return verdict?.offers ?? [];
  return offersOf((await findResult(db, { run: id }))?.result.steps ?? []);
}

/** `place` keeps apart the forms of one verdict on one page. */
export function markForm(
  reader: Person,
  runId: string,
  answer: Pick<Offer, 'step' | 'round'>,
  verdicts: readonly MarkedVerdict[],
  place: string = 'mark',
): Html {
  const key = verdictKey(answer);
  const marked = verdicts.find((each) => each.run_id === runId && each.key === key);
  const marks = html`<p class="marks small ${!marked && 'muted'}">
    ${marked ? showLines(markLines(marked, LIMITS.causeChars, Infinity)) : 'Not marked yet.'}
  </p>`;
  if (!may(reader, 'mark')) return marks;
  const fields = html`<input type="hidden" name="step" value="${answer.step}" />
    <input type="hidden" name="round" value="${answer.round}" />
    <div class="marking">
      <button class="good" name="verdict" value="right" data-done="You marked it right.">Right</button>
      <button class="bad" name="verdict" value="wrong" data-done="You marked it wrong.">Wrong</button>
      <details>
        <summary class="small">The real cause was…</summary>
        <label>
          Then choose Wrong, or Right if it only adds to the verdict.
          <textarea name="cause" rows="2" maxlength="${LIMITS.causeChars}" aria-label="The real cause"></textarea>
        </label>
      </details>
      ${marks}
    </div>`;
  return actionForm(`api/runs/${runId}/marks`, fields, `${place}:${runId}:${key}`);
}

/** What the verdict says, and its form. */
export function offered(reader: Person, runId: string, offer: Offer, verdicts: readonly MarkedVerdict[]): Html {
  return html`<div class="stack">
    <p class="muted small">${showLines([verdictName(offer)])}</p>
    ${offer.summary && showMarkdown(offer.summary)} ${markForm(reader, runId, offer, verdicts)}
  </div>`;
}

export function marksSection(
  reader: Person,
  runId: string,
  offers: readonly Offer[],
  verdicts: readonly MarkedVerdict[],
): Content {
  const shown = offers.map((offer) => offered(reader, runId, offer, verdicts));
  return (
    shown.length > 0 && section('marks', 'Was the verdict right?', html`<div class="card padded stack">${shown}</div>`)
  );
}

/** For a page that has not read the run's steps. */
export async function marksOfRun(
  db: Db,
  reader: Person,
  run: Run | undefined,
  offers?: readonly Offer[],
): Promise<Content> {
  return run && marksSection(reader, run.id, offers ?? (await offersOfRun(db, run)), await markedVerdictsOf(db, [run]));
}
