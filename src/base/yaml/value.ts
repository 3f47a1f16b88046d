import { LIMITS } from '../limits.js';
import { truncate } from '../text.js';
import { isRecord } from '../values.js';
import { describePlace, Source } from './source.js';

/** One value of a user's file, which knows where it stands and how it was spelled. */
export class Value {
  /** Its position among the file's values. */
  readonly order: number;
  /** Of a map. */
  fields: Map<string, Value> | null = null;
  /** Of a list. */
  items: Value[] | null = null;
  /** Of anything else. Undefined for a key that is not there. */
  scalar: unknown = undefined;
  /** How a number, boolean or null was written: `1.10`, `True`, or nothing at all. */
  spelling: string | null = null;
  /** It came from a `${VAR}`, so no message may repeat it. */
  isFromEnvironment = false;
  /** Offsets in the file. */
  start: number | null = null;
  end: number | null = null;
  keyStart: number | null = null;
  /** It was refused already, or cannot be known offline, so anything more about it would only mislead. */
  isMuted = false;
  /** The parameter's value that was put here. */
  setAt: Value | null = null;
  /** The missing keys that are muted. */
  private mutedKeys: Set<string | number> | null = null;

  constructor(
    readonly source: Source,
    readonly parent: Value | null = null,
    readonly key: string | number = '',
  ) {
    this.order = source.values++;
  }

  /** The key is there, even if nothing is under it. */
  get isWritten(): boolean {
    return this.scalar !== undefined || !this.isScalar;
  }

  get isSet(): boolean {
    return this.isWritten && this.scalar !== null;
  }

  get isScalar(): boolean {
    return this.fields === null && this.items === null;
  }

  /** Such as `steps[2].guardrail.expect`. */
  get path(): string {
    if (!this.parent) return '';
    const above = this.parent.path;
    if (typeof this.key === 'number') return `${above}[${this.key}]`;
    return `${above}${above && '.'}${truncate(this.key, 60)}`;
  }

  /** Its file, line and column, for a message about another place. */
  where(): string {
    return describePlace({ source: this.source, start: this.keyStart ?? this.start });
  }

  /** What stands at that path; if nothing does, an unset value whose problems point here. */
  at(...path: readonly PropertyKey[]): Value {
    return path.reduce((value: Value, key) => value.child(typeof key === 'number' ? key : String(key)), this);
  }

  /** The items of a list, or a single value as the only one. */
  list(): Value[] {
    return this.items ?? (this.isSet ? [this] : []);
  }

  /** Every piece of text in it, at any depth. */
  *texts(): Generator<[value: Value, text: string]> {
    if (typeof this.scalar === 'string') yield [this, this.scalar];
    for (const child of this.items ?? this.fields?.values() ?? []) yield* child.texts();
  }

  plain(): unknown {
    if (this.items) return this.items.map((item) => item.plain());
    if (this.fields) return Object.fromEntries([...this.fields].map(([key, field]) => [key, field.plain()]));
    // An id with more digits than a number holds stays exact as text.
    return /^\d{16,}$/.test(this.spelling ?? '') && !Number.isSafeInteger(this.scalar) ? this.spelling : this.scalar;
  }

  /** `inside` is an offset in this value's text, such as that of a template's mistake. */
  report(message: string, inside?: number): void {
    this.reportAt(inside === undefined ? this.start : this.locate(inside), message);
  }

  /** Reports a problem, and mutes any further ones about this value. */
  refuse(message: string, inside?: number): void {
    this.report(message, inside);
    this.mute();
  }

  refuseKey(message: string): void {
    this.reportAt(this.keyStart ?? this.start, message);
    this.mute();
  }

  mute(): void {
    this.isMuted = true;
    if (this.parent && !this.isWritten) (this.parent.mutedKeys ??= new Set()).add(this.key);
  }

  private reportAt(offset: number | null, message: string): void {
    if (this.isMuted) return;
    const origin = this.setAt ? ` (${this.setAt.key} is set at ${this.setAt.where()})` : '';
    this.source.report(offset, `${this.parent ? `${this.path}: ` : ''}${message}${origin}`);
  }

  private child(key: string | number): Value {
    const found = typeof key === 'number' ? this.list()[key] : this.fields?.get(key);
    if (found) return found;
    const absent = new Value(this.source, this, key);
    absent.start = this.keyStart ?? this.start;
    absent.isMuted = this.isMuted || (this.mutedKeys?.has(key) ?? false);
    return absent;
  }

  /** Quotes, escapes and indentation only add to the text as written, so its characters are found there in order. */
  private locate(inside: number): number | null {
    const { start, end, scalar } = this;
    if (start === null || end === null || typeof scalar !== 'string') return start;
    const written = this.source.text.slice(start, end);
    let at = (/^(?:[|>].*\n|["'])/.exec(written)?.[0].length ?? 0) - 1;
    for (const char of scalar.slice(0, inside + 1).replace(/\s/g, '')) {
      at = written.indexOf(char, at + 1);
      if (at === -1) return start;
    }
    return start + Math.max(at, 0);
  }
}

export const TOO_DEEP = `it is nested more than ${LIMITS.jsonDepth} levels deep`;
export const TOO_MANY = `it holds more than ${LIMITS.yamlValues} values`;

/** An object from a program, to be read just like a file. */
export function fromObject(data: unknown): Value {
  const source = new Source(null);
  const build = (item: unknown, parent: Value | null, key: string | number, depth: number): Value => {
    if (depth > LIMITS.jsonDepth) source.giveUp(null, TOO_DEEP);
    if (source.values > LIMITS.yamlValues) source.giveUp(null, TOO_MANY);
    const value = new Value(source, parent, key);
    if (Array.isArray(item)) value.items = item.map((each, index) => build(each, value, index, depth + 1));
    else if (isRecord(item)) {
      const entries = Object.entries(item).filter(([, each]) => each !== undefined);
      value.fields = new Map(entries.map(([name, each]) => [name, build(each, value, name, depth + 1)]));
    } else value.scalar = item ?? null;
    return value;
  };
  return build(data, null, '', 0);
}
