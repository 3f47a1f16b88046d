// Gives each `use` its own copy of the shared file, and its name.
import { UsedSource } from '../../base/yaml/source.js';
import { Value } from '../../base/yaml/index.js';
import { nameKey } from '../step-names.js';
import type { SharedFile, SharedFiles } from './files.js';
import { atAnyDepth, layoutOf, textOf, type WrittenEntry } from './layout.js';
import { Size } from './size.js';

/** A pipeline's own file, or one use's copy of a shared file. */
export interface Copy {
  root: Value;
  entries: WrittenEntry[];
  /** What the names of its entries start with in a run, such as `triage.`. */
  prefix: string;
  /** By `nameKey`, the names that are written in it, each with its copy if it is a `use`. */
  names: Map<string, UsedCopy | null>;
  uses: Map<WrittenEntry, UsedCopy>;
}

export interface UsedCopy extends Copy {
  name: string;
  file: SharedFile;
}

export class Copier {
  readonly size = new Size();
  readonly used = new Set<SharedFile>();

  constructor(private readonly files: SharedFiles) {}

  /** `above` names the shared files that lead here. */
  outline(root: Value, prefix: string = '', above: readonly string[] = []): Copy {
    const entries = layoutOf(root.at('steps'));
    const all = atAnyDepth(entries);
    const copy: Copy = { root, entries, prefix, names: new Map(), uses: new Map() };
    for (const name of all.flatMap(({ keys }) => textOf(keys.get('name')) ?? [])) copy.names.set(nameKey(name), null);
    for (const entry of all.filter(({ kind }) => kind === 'use')) {
      const file = this.open(entry.place.at('use'), above);
      if (!file) continue;
      const name = textOf(entry.keys.get('name')) ?? freeName(file, copy);
      const inner = this.outline(this.copyOf(file, entry.place), `${prefix}${name}.`, [...above, file.name]);
      const used = { ...inner, name, file };
      copy.names.set(nameKey(name), used);
      copy.uses.set(entry, used);
    }
    return copy;
  }

  private open(place: Value, above: readonly string[]): SharedFile | null {
    const name = textOf(place);
    const file = name
      ? this.files.open(name)
      : 'must be the name of a shared file, with its parameters beside it under `with`';
    if (typeof file === 'string') place.refuse(file);
    else if (Array.isArray(file)) for (const problem of file) UsedSource.pass(problem, place.parent ?? place);
    else if (above.includes(file.name)) {
      const cycle = [...above.slice(above.indexOf(file.name)), file.name];
      place.refuse(`shared files may not use each other in a cycle: ${cycle.join(' -> ')}`);
    } else return file;
    return null;
  }

  private copyOf(file: SharedFile, use: Value): Value {
    const { root, text } = file;
    this.size.add('uses', 1, use);
    this.size.add('values', root.source.values, use);
    this.size.add('characters', text.length, use);
    this.used.add(file);
    const source = new UsedSource(root.source, use);
    const copy = (
      { key, scalar, spelling, start, end, keyStart, items, fields }: Value,
      parent: Value | null,
    ): Value => {
      const value = Object.assign(new Value(source, parent, key), { scalar, spelling, start, end, keyStart });
      value.items = items?.map((item) => copy(item, value)) ?? null;
      value.fields = fields && new Map([...fields].map(([name, field]) => [name, copy(field, value)]));
      return value;
    };
    return copy(root, null);
  }
}

function freeName({ name }: SharedFile, { names }: Copy): string {
  const base = name.slice(name.lastIndexOf('/') + 1);
  let free = base;
  for (let number = 2; names.has(nameKey(free)); number++) free = `${base}-${number}`;
  return free;
}
