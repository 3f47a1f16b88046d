import { costText } from '../../../engine/cost/cost.js';
import type { ToolCall } from '../../../engine/executor.js';
import type { StepResult } from '../../../engine/result.js';
import { OUTCOME_WORDS, outcomeOf } from '../../../engine/side-effects/outcome.js';
import type { Standing } from '../../../engine/trust/standing.js';
import { brief, score } from '../../../base/lines.js';
import { plural, truncate } from '../../../base/text.js';
import { type Content, html, type Html } from '../html.js';
import { facts, verbatim } from '../parts/blocks.js';
import { showMarkdown } from '../parts/markdown.js';
import { elapsed, tag, time, tokens } from '../parts/text.js';
import type { Node } from './tree.js';

/** How much of a step is shown: a little of each in a timeline, and all of one on its own page. */
interface DetailLimits {
  chars: number;
  toolCalls: number;
  toolChars: number;
}

export const GLIMPSE: DetailLimits = { chars: 2500, toolCalls: 8, toolChars: 500 };
export const WHOLE: DetailLimits = { chars: Infinity, toolCalls: Infinity, toolChars: Infinity };

export function stepDetail({ step, threshold, isJudgedByGroup, children }: Node, room: DetailLimits): Content {
  const { verifier, unverified_confidence: own, tool_calls: calls = [], retries = [] } = step;
  // The answer below is JSON, in which a formatted summary is hard to read.
  const summary = children.length === 0 && step.output?.summary;
  return [
    typeof summary === 'string' && /[\n*`[]/.test(summary) && showMarkdown(truncate(summary, room.chars)),
    facts({
      Step: html`<code>${step.step}</code>`,
      Executor: step.executor,
      Model: step.model,
      Threshold: threshold !== null && `${threshold}${isJudgedByGroup ? ", the group's" : ''}`,
      'Track record': step.track_record && standingText(step.track_record),
      Attempts: step.attempts,
      Tokens: step.usage && tokens(step.usage),
      Cost: step.cost && costText(step.cost),
      Started: step.started_at && time(step.started_at),
      Waited: step.waited_ms && `${elapsed(step.waited_ms)}, for a pause, a restart or its turn`,
      'Side effect': step.side_effect && `It ${OUTCOME_WORDS[outcomeOf(step)]}`,
    }),
    verbatim('Error', step.error, room.chars),
    step.quotes?.map(({ text, source }) => verbatim(`Checked quote, from ${brief(source, 100)}`, text, room.chars)),
    verbatim('Cut short', step.cut_short?.join('\n'), room.chars),
    typeof step.item === 'object' && verbatim('Item', step.item, room.chars),
    verbatim('Prompt', step.prompt, room.chars),
    Object.keys(step.request ?? {}).length > 0 && verbatim('Request', step.request, room.chars),
    calls.length > 0 && toolCalls(calls, room),
    // What a group gives is only its branches' answers over again.
    children.length === 0 && verbatim('Answer', ownAnswer(step), room.chars),
    verbatim('Answer, which does not count without its verifier', step.unverified_output, room.chars),
    verifier &&
      verbatim(
        `Verifier: ${score(verifier.confidence, threshold)}${own === undefined ? '' : `, against the step's own ${score(own)}`}`,
        verifier.summary || 'It gave no reason.',
        room.chars,
      ),
    verbatim('Why it was tried again', retries.map((why, index) => `${index + 1}. ${why}`).join('\n'), room.chars),
  ];
}

/** In the output that later steps see, a verifier's lower score has replaced the agent's. */
function ownAnswer({ output, verifier, unverified_confidence }: StepResult): StepResult['output'] {
  return output && verifier ? { ...output, confidence: unverified_confidence } : output;
}

function standingText({ min_precision, right, marks, missing }: Standing): string {
  const outcome = missing > 0 ? `not earned, ${plural(missing, 'mark')} missing` : 'earned';
  return `min_precision ${min_precision} ${outcome}; ${right} of ${marks} right from this score up`;
}

function toolCalls(calls: ToolCall[], room: DetailLimits): Html {
  const shown = calls.slice(0, room.toolCalls).map(
    ({ name, input, result, is_error }) =>
      html`<details class="tool">
        <summary><code>${brief(name, 100)}</code> ${is_error && tag('error', 'bad')}</summary>
        ${verbatim('Input', input, room.toolChars)} ${verbatim('Result', result, room.toolChars)}
      </details>`,
  );
  const cut = calls.length > shown.length && `: the first ${shown.length} of ${calls.length}`;
  return html`<div class="verbatim">
    <h3>Tool calls${cut}</h3>
    ${shown}
  </div>`;
}
