// Why a run ended as it did, in one glance.
import { brief, score } from '../../../base/lines.js';
import { truncate } from '../../../base/text.js';
import { OUTCOME_WORDS, outcomeOf } from '../../../engine/side-effects/outcome.js';
import { shownStatus } from '../../../incidents/pause.js';
import type { Run } from '../../../store/tables.js';
import { type Content, html, type Html } from '../html.js';
import { showMarkdown } from '../parts/markdown.js';
import { badge, number, sentence, tag, type Tone } from '../parts/text.js';
import { gauge } from './gauge.js';
import { stepUrl } from './timeline.js';
import { findingOf, fullLabelOf, hasProblem, isWeak, type Node, worstFirst } from './tree.js';

const MOST_CULPRITS = 3;
const MOST_CHARS = 2000;

export function verdict(run: Run, nodes: readonly Node[], isHeld: boolean): Content {
  const culprits = worstFirst(culpritsOf(run, nodes));
  const more = culprits.length - MOST_CULPRITS;
  return [
    html`<div class="why">${badge(shownStatus(run, isHeld))} <span>${why(run, nodes, isHeld)}</span></div>`,
    culprits.slice(0, MOST_CULPRITS).map((node) => culprit(run, node)),
    more > 0 && html`<p class="muted">And ${number(more)} more, weak or failed.</p>`,
  ];
}

export function outcomeTone(outcome: string): Tone {
  return outcome === 'done' ? 'good' : outcome === 'failed' || outcome === 'unknown' ? 'bad' : 'warn';
}

/** What the run may have changed in the world. */
export function sideEffects(nodes: readonly Node[]): Content {
  const tags = Object.entries(OUTCOME_WORDS).flatMap(([outcome, words]) => {
    const count = nodes.filter(
      ({ step }) => step.side_effect && step.status !== 'skipped' && outcomeOf(step) === outcome,
    ).length;
    return count > 0 ? [tag(count > 1 ? `each of ${number(count)} ${words}` : `1 ${words}`, outcomeTone(outcome))] : [];
  });
  return tags.length > 0 && tags;
}

function decidingNode({ verdict }: Run, nodes: readonly Node[]): Node | undefined {
  return nodes.findLast(({ step }) => step.step === verdict?.ended_by?.step);
}

function why(run: Run, nodes: readonly Node[], isHeld: boolean): Content {
  const { verdict, status, cancellation } = run;
  if (verdict?.ended_by) {
    const deciding = decidingNode(run, nodes);
    const { reason } = verdict.ended_by;
    if (!deciding) return sentence(brief(reason, 1200));
    const said =
      deciding.step.kind === 'end'
        ? showMarkdown(truncate(reason, MOST_CHARS), !reason.includes('\n'))
        : brief(reason, 1200);
    return html`At <b>${fullLabelOf(deciding)}</b>: ${said}`;
  }
  if (verdict) return [status === 'failed' && 'It reached its end, with errors. ', showMarkdown(verdict.summary ?? '')];
  if (cancellation) return `It is ending: ${cancellation.reason}`;
  const current = nodes.filter(({ step, children }) => !step.finished_at && children.length === 0);
  if (current.length === 0)
    return isHeld ? 'Held by the pause: it starts once someone resumes.' : 'It goes on as soon as a worker takes it.';
  const named = current.slice(0, MOST_CULPRITS).map(fullLabelOf).join(', ');
  return html`${isHeld ? 'Held by the pause at' : 'At'}
    <b>${named}</b>${current.length > MOST_CULPRITS && ` and ${number(current.length - MOST_CULPRITS)} more`}`;
}

/** The innermost steps that were weak or had an error, under the one that ended the run. */
function culpritsOf(run: Run, nodes: readonly Node[]): Node[] {
  const innermost = (node: Node): Node[] => {
    const inner = node.children.filter(hasProblem).flatMap(innermost);
    return inner.length === 0 && (isWeak(node) || node.step.error !== null) ? [node] : inner;
  };
  const deciding = decidingNode(run, nodes);
  const failed = nodes.filter(({ step }) => run.status === 'failed' && step.status === 'failed');
  return [...new Set([...(deciding ? [deciding] : []), ...failed].flatMap(innermost))];
}

function culprit({ id, verdict }: Run, node: Node): Html {
  const { verifier, confidence, error } = node.step;
  const isTold = error === verdict?.ended_by?.reason;
  const doubt = verifier?.confidence === confidence && verifier;
  return html`<div class="culprit">
    <p><a href="${stepUrl(id, node)}">${fullLabelOf(node)}</a> ${gauge(node) ?? badge(node.step.status)}</p>
    ${error === null ? showMarkdown(truncate(findingOf(node), MOST_CHARS)) : !isTold && html`<p>${brief(error, 400)}</p>`}
    ${doubt && html`<p><b>Verifier, ${score(doubt.confidence, node.threshold)}:</b> ${showMarkdown(truncate(doubt.summary, 400), true)}</p>`}
  </div>`;
}
