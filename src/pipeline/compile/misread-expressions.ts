// Expressions that compile, but would give another answer than the one that their author reads in them.
import { findVariables } from '../../base/variables.js';
import type { Value } from '../../base/yaml/index.js';
import { lexExpression } from '../template/index.js';

const ENDS_OPERAND = ['and', 'or', ')', '}}'];

/** `source` is known to compile. */
export function refuseMisread(place: Value, source: string, isCondition: boolean): void {
  if (/:\s+!\s+$/.test(place.source.text.slice(place.keyStart ?? place.start ?? 0, place.start ?? 0))) {
    return place.refuse('YAML drops the "!" before it; write "not" to negate');
  }
  const tokens = lexExpression(source);
  for (const [at, { type, value, colno }] of tokens.entries()) {
    if (type !== 'string' && (type !== 'int' || value === '0')) continue;
    if (/\{\{\s*\w.*\}\}/.test(value)) return place.refuse('{{ }} is not filled in here; write the name alone', colno);
    if (findVariables(value).length > 0) return place.refuse('${...} is not expanded inside an expression', colno);
    // A parameter of shared steps may be any value, and is written out.
    if (!isCondition || place.setAt) continue;
    if (type === 'string' && tokens.length === 3)
      return place.refuse('is text, and no condition; remove the quotes around it');
    const [operator = '', before = '', after = ''] = [-3, -1, 1].map((offset) => tokens[at + offset]?.value);
    const endsAlone = /^[=!]=$/.test(operator) && /^(?:and|or)$/.test(before) && ENDS_OPERAND.includes(after);
    const beginsAlone = (at === 1 || before === '(') && after === 'or';
    if (endsAlone || (type === 'string' && beginsAlone)) {
      return place.refuse("this is compared with nothing, so it is always true; write `in ['a', 'b']`", colno);
    }
  }
}
