// A pipeline as a flow chart. It is nested lists, so it reflows on a phone and reads aloud in order.
import { brief, duration } from '../../../base/lines.js';
import { listSideEffects } from '../../../pipeline/side-effects.js';
import type { Approval, Entry, Gate, Loop, Over, Pipeline, Step } from '../../../pipeline/types.js';
import { childrenOf, allEntries } from '../../../pipeline/walk.js';
import { type Content, html, type Html } from '../html.js';
import { dotted, tag } from '../parts/text.js';
import { isScoredStep } from '../../../pipeline/prompt-key.js';
import { overSource } from '../../../pipeline/reads.js';

const JOINS = { all_must_pass: 'lowest score', any_must_pass: 'highest score', weighted_average: 'weighted average' };

export function triggerOf({ trigger, schedule }: Pipeline): Content {
  const due = schedule && tag(`schedule ${brief(schedule.cron, 200)} ${schedule.timezone}`);
  if (!trigger) return due ?? 'Started by a person';
  return [due, trigger.matchers.length > 0 ? trigger.matchers.map(({ text }) => tag(brief(text, 200))) : 'Any alert'];
}

function limitsOf({ confidence_threshold: threshold, min_precision }: Gate): string {
  if (min_precision === null) return String(threshold);
  return `${threshold > 0 ? `${threshold} or ` : ''}min_precision ${min_precision}`;
}

export function graph(pipeline: Pipeline): Html {
  const guards = new Map(
    listSideEffects(pipeline).map(({ step, approvals, isConditional }): [Step, string] => {
      if (approvals.length === 0) return [step, 'side effect, with no approval'];
      const names = approvals.map(({ name }) => name).join(' or ');
      return [step, `side effect, after ${names}${isConditional ? ' if that is asked' : ''}`];
    }),
  );

  const node = (entry: Entry, holder?: Entry): Html => {
    const gate = 'gate' in entry && [...allEntries([entry])].some(isScoredStep) && entry.gate;
    const guard = entry.kind === 'step' && guards.get(entry);
    const arms = childrenOf(entry).map(
      ({ label, entries }) =>
        html`<div class="arm">
          ${label && html`<p class="muted small">${label}${entries.length === 0 && ': nothing'}</p>`}
          <ol class="flow">
            ${entries.map((inner) => node(inner, entry))}
          </ol>
        </div>`,
    );
    const gateTag =
      gate &&
      html`<p>
        ${tag(dotted('join' in entry && JOINS[entry.join], `below ${limitsOf(gate)}: ${gate.on_low_confidence}`), 'busy')}
      </p>`;
    return html`<li class="node" data-kind="${guard ? 'side-effect' : arms.length > 0 ? 'holder' : entry.kind}">
      <p><b>${holder?.kind === 'fan_out' && holder.name === entry.name ? `each ${holder.as}` : entry.name}</b></p>
      <p class="muted small">
        ${dotted(...traits(entry), ...afterError(entry), entry.weight !== 1 && `weight ${entry.weight}`)}
      </p>
      ${entry.when && html`<p class="muted small">when ${code(entry.when.expression.source)}</p>`}
      ${guard && html`<p>${tag(guard, 'bad')}</p>`} ${arms.length > 0 && html`<div class="arms">${arms}</div>`}
      ${gateTag}
    </li>`;
  };

  return html`<div class="card padded graph">
    <ol class="flow">
      <li class="node" data-kind="trigger">${triggerOf(pipeline)}</li>
      ${pipeline.steps.map((entry) => node(entry))}
    </ol>
  </div>`;
}

function listOf(over: Over): Html {
  return code(over.form === 'list' ? JSON.stringify(over.items.written) : overSource(over));
}

function whoApproves({ config }: Approval): Content {
  const { min_approvals: needed = 1 } = config.written as { min_approvals?: number | string };
  return needed === 1 ? 'a person approves' : `${brief(String(needed), 80)} people approve`;
}

function sideBySide({ max_concurrency }: Pick<Loop, 'max_concurrency'>): string {
  return max_concurrency ? `in parallel, ${max_concurrency} at a time` : 'in parallel';
}

function code(source: string): Html {
  return html`<code>${brief(source, 160)}</code>`;
}

function afterError(entry: Entry): Content[] {
  return [
    'on_failure' in entry && entry.on_failure === 'partial_ok' && 'goes on if a branch fails',
    'on_error' in entry && entry.on_error === 'continue' && 'goes on after an error',
  ];
}

function traits(entry: Entry): Content[] {
  switch (entry.kind) {
    case 'step':
      return [
        entry.tool?.name ?? entry.executor,
        entry.max_retries > 0 && `up to ${entry.max_retries + 1} attempts`,
        entry.guardrail.expect && 'guardrail',
        entry.verifier && 'verifier',
      ];
    case 'approval':
      return [[whoApproves(entry), `, within ${duration(entry.timeout_seconds * 1000)}`]];
    case 'parallel':
      return [sideBySide(entry)];
    case 'fan_out':
    case 'loop':
      return [
        `${entry.kind.replace('_', '-')} for each ${entry.as}`,
        listOf(entry.over),
        entry.kind === 'fan_out' || entry.parallel ? sideBySide(entry) : 'one after another',
      ];
    case 'if':
      return [html`if ${code(entry.condition.expression.source)}`];
    case 'route':
      return [html`route on ${code(entry.on.expression.source)}`];
    case 'repeat':
      return [html`repeat, at most ${entry.max_iterations} times, until ${code(entry.until.expression.source)}`];
    case 'use':
      return [html`shared steps from ${code(entry.file)}`];
    case 'end':
      return [`ends the run as ${entry.status}`];
  }
}
