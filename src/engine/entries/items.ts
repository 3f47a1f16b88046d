// What `fan_out` and `loop` share: the list, and one branch for each item.
import { truncate } from '../../base/text.js';
import { showDraft } from '../../pipeline/request/draft.js';
import type { FanOut, Loop } from '../../pipeline/types.js';
import type { RenderOptions, Variables } from '../../pipeline/template/types.js';
import { holdsSideEffect } from '../../pipeline/walk.js';
import { errorText, rendering } from '../errors.js';
import { parseListText } from '../list-text.js';
import type { StepResult } from '../result.js';
import { innerScope, isMissedApproval, type Scope, variablesAt } from '../scope.js';
import { noteUnansweredItems } from '../side-effects/doubt.js';
import type { Verdict } from '../verdict.js';
import type { BranchPlan } from './branches.js';
import { runSequence } from './sequence.js';
import { trackEntry } from './track.js';

const SHOWN_CHARS = 120;

export function planItems(entry: FanOut | Loop, scope: Scope, record: StepResult): BranchPlan[] {
  const variables = variablesAt(scope, record.step);
  const list = (): unknown[] => listItems(entry, variables, scope);
  const items = list();
  noteUnansweredItems(entry, list, scope, variables);
  const body = entry.kind === 'loop' ? entry.steps : entry.branch;
  return items.map((item = null, index) => ({
    name: `${entry.name}/${index}`,
    item,
    weight: 1,
    locals: itemLocals(entry, items, index),
    iteration: { entry, item, items, outer: scope },
    run: (branch) => runItem(body, branch),
  }));
}

export function listItems(entry: FanOut | Loop, variables: Variables, scope: Scope): unknown[] {
  const items = rendering('over', entry.strict, (options) => asList(valueOf(entry, variables, options), scope));
  if (items.length > entry.max_items) {
    throw new Error(`over: the list has ${items.length} items, more than max_items (${entry.max_items})`);
  }
  return items;
}

export function itemLocals({ as, kind }: FanOut | Loop, items: unknown[], index: number): Record<string, unknown> {
  return { [as]: items[index] ?? null, [`${kind}_index`]: index, [`${kind}_total`]: items.length };
}

/** An item's approval also covers the side effects after the list that it showed. They are not bound to its alert. */
export function keepConsents(scope: Scope, record: StepResult, items: readonly { scope: Scope }[]): void {
  const before = scope.consents.length;
  for (const consent of items.flatMap((item) => item.scope.consents.slice(before))) {
    if (isMissedApproval(consent)) continue;
    const previews = consent.previews.filter(({ step }) => !step.startsWith(`${record.step}/`));
    if (previews.length > 0) scope.consents.push({ ...consent, previews, whileFiring: null, writtenAtDepth: null });
  }
}

function runItem(body: FanOut['branch'], scope: Scope): Promise<Verdict> {
  if (!Array.isArray(body)) return scope.runEntry(body, scope, '');
  return trackEntry({ kind: 'branch' }, scope, '', async (record) => {
    const verdict = await runSequence(body, innerScope(scope, record));
    // An approval's output counts only if there is no other, as it does not change `previous_output`.
    const output = scope.outputs.latest ?? verdict.output;
    record.output = output;
    return { ...verdict, output };
  });
}

function valueOf(entry: FanOut | Loop, variables: Variables, options: RenderOptions): unknown {
  const { over } = entry;
  // Empty text in place of a pod's name could make a request act on every pod.
  if (over.form === 'list')
    return showDraft(over.items.render(variables, { ...options, keepsMissing: holdsSideEffect(entry) }));
  if (over.form === 'expression') return over.expression.evaluate(variables, options);
  return over.template.render(variables, options);
}

function asList(value: unknown, { run }: Scope): unknown[] {
  if (Array.isArray(value)) return value;
  if (value === undefined || value === null) throw new Error('expected a list, but the value is missing');
  const list = typeof value === 'string' ? parseListText(value) : null;
  if (list) return list;
  const shown = errorText(JSON.stringify(value), run.host.masker);
  throw new Error(`expected a list, but got ${truncate(shown, SHOWN_CHARS)}`);
}
