// From the name of a step as one file reads it, to the name that it has in the run.
import { nearest } from '../../base/nearest.js';
import { nameKey } from '../step-names.js';
import type { Copy, UsedCopy } from './copies.js';
import { LinkError } from './errors.js';

interface Found {
  /** The file that has it. */
  copy: Copy;
  name: string;
}

/** For what follows `steps`: the key in the run, and how many of these keys it stands for. */
export function findStep(copy: Copy, [key = '', ...fields]: readonly string[]): { key: string; length: number } {
  const [first = '', ...below] = key.split('/');
  let found = find(copy, first);
  let length = 1;
  for (const [index, field] of below.length === 0 ? fields.entries() : []) {
    const use = found.copy.names.get(nameKey(found.name));
    if (!use) break;
    if (!use.names.has(nameKey(field))) {
      // It would be read as a field of the last output, and be missing in silence.
      const meant = index < fields.length - 1 && nearest(field, use.names.keys());
      if (meant) throw new LinkError(`"${use.name}" has no step "${field}"; did you mean "${meant}"?`);
      break;
    }
    found = { copy: use, name: field };
    length++;
  }
  // Below a `fan_out` or `loop`, indexes and names take turns.
  const rest = below.map((piece, at) => (at % 2 === 0 ? piece : fullName(find(found.copy, piece))));
  return { key: [fullName(found), ...rest].join('/'), length };
}

const fullName = ({ copy, name }: Found): string => copy.prefix + name;

/** One that is not found is left to the compiler, which knows the unnamed entries too. */
function find(copy: Copy, name: string): Found {
  const key = nameKey(name);
  if (copy.names.has(key)) return { copy, name };
  const named = [...copy.uses.values()].find((use) => key.startsWith(`${nameKey(use.name)}.`));
  if (named) return find(named, name.slice(named.name.length + 1));
  const holders = usesWith(copy, key);
  if (holders.length <= 1) return { copy: holders[0] ?? copy, name };
  const ways = holders.slice(0, 2).map(({ prefix }) => `steps.${nameKey(prefix.slice(copy.prefix.length) + name)}`);
  throw new LinkError(`more than one use has a step "${name}"; say which, as in ${ways.join(' or ')}`);
}

function usesWith({ uses }: Copy, key: string): UsedCopy[] {
  return [...uses.values()].flatMap((use) => (use.names.has(key) ? use : usesWith(use, key)));
}
