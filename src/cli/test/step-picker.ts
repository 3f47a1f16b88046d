// How a test names steps: `restart` in every branch, `per-service/0/restart` by position, `per-service/api/restart` by item.
import { suggest } from '../../base/nearest.js';
import { escapeRegExp } from '../../base/text.js';
import type { StepResult } from '../../engine/result.js';
import { namesMeant } from '../../pipeline/step-names.js';
import type { Entry, Pipeline } from '../../pipeline/types.js';
import { childrenOf } from '../../pipeline/walk.js';
import { printValue } from '../../pipeline/template/index.js';
import type { Value } from '../../base/yaml/index.js';
import { type Fault, faultAt, TestMistake } from './failures.js';

const ANY = '*';

/** Where something stands in the pipeline, as a path with `*` for each branch. */
interface StepPosition {
  segments: string[];
  /** Null for a branch that is a list of steps. */
  entry: Entry | null;
}

/** A position, narrowed to some of its branches. */
export interface Picked extends StepPosition {
  place: Value;
}

interface PathPart {
  name: string;
  /** The path that ends with it. */
  upTo: string;
}

export class StepPicker {
  private readonly positions: StepPosition[];
  /** The item of each branch that the run has begun, by its path. */
  private readonly items = new Map<string, string>();
  private readonly parts = new Map<string, PathPart[]>();

  constructor(private readonly pipeline: Pipeline) {
    this.positions = [...positionsIn(pipeline.steps, [])].sort((a, b) => b.segments.length - a.segments.length);
  }

  note({ step, item }: Readonly<StepResult>): void {
    if (item !== undefined) this.items.set(step, printValue(item));
  }

  /** A `fan_out` that is one step shares its name with that step. Here the name means the group. */
  entry(place: Value, name: string = String(place.key)): Picked {
    return this.find(place, name, this.named(place, name).at(-1));
  }

  /** Here it means the step. */
  called(place: Value): Picked {
    const name = String(place.key);
    const pick = this.find(place, name, this.named(place, name)[0]);
    if (isCalled(pick)) return pick;
    const inside = this.positions.filter((position) => isCalled(position)).map(({ entry }) => entry?.name ?? '');
    throw new TestMistake(place, `this is not a step that is called or asked${suggest('', inside)}`);
  }

  fits({ segments }: Picked, path: string): boolean {
    const actual = this.partsOf(path);
    return (
      actual.length === segments.length &&
      actual.every(({ name, upTo }, at) => {
        const wanted = segments[at] ?? '';
        if (wanted === name) return true;
        return at % 2 === 1 && (wanted === ANY || (wanted === this.items.get(upTo) && !/^\d+$/.test(wanted)));
      })
    );
  }

  /** Only the run can tell which branches there are: `unknown` if it began none of that group's. */
  findBranches(pick: Picked): 'found' | 'unknown' | Fault {
    for (let at = 1; at < pick.segments.length; at += 2) {
      const wanted = pick.segments[at] ?? ANY;
      const itemsLike = (last: string): string[] => {
        const branch = { ...pick, segments: [...pick.segments.slice(0, at), last] };
        return [...this.items.keys()]
          .filter((path) => this.fits(branch, path))
          .map((path) => this.items.get(path) ?? '');
      };
      if (wanted === ANY || itemsLike(wanted).length > 0) continue;
      const items = itemsLike(ANY);
      if (items.length === 0) return 'unknown';
      const group = pick.segments[at - 1] ?? '';
      return faultAt(pick.place, `"${group}" began no branch "${wanted}"${suggest(wanted, items)}`);
    }
    return 'found';
  }

  /** Kept, since a test that names each branch of a fan-out tries each name on each path. */
  private partsOf(path: string): PathPart[] {
    let parts = this.parts.get(path);
    if (!parts) {
      parts = path.split('/').map((name, at, all) => ({ name, upTo: all.slice(0, at + 1).join('/') }));
      this.parts.set(path, parts);
    }
    return parts;
  }

  private named(place: Value, written: string): StepPosition[] {
    const names = this.positions.flatMap(({ entry }) => entry?.name ?? []);
    const name = onlyOne(place, namesMeant(written, names));
    return this.positions.filter(({ entry }) => entry && entry.name === name);
  }

  private find(place: Value, name: string, named: StepPosition | undefined): Picked {
    if (named) return { ...named, place };
    const [exact] = this.positions.flatMap((position) => narrowed(position, name, escapeRegExp) ?? []);
    if (exact) return { ...exact, place };
    const [short, ...others] = this.positions.flatMap((position) => narrowed(position, name, withOrWithoutUses) ?? []);
    if (short) {
      const rivals = others.filter(({ segments }) => segments.length === short.segments.length);
      onlyOne(
        place,
        [short, ...rivals].map(({ segments }) => segments.join('/')),
      );
      return { ...short, place };
    }
    const given = name.split('/');
    const names = this.positions.flatMap(({ segments, entry }) => {
      if (given.length === 1) return entry?.name ?? [];
      return segments.map((each, at) => (at % 2 === 1 ? (given[at] ?? '0') : each)).join('/');
    });
    const hint = suggest(name, new Set(names));
    throw new TestMistake(place, `the pipeline "${this.pipeline.name}" has no step "${name}"${hint}`);
  }
}

/** A shared step's own name will do while one use alone has it. */
export function onlyOne(place: Value, names: string[]): string | undefined {
  if (names.length <= 1) return names[0];
  throw new TestMistake(place, `more than one use has this step; write one of: ${names.join(', ')}`);
}

/** The position in the branches that `path` names, if the path is of that position. */
function narrowed(
  { segments, entry }: StepPosition,
  path: string,
  patternOf: (name: string) => string,
): StepPosition | null {
  // An item may hold a slash, except where that would make a misspelled step pass for one.
  const item = entry ? '(.+)' : '([^/]+)';
  const pattern = segments.map((segment, at) => (at % 2 === 1 ? item : patternOf(segment))).join('/');
  const branches = new RegExp(`^${pattern}$`, 's').exec(path)?.slice(1);
  return branches ? { entry, segments: segments.map((each, at) => branches[(at - 1) / 2] ?? each) } : null;
}

function withOrWithoutUses(name: string): string {
  return name
    .split('.')
    .map(escapeRegExp)
    .reduce((uses, last) => `(?:${uses}\\.)?${last}`);
}

function isCalled({ entry }: StepPosition): boolean {
  return entry?.kind === 'step' || entry?.kind === 'approval';
}

/** How many of its branches it names. */
export function narrowness({ segments }: Picked): number {
  return segments.filter((segment, at) => at % 2 === 1 && segment !== ANY).length;
}

function* positionsIn(entries: readonly Entry[], above: string[]): Generator<StepPosition> {
  for (const entry of entries) {
    yield { segments: [...above, entry.name], entry };
    const hasItems = entry.kind === 'fan_out' || entry.kind === 'loop';
    const within = hasItems ? [...above, entry.name, ANY] : above;
    const only = entry.kind === 'fan_out' && !Array.isArray(entry.branch) ? entry.branch : null;
    if (hasItems) yield { segments: within, entry: only };
    if (!only) for (const arm of childrenOf(entry)) yield* positionsIn(arm.entries, within);
  }
}
