// A `{{ }}` or `${VAR}` in a place that takes none would be used as it is written.
import { findVariables } from '../../base/variables.js';
import { compileTemplate, TemplateSyntaxError } from '../template/index.js';
import type { Value } from '../../base/yaml/index.js';
import { isAnchorHolder } from '../../base/yaml/read.js';
import { CONTEXT_VARIABLES } from '../variable-names.js';

/** What the text under a key may hold. `free` text may have another tool's braces, as in `{{ .Name }}`. */
export type TextKind = 'rendered' | 'free' | 'expanded' | 'plain';

const RENDERED_KEYS = new Set([
  ...['executor_config', 'prompt_template', 'while_firing', 'target', 'expect', 'feedback'],
  ...['when', 'condition', 'on', 'until', 'over', 'reason', 'template', 'config', 'with'],
]);
/** The author names the keys of these maps. */
const NAMED_KEYS = new Set(['match', 'cases', 'notifications']);

export function pipelineTextKind({ key, parent }: Value): TextKind {
  const isTopLevel = parent?.parent === null;
  if (isTopLevel && key === 'vars') return 'free';
  if (isTopLevel && key === 'description') return 'rendered';
  return RENDERED_KEYS.has(String(key)) && !NAMED_KEYS.has(String(parent?.key)) ? 'rendered' : 'plain';
}

/** A value that is `rendered` or `free` passes that on to all that it holds. */
export function refuseUnrendered(place: Value, kindOf: (place: Value) => TextKind, above: TextKind = 'plain'): void {
  if (isAnchorHolder(place)) return;
  const kind = above === 'rendered' || above === 'free' ? above : kindOf(place);
  const inKey = unrenderedIn(place.key, above === 'free' ? above : 'plain');
  if (inKey) place.refuseKey(`a key takes no ${inKey}, so it would be used as it is written`);
  const inValue = unrenderedIn(place.scalar, kind);
  if (inValue) place.refuse(`takes no ${inValue}, so it would be used as it is written`);
  for (const child of place.items ?? place.fields?.values() ?? []) refuseUnrendered(child, kindOf, kind);
}

function unrenderedIn(text: unknown, kind: TextKind): string | undefined {
  if (typeof text !== 'string' || kind === 'rendered') return undefined;
  if (/\{[{%]/.test(text) && (kind !== 'free' || readsContext(text))) return 'template';
  return kind === 'plain' && findVariables(text).length > 0 ? '${VAR}' : undefined;
}

export function readsContext(text: string): boolean {
  try {
    return compileTemplate(text).references.some(({ path: [name = ''] }) => CONTEXT_VARIABLES.includes(name));
  } catch (error) {
    if (error instanceof TemplateSyntaxError) return false;
    throw error;
  }
}
