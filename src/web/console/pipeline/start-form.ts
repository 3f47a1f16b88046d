// Starts a pipeline by hand, on labels that the person gives.
import { may, type Person } from '../../../incidents/people.js';
import { listSideEffects, isAlwaysApproved } from '../../../pipeline/side-effects.js';
import type { Mode, Pipeline } from '../../../pipeline/types.js';
import { type Content, html } from '../html.js';
import { actionForm } from '../parts/actions.js';
import { notice } from '../parts/text.js';

export function startForm(reader: Person, pipeline: Pipeline, mode: Mode): Content {
  if (!may(reader, 'start')) return null;
  const labels = (pipeline.trigger?.matchers ?? []).map(
    ({ name, values: [value] = [] }) => value && `${name}=${value}\n`,
  );
  const unasked = listSideEffects(pipeline).filter((effect) => !isAlwaysApproved(effect));
  const names = unasked.map(({ step }) => step.name).join(', ');
  const fields = html`<div class="card padded stack">
    <input type="hidden" name="pipeline" value="${pipeline.name}" />
    <label
      >Labels, one name=value on each line
      <textarea name="labels" rows="4" data-pairs spellcheck="false" autocapitalize="off">${labels}</textarea>
    </label>
    <label
      >Annotations, if it reads any
      <textarea name="annotations" rows="2" data-pairs placeholder="summary=…" autocapitalize="off"></textarea>
    </label>
    ${mode === 'live' && names && notice('warn', `This is a real run. It can send ${names} without asking anyone.`)}
    <div class="actions"><button class="primary" data-done="Started." data-opens="runs">Start</button></div>
  </div>`;
  return html`<details id="start">
    <summary class="button">Start a run…</summary>
    ${actionForm('api/runs', fields)}
  </details>`;
}
