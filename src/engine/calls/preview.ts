// What a step will send, as approvers are shown it, and whether it still is that when its time comes.
import type { Masker } from '../../base/masker.js';
import { type Draft, showDraft } from '../../pipeline/config-template.js';
import type { Step } from '../../pipeline/types.js';
import type { Variables } from '../../template/types.js';
import { rendering } from '../errors.js';
import type { ApprovalRequest } from '../host.js';

export type Preview = NonNullable<ApprovalRequest['preview']>;

/** Stands for each name in `approved_by` before anyone has approved. No encoding changes it. */
export const APPROVER = 'THE_APPROVER';

export function renderStep(step: Step, path: string, variables: Variables, masker: Masker): Preview & { draft: Draft } {
  const prompt = step.prompt && rendering('prompt_template', false, () => step.prompt?.render(variables) ?? '');
  const draft = rendering('executor_config', step.side_effect, (options) => step.config.render(variables, options));
  return {
    step: path,
    executor: step.executor,
    prompt: prompt && masker.text(prompt),
    config: masker.value(showDraft(draft)),
    draft,
  };
}

/** The same text, but for whatever stands where the preview had no approver to name. */
export function isAsPreviewed(sending: Preview, preview: Preview | null, masker: Masker): boolean {
  if (!preview) return false;
  // Secrets that became known in between are hidden in both.
  const spell = ({ executor, prompt, config }: Preview): string =>
    JSON.stringify(masker.value([executor, prompt, config]));
  const text = spell(sending);
  const [first = '', ...pieces] = spell(preview).split(new RegExp(APPROVER, 'i'));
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

export function describe({ step, executor, config }: Preview): string {
  if (executor !== 'http') return `"${step}" (${executor})`;
  return `"${step}" (${typeof config.method === 'string' ? config.method.toUpperCase() : 'GET'} ${String(config.url)})`;
}
