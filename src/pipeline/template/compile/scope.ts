import { own } from '../../../base/values.js';
import { noteRead } from '../runtime/guesses.js';
import type { Variables } from '../types.js';
import { constant, invoke, step, store, type Code, type Slot } from './program.js';
import { refuse } from './refuse.js';
import type { Expression, Name } from './syntax.js';

/** At the end of a name, it reads the run's variable even where the template has bound that name. */
export const FREE = '··';

const readVariable = (variables: Variables, name: string): unknown => noteRead(variables, name, own(variables, name));

interface Binding {
  slot: Slot;
  /** The last value that was set, where that is one expression. */
  value?: Expression;
  /** It may hold text that Jinja2 has marked as safe HTML. */
  isMarkup?: boolean;
  isLoop?: boolean;
}

/** The names of a template, or of the body of a `for`, `with`, `set` or `filter`. What is set inside stays inside. */
export class NameTable {
  /** Steps to take on entry. */
  readonly setUp: Code[] = [];
  /** How many `if` tags are open. They have no scope of their own. */
  openIfs = 0;
  private readonly bindings = new Map<string, Binding>();
  /** The variables read so far, and whether by this scope itself or only by those inside it. */
  private readonly reads = new Map<string, 'here' | 'inside'>();

  constructor(
    private readonly newSlot: () => Slot,
    private readonly outer?: NameTable,
  ) {}

  inner(): NameTable {
    return new NameTable(this.newSlot, this);
  }

  find(name: string): Binding | undefined {
    return this.bindings.get(name) ?? this.outer?.find(name);
  }

  read(name: string): Code {
    const binding = this.find(name);
    if (binding) return binding.slot;
    this.noteRead(name, 'here');
    return invoke(readVariable, { typename: 'Variables' }, constant(withoutFree(name)));
  }

  bind(name: Name): Binding {
    const existing = this.bindings.get(name.value);
    if (existing) return existing;
    // Jinja2 would hide the variable from that earlier block, which nobody means.
    if (this.openIfs === 0 && this.reads.get(name.value) === 'inside') {
      refuse(`"${name.value}" is set after a block that reads it; set it first, or choose another name`, name);
    }
    const binding = { slot: this.newSlot(), isMarkup: this.find(name.value)?.isMarkup };
    // If the branch is not taken, the name keeps the value that it has outside.
    if (this.openIfs > 0) this.setUp.push(step(store(binding.slot, this.read(name.value))));
    this.bindings.set(name.value, binding);
    return binding;
  }

  private noteRead(name: string, where: 'here' | 'inside'): void {
    if (this.reads.get(name) !== 'here') this.reads.set(name, where);
    this.outer?.noteRead(name, 'inside');
  }
}

export function withoutFree(name: string): string {
  return name.endsWith(FREE) ? name.slice(0, -FREE.length) : name;
}
