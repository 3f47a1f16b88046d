// What a step will send, as approvers are shown it, and whether it still is that when its time comes.
import { isAgentName } from '../../pipeline/executor-schemas.js';
import { MASK, type Masker } from '../../base/masker.js';
import { escapeRegExp, truncate } from '../../base/text.js';
import { type Draft, showDraft } from '../../pipeline/request/draft.js';
import type { Step } from '../../pipeline/types.js';
import type { Variables } from '../../pipeline/template/types.js';
import { rendering } from '../errors.js';
import type { Preview, StepRequest } from '../host.js';

/** Stands for each name in `approved_by` before anyone has approved. No encoding changes it. */
export const APPROVER = 'THE_APPROVER';
/** Stands for a value from a step that has not run yet. */
export const KNOWN_LATER = 'KNOWN_LATER';

const PLACEHOLDER = `(?:${APPROVER}|${KNOWN_LATER}|${escapeRegExp(MASK)})`;
// With its quotes where it is a whole value, which may turn out to be a number or a list.
export const ANY_TEXT = new RegExp(`"${PLACEHOLDER}"|${PLACEHOLDER}`, 'i');

export type RenderedStep = StepRequest & { draft: Draft };

export function renderStep(
  step: Pick<Step, 'executor' | 'prompt' | 'config' | 'side_effect' | 'may_write'>,
  path: string,
  variables: Variables,
  masker: Masker,
): RenderedStep {
  // Told to "Delete pod " with no name, an agent would choose one. The library's stand-in for it gets the same.
  const isOrder = step.may_write && isAgentName(step.executor);
  const prompt = rendering(
    'prompt_template',
    isOrder,
    ({ strict }) => step.prompt && step.prompt.render(variables, { strict, allowsTests: true }),
  );
  const draft = rendering('executor_config', step.side_effect, (options) => step.config.render(variables, options));
  return {
    step: path,
    executor: step.executor,
    prompt: prompt && masker.text(prompt),
    config: masker.value(showDraft(draft)),
    draft,
  };
}

/** Version 0.1.0 stored one `preview`, with its `${VAR}`s as written. */
export function previewsOf({ previews, preview }: { previews?: Preview[]; preview?: StepRequest | null }): Preview[] {
  return previews ?? (preview ? [{ ...preview, host: null, hashes: {}, notes: [], target: null }] : []);
}

export function isPreviewOf(path: string, { step }: Pick<Preview, 'step'>): boolean {
  const [parts, shown] = [path.split('/'), step.split('/')];
  return parts.length === shown.length && shown.every((part, index) => part === parts[index] || part === '*');
}

/** The same text, but for whatever stands where the preview had a placeholder or a masked value. */
export function isAsPreviewed(sending: StepRequest, preview: Preview, masker: Masker): boolean {
  const asJson = ({ executor, prompt, config }: StepRequest): string => JSON.stringify([executor, prompt, config]);
  const text = asJson(sending);
  // A secret that became known in between is masked in the prompt that is sent.
  const [first = '', ...pieces] = asJson({ ...preview, prompt: masker.value(preview.prompt) }).split(ANY_TEXT);
  const last = pieces.pop();
  if (last === undefined) return text === first;
  let at = first.length;
  for (const piece of pieces) {
    at = text.indexOf(piece, at);
    if (at === -1) return false;
    at += piece.length;
  }
  return text.startsWith(first) && text.endsWith(last) && at <= text.length - last.length;
}

export function describeRequest({ step, executor, config }: StepRequest): string {
  if (executor === 'tool' && typeof config.tool === 'string') {
    return `"${step}" (${config.tool} ${truncate(JSON.stringify(config.input ?? {}), 300)})`;
  }
  if (executor !== 'http') return `"${step}" (${executor})`;
  return `"${step}" (${typeof config.method === 'string' ? config.method.toUpperCase() : 'GET'} ${String(config.url)})`;
}
