import { plural } from '../../../base/text.js';
import { brief, score } from '../../../base/lines.js';
import { isScored } from '../../../engine/scored-answers.js';
import type { Person } from '../../../incidents/people.js';
import type { MarkedVerdict } from '../../../store/mark-tables.js';
import { type Content, html, type Html, pathTo, withQuery } from '../html.js';
import { briefWords } from '../parts/markdown.js';
import { markForm } from '../parts/marks.js';
import { badge, dotted, elapsed, number, percent, tag, toneOf } from '../parts/text.js';
import { gauge } from './gauge.js';
import { GLIMPSE, stepDetail } from './step-detail.js';
import { findingOf, hasProblem, isWeak, labelOf, type Node, worstFirst } from './tree.js';

/** A longer list shows its worst few, and leads to a page of its own. */
export const MOST_SIBLINGS = 50;
const WORST_SHOWN = 10;
/** Past this many rows, nested steps are shown only on their entry's own page. */
const MOST_ROWS = 250;
const NARROWEST_BAR = 0.008;

/** What the rows of one timeline share. */
export interface Frame {
  runId: string;
  reader: Person;
  /** Those of the run that have been marked. */
  verdicts: readonly MarkedVerdict[];
  /** The times of its left and right edges. */
  from: number;
  to: number;
}

export function stepUrl(runId: string, { step, round }: Node, page?: number): string {
  return withQuery(pathTo('runs', runId), { step: step.step, round, page });
}

export function stepMarks({ step, round }: Node, { reader, runId, verdicts }: Frame): Content {
  return isScored(step) && markForm(reader, runId, { step: step.step, round }, verdicts, 'step');
}

export function timeline(nodes: readonly Node[], frame: Frame): Html {
  const rows: Html[] = [];
  const add = (node: Node, depth: number): void => {
    rows.push(stepRow(node, depth, frame));
    const { children } = node;
    const few = children.length > MOST_SIBLINGS ? worstFirst(children).slice(0, WORST_SHOWN) : children;
    const shown = rows.length < MOST_ROWS ? few : [];
    for (const child of shown) add(child, depth + 1);
    if (shown.length === children.length) return;
    const troubled = children.filter(hasProblem).length;
    rows.push(
      html`<li class="more" data-depth="${depth + 1}">
        <a href="${stepUrl(frame.runId, node)}">See all ${number(children.length)}, worst first</a>
        <span class="muted">${troubled > 0 && `${number(troubled)} weak or failed`}</span>
      </li>`,
    );
  };
  for (const node of nodes) add(node, 0);
  return html`<ol class="card timeline">
    <li class="columns muted small" aria-hidden="true">
      <span>Step</span><span>Status</span><span>Score and threshold</span><span>Time</span><span>Tokens</span>
    </li>
    ${rows}
  </ol>`;
}

function stepRow(node: Node, depth: number, frame: Frame): Html {
  const { step, round, children } = node;
  const { usage } = step;
  const finding = children.length === 0 && (step.error === null ? briefWords : brief)(findingOf(node), 200);
  return html`<li id="step:${round}:${encodeURIComponent(step.step.toWellFormed())}" data-depth="${depth}">
    <details class="step">
      <summary class="columns ${hasProblem(node) && 'troubled'}">
        <span class="name">
          <b>${labelOf(node)}</b>
          ${step.side_effect && tag('side effect', 'bad')} ${isWeak(node) && tag('weak', 'warn')}
          <span class="muted small">${traits(node)}</span>
        </span>
        <span>${badge(step.status)}</span>
        <span class="score">${gauge(node)}</span>
        ${bar(node, frame)}
        <span class="tokens muted small">${usage && number(usage.input_tokens + usage.output_tokens)}</span>
        ${finding && html`<span class="finding muted small">${finding}</span>`}
      </summary>
      <div class="detail stack">
        ${stepMarks(node, frame)} ${stepDetail(node, GLIMPSE)}
        <p class="small"><a href="${stepUrl(frame.runId, node)}">This step in full</a></p>
      </div>
    </details>
  </li>`;
}

function traits({ step, children }: Node): Content {
  const { kind, tool_calls = [], retries = [], repeat_index, unverified_confidence: own } = step;
  return dotted(
    kind !== 'step' && kind !== 'branch' && kind.replace('_', '-'),
    ['fan_out', 'parallel', 'loop'].includes(kind) && plural(children.length, 'branch', 'branches'),
    repeat_index !== undefined && `round ${repeat_index + 1}`,
    tool_calls.length > 0 && plural(tool_calls.length, 'tool call'),
    retries.length > 0 && plural(retries.length, 'retry', 'retries'),
    step.cut_short && 'cut short',
    step.verifier && dotted(own !== undefined && `agent ${score(own)}`, `verifier ${score(step.verifier.confidence)}`),
    step.unverified_output && (step.finished_at ? 'its verifier gave no answer' : 'being verified'),
  );
}

function bar({ step, children }: Node, { from, to }: Frame): Html {
  // Time in which nothing is being asked is not the step's. An approval's whole work is to wait.
  if (step.status === 'waiting' && step.kind !== 'approval') return html`<span class="span"></span>`;
  const start = step.started_at ? Date.parse(step.started_at) + (step.waited_ms ?? 0) : to;
  const took = Math.max(0, (step.finished_at ? Date.parse(step.finished_at) : to) - start);
  const whole = Math.max(1, to - from);
  const width = Math.min(1, Math.max(NARROWEST_BAR, took / whole));
  const left = Math.min(1 - width, Math.max(0, (start - from) / whole));
  const tone = step.finished_at ? 'plain' : toneOf(step.status);
  return html`<span class="span ${tone} ${children.length > 0 && 'holder'}">
    <svg aria-hidden="true"><rect x="${percent(left)}" width="${percent(width)}" y="3" height="8" rx="2" /></svg>
    <span class="muted small">${elapsed(took)}</span>
  </span>`;
}
