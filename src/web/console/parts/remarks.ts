// An incident's questions, notes and hints, and the forms in which people write them.
import { LIMITS } from '../../../base/limits.js';
import type { Masker } from '../../../base/masker.js';
import { costText } from '../../../engine/cost/cost.js';
import { may, type Person } from '../../../incidents/people.js';
import { type RemarkView, remarkView } from '../../../incidents/remarks/remark-view.js';
import { groundsLines } from '../../../notify/text/answers.js';
import { AFTER_CLOSING, WHO_SEES_HINT } from '../../../notify/text/remarks.js';
import { sliceOfRemarks } from '../../../store/queries/remarks.js';
import type { Db } from '../../../store/store.js';
import type { Remark } from '../../../store/remark.js';
import type { Incident } from '../../../store/tables.js';
import { type Content, html, type Html } from '../html.js';
import type { Service } from '../../../incidents/service.js';
import { actionForm, rerunButton } from './actions.js';
import { section, verbatim } from './blocks.js';
import { showLines } from './lines.js';
import { showMarkdown } from './markdown.js';
import { row } from './rows.js';
import { badge, dotted, notice, personName, sentence, time } from './text.js';

interface TextForm {
  route: string;
  field: string;
  label: string;
  button: string;
  done: string;
}

function textForm({ id }: Incident, { route, field, label, button, done }: TextForm, isRequired: boolean = true): Html {
  const fields = html`<label>
      ${label}
      <textarea name="${field}" rows="2" maxlength="${LIMITS.remarkChars}" ${isRequired && 'required'}></textarea>
    </label>
    <p class="actions"><button data-done="${done}">${button}</button></p>`;
  return actionForm(`api/incidents/${id}/${route}`, html`<div class="stack">${fields}</div>`, `${route}-form`);
}

function folded(id: string, summary: string, form: Html): Html {
  return html`<details id="${id}">
    <summary>${summary}</summary>
    ${form}
  </details>`;
}

export function remarkForms({ config: { chat }, pipelines }: Service, reader: Person, incident: Incident): Content {
  const question = {
    route: 'questions',
    field: 'text',
    label: 'Ask about this incident. The agent can only read.',
    button: 'Ask',
    done: 'Asked. The answer will appear on this page.',
  };
  const note = {
    route: 'notes',
    field: 'text',
    label: 'For the thread and the report.',
    button: 'Add',
    done: 'Noted.',
  };
  const hint = {
    route: 'rerun',
    field: 'hint',
    label: WHO_SEES_HINT,
    button: 'Run again with it',
    done: 'A new run is queued.',
  };
  const close = {
    route: 'close',
    field: 'reason',
    label: `${AFTER_CLOSING} You may give a reason.`,
    button: 'Yes, close it',
    done: 'Closed.',
  };
  const forms = [
    may(reader, 'ask') && chat.agent && textForm(incident, question),
    may(reader, 'note') && folded('add-note', 'Add a note…', textForm(incident, note)),
    rerunButton(reader, incident, pipelines) && folded('add-hint', 'Re-run with a hint…', textForm(incident, hint)),
    may(reader, 'close') && incident.status === 'open' && folded('close', 'Close…', textForm(incident, close, false)),
  ].filter(Boolean);
  return forms.length > 0 && section('reply', 'Reply', html`<div class="card padded stack">${forms}</div>`);
}

export async function awaitsAnswer(db: Db, incident: string): Promise<boolean> {
  const [latest] = await sliceOfRemarks(db, { incident, limit: 1, offset: 0 });
  return latest?.kind === 'question' && !latest.answer;
}

export function remarkRow(remark: Remark, masker: Masker): Html {
  const { id, kind, by, text, created_at, answer } = remarkView(remark, masker);
  return row({
    id: `remark-${id}`,
    status: badge(kind),
    title: showLines([[text]]),
    text: kind === 'question' && answerPart(answer),
    small: dotted(personName(by), answer?.model, answer?.cost && costText(answer.cost)),
    aside: time(created_at),
  });
}

function answerPart(answer: RemarkView['answer']): Content {
  if (!answer) return html`<p class="muted">Waiting for the answer…</p>`;
  const { text, problem, tool_calls, cut_short } = answer;
  if (text === null) return notice('warn', `No answer. ${sentence(problem ?? '')}`);
  const grounds = groundsLines({ toolCalls: tool_calls, ...(cut_short.length > 0 && { cutShort: cut_short }) });
  const calls = tool_calls.map(({ name, input, result }) => verbatim(`${name} ${JSON.stringify(input)}`, result));
  return html`${showMarkdown(text)}
    <p class="muted small">${showLines(grounds)}</p>
    ${
      calls.length > 0 &&
      html`<details>
        <summary class="small">What its tools gave</summary>
        ${calls}
      </details>`
    }`;
}
