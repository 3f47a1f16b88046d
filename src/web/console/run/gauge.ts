import { score } from '../../../base/lines.js';
import { type Content, html } from '../html.js';
import { percent } from '../parts/text.js';
import { isWeak, type Node } from './tree.js';

/** A score as a bar, with a mark at its threshold, and both in figures. */
export function gauge(node: Node): Content {
  const { step, threshold, isJudgedByGroup } = node;
  if (step.confidence === null) return null;
  const weak = isWeak(node);
  const mark = threshold !== null && percent(threshold);
  const whose = isJudgedByGroup ? "its group's threshold" : 'its threshold';
  return html`<span class="gauge ${weak ? 'warn' : mark ? 'good' : 'plain'}">
    <svg aria-hidden="true">
      <rect class="track" y="4" width="100%" height="6" rx="3" />
      <rect y="4" width="${percent(step.confidence)}" height="6" rx="3" />
      ${mark && html`<line x1="${mark}" x2="${mark}" y2="14" />`}
    </svg>
    <b>${score(step.confidence, threshold)}</b>
    ${mark && html`<span class="muted" title="${weak ? 'below' : 'meets'} ${whose}">${weak ? '<' : '≥'} ${threshold}</span>`}
  </span>`;
}
