import type { Evidence } from '../../../engine/evidence.js';
import { originOf } from '../../../notify/text/evidence.js';
import { type Content, html } from '../html.js';
import { section, verbatim } from './blocks.js';

export function evidenceSection(evidence: Evidence[]): Content {
  const findings = evidence.map(
    (each) =>
      html`<div class="card padded stack">
        ${each.summary && html`<p><b>${each.summary}</b></p>`}
        ${verbatim(originOf(each), each.lines.join('\n')) ?? html`<p class="muted small">${originOf(each)}</p>`}
      </div>`,
  );
  return (
    findings.length > 0 &&
    section(
      'evidence',
      'Evidence',
      html`<div class="stack">${findings}</div>`,
      evidence.some(({ isQuoted }) => isQuoted) ? 'Each quote was found in its source' : 'Found with no model',
    )
  );
}
