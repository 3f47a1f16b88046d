import { read, type Value } from '../../base/yaml/index.js';
import { hasTemplate } from '../request/config-template.js';
import { useSchema } from '../schema.js';
import { KEPT_PREVIOUS } from '../step-names.js';
import { compileTemplate } from '../template/index.js';
import type { Use } from '../types.js';
import type { Open } from './blocks.js';
import { type CompileScope, compileAt } from './scope.js';

export function compileUse(place: Value, scope: CompileScope, open: Open): Use {
  const keys = read(place, useSchema);
  const { expansions, names, settings } = scope.file;
  const { name = keys.name, file = '', root, keepsPrevious = false, unpassed = [] } = expansions.get(place) ?? {};
  const { base, inside, compile } = open({ ...keys, name });
  const inner = inside(scope);
  if (keepsPrevious) names?.finish(names.declare(place, KEPT_PREVIOUS, 'step', inner.within));
  for (const [value, text] of place.at('with').texts())
    if (hasTemplate(text)) compileAt(value, text, inner, compileTemplate);
  // A credential may be written here, as in `vars`.
  for (const values of [place.at('with'), root?.at('params')]) {
    for (const [{ path }, text] of values?.texts() ?? []) settings.push({ path, text });
  }
  const steps = compile(root?.at('steps').list() ?? [], inner);
  return { kind: 'use', ...base, file, steps, keeps_previous: keepsPrevious, unpassed };
}
