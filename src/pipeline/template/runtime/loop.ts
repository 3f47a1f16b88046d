import { equals } from './compare.js';
import { fail, ITEM_COST, spend } from './run.js';
import { expected, Holder, iterate } from './values.js';

/** Drives a `for` tag, and is its `loop` variable. */
export class Loop extends Holder {
  private readonly source: Iterator<unknown>;
  private readonly items: unknown[] = [];
  private index = -1;
  private lastChange: unknown;

  constructor(
    over: unknown,
    private readonly isWanted: ((item: unknown) => boolean) | null,
  ) {
    super();
    this.source = iterate(over)[Symbol.iterator]();
  }

  advance(): boolean {
    return this.reach(++this.index);
  }

  get item(): unknown {
    return this.items[this.index];
  }

  get wasEmpty(): boolean {
    return this.items.length === 0;
  }

  cycle(values: unknown[]): unknown {
    return values.length > 0 ? values[this.index % values.length] : fail('loop.cycle needs at least one value');
  }

  changed(values: unknown[]): boolean {
    const isSame = equals(this.lastChange, values);
    this.lastChange = values;
    return !isSame;
  }

  attribute(name: string): unknown {
    return Loop.attributes.get(name)?.(this);
  }

  static readonly attributes = new Map<string, (loop: Loop) => unknown>([
    ['index', (loop) => loop.index + 1],
    ['index0', (loop) => loop.index],
    ['revindex', (loop) => loop.length - loop.index],
    ['revindex0', (loop) => loop.length - loop.index - 1],
    ['first', (loop) => loop.index === 0],
    ['last', (loop) => !loop.reach(loop.index + 1)],
    ['length', (loop) => loop.length],
    ['previtem', (loop) => loop.items[loop.index - 1]],
    ['nextitem', (loop) => (loop.reach(loop.index + 1) ? loop.items[loop.index + 1] : undefined)],
    ['depth', () => 1],
    ['depth0', () => 0],
  ]);

  get length(): number {
    this.reach(Infinity);
    return this.items.length;
  }

  /** Reads no further ahead than it must: the test in `for ... if` may depend on what the body sets. */
  private reach(index: number): boolean {
    while (this.items.length <= index) {
      const next = this.source.next();
      if (next.done) return false;
      if (this.isWanted?.(next.value) ?? true) this.items.push(next.value);
    }
    return true;
  }
}

/** The one thing that a template can change, and so carry out of a loop. */
export class Namespace extends Holder {
  constructor(readonly fields: Map<unknown, unknown>) {
    super();
  }

  attribute(name: string): unknown {
    return this.fields.get(name);
  }
}

export function setField(target: unknown, name: string, value: unknown): void {
  if (!(target instanceof Namespace)) expected('a namespace() to set a field on', target);
  spend(ITEM_COST);
  target.fields.set(name, value);
}
