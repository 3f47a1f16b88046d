// The names in one pipeline, and which of them a template can read from where it stands.
import { suggest } from '../base/nearest.js';
import type { Value } from '../base/yaml/index.js';
import type { Kind } from './schema.js';

export interface Named {
  name: string;
  kind: Kind | 'step' | 'use';
  within: readonly Enclosing[];
  /** The order in which the compiler finished the entries: a template can read only those finished before it. */
  finished: number;
  /** A `loop` that takes its items one by one, so that each can read the earlier ones. */
  isSequential?: boolean;
}

/** An enclosing entry, and which of its branches or arms this is. */
export interface Enclosing {
  owner: Named;
  arm: number;
}

interface Site {
  within: readonly Enclosing[];
  finished: number;
}

/** Names that differ only in `-` and `_` are the same. */
export const nameKey = (name: string): string => name.replaceAll('-', '_');
export const KEPT_PREVIOUS = 'previous_output';
/** The name under which a `use` keeps the output before it. */
export const keptPreviousOf = ({ name }: { name: string }): string => `${name}.${KEPT_PREVIOUS}`;

/** The names that `written` can mean: itself, or else those that it ends, as `restart` ends `remedy.restart`. */
export function namesMeant(written: string, names: readonly string[]): string[] {
  return names.includes(written) ? [written] : [...new Set(names)].filter((name) => name.endsWith(`.${written}`));
}

const iterates = ({ kind }: Named): boolean => kind === 'fan_out' || kind === 'loop';
const iterationOf = (named: Named): Named | undefined => named.within.findLast(({ owner }) => iterates(owner))?.owner;
const isInside = ({ within }: Site, named: Named): boolean => within.some(({ owner }) => owner === named);

export class StepNames {
  private readonly names = new Map<string, Named>();
  private readonly counts = new Map<string, number>();
  private readonly checks: (() => void)[] = [];
  private finished = 0;

  declare(place: Value, written: string | undefined, kind: Named['kind'], within: readonly Enclosing[]): Named {
    const use = within.findLast(({ owner }) => owner.kind === 'use')?.owner;
    const prefix = use ? `${use.name}.` : '';
    const number = (this.counts.get(prefix + kind) ?? 0) + 1;
    this.counts.set(prefix + kind, number);
    const name = prefix + (written ?? `${kind}-${number}`);
    const named = { name, kind, within, finished: Infinity };
    const twin = this.names.get(nameKey(name));
    if (written?.includes('/')) place.refuse('a name must not contain "/"');
    if (twin?.name === name) place.refuse(`duplicate name: "${name}" is already used above`);
    else if (twin) place.refuse(`duplicate name: "${name}" and "${twin.name}" are the same once "-" is read as "_"`);
    else if (name) this.names.set(nameKey(name), named);
    return named;
  }

  finish(named: Named): void {
    named.finished = ++this.finished;
  }

  has(name: string): boolean {
    return this.names.has(nameKey(name));
  }

  /** Notes that `steps[key]` is read at this point. It is judged by `check`, once all names are known. */
  refer(key: string, within: readonly Enclosing[], report: (message: string) => void): void {
    const site = { within, finished: this.finished };
    this.checks.push(() => {
      const mistake = this.mistakeIn(key, site);
      if (mistake) report(mistake);
    });
  }

  check(): void {
    for (const check of this.checks) check();
  }

  private mistakeIn(key: string, site: Site): string | undefined {
    const [first = '', ...rest] = key.split('/');
    const named = this.names.get(nameKey(first));
    if (!named) return this.unknown(first, key);
    const iteration = iterationOf(named);
    if (iteration && !isInside(site, iteration)) {
      return `"${named.name}" runs once for each item of "${iteration.name}"; read it as steps['${pathOf(named)}']`;
    }
    const readsEarlierItem = rest.length > 0 && named.isSequential && isInside(site, named);
    return (readsEarlierItem ? undefined : whyNotYet(named, site)) ?? this.mistakeBelow(named, rest, key);
  }

  private mistakeBelow(owner: Named, [index, name, ...rest]: string[], key: string): string | undefined {
    if (index === undefined) return undefined;
    if (!iterates(owner)) return `"${owner.name}" has no items, so there is no "${key}"; read a step by its own name`;
    if (!/^\d+$/.test(index)) return `an item of "${owner.name}" is read by its index, as in "${owner.name}/0"`;
    if (name === undefined) return undefined;
    const inner = this.names.get(nameKey(name));
    if (!inner) return this.unknown(name, key);
    if (iterationOf(inner) !== owner) return `there is no "${key}"; read "${name}" as steps['${pathOf(inner)}']`;
    return this.mistakeBelow(inner, rest, key);
  }

  private unknown(name: string, key: string): string {
    const valid = [...this.names.values()].map((named) => (key.includes('_') ? nameKey(named.name) : named.name));
    return `unknown step "${name}"${suggest(name, valid)}`;
  }
}

function pathOf(named: Named): string {
  const iteration = iterationOf(named);
  return iteration ? `${pathOf(iteration)}/0/${named.name}` : named.name;
}

function whyNotYet(named: Named, site: Site): string | undefined {
  const apart = named.within.findIndex(({ owner, arm }, depth) => {
    const frame = site.within[depth];
    return frame?.owner !== owner || frame.arm !== arm;
  });
  const shared = apart === -1 ? named.within : named.within.slice(0, apart);
  // An earlier round may have run anything in a `repeat`, but each item of a list starts afresh.
  if (shared.findLast(({ owner }) => owner.kind === 'repeat' || iterates(owner))?.owner.kind === 'repeat') return;

  const problem = `step "${named.name}" cannot have run yet`;
  const fork = named.within[apart]?.owner;
  if (fork && fork === site.within[apart]?.owner) {
    return fork.kind === 'parallel'
      ? `${problem}: the branches of "${fork.name}" do not see each other`
      : `${problem}: it is in another arm of "${fork.name}"`;
  }
  return named.finished > site.finished ? `${problem}: it does not finish before this point` : undefined;
}
