// How a test names steps: `restart` in every branch, `per-service/0/restart` by position, `per-service/api/restart` by item.
import { suggest } from '../../base/nearest.js';
import { escapeRegExp } from '../../base/text.js';
import type { StepResult } from '../../engine/result.js';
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

export class StepPicker {
  private readonly positions: StepPosition[];
  /** The item of each branch that the run has begun, by its path. */
  private readonly items = new Map<string, string>();

  constructor(private readonly pipeline: Pipeline) {
    this.positions = [...positionsIn(pipeline.steps, [])].sort((a, b) => b.segments.length - a.segments.length);
  }

  note({ step, item }: Readonly<StepResult>): void {
    if (item !== undefined) this.items.set(step, printValue(item));
  }

  /** A `fan_out` that is one step shares its name with that step. Here the name means the group. */
  entry(place: Value, name: string = String(place.key)): Picked {
    return this.find(place, name, this.positions.findLast(isNamed(name)));
  }

  /** Here it means the step. */
  called(place: Value): Picked {
    const name = String(place.key);
    const pick = this.find(place, name, this.positions.find(isNamed(name)));
    if (isCalled(pick)) return pick;
    const inside = this.positions.filter((position) => isCalled(position)).map(({ entry }) => entry?.name ?? '');
    throw new TestMistake(place, `this is not a step that is called or asked${suggest('', inside)}`);
  }

  fits({ segments }: Picked, path: string): boolean {
    const actual = path.split('/');
    const isItem = (wanted: string, at: number): boolean =>
      wanted === ANY || (!/^\d+$/.test(wanted) && wanted === this.items.get(actual.slice(0, at + 1).join('/')));
    return (
      actual.length === segments.length &&
      segments.every((wanted, at) => wanted === actual[at] || (at % 2 === 1 && isItem(wanted, at)))
    );
  }

  /** Only the run can tell which branches there are: `unknown` if it began none of that group's. */
  findBranches(pick: Picked): 'found' | 'unknown' | Fault {
    for (let at = 1; at < pick.segments.length; at += 2) {
      const wanted = pick.segments[at] ?? ANY;
      const itemsLike = (last: string): string[] => {
        const branch = { ...pick, segments: [...pick.segments.slice(0, at), last] };
        return [...this.items].filter(([path]) => this.fits(branch, path)).map(([, item]) => item);
      };
      if (wanted === ANY || itemsLike(wanted).length > 0) continue;
      const items = itemsLike(ANY);
      if (items.length === 0) return 'unknown';
      const group = pick.segments[at - 1] ?? '';
      return faultAt(pick.place, `"${group}" began no branch "${wanted}"${suggest(wanted, items)}`);
    }
    return 'found';
  }

  private find(place: Value, name: string, named: StepPosition | undefined): Picked {
    if (named) return { ...named, place };
    for (const { segments, entry } of this.positions) {
      // An item may hold a slash, except where that would make a misspelled step pass for one.
      const item = entry ? '(.+)' : '([^/]+)';
      const pattern = segments.map((segment, at) => (at % 2 === 1 ? item : escapeRegExp(segment))).join('/');
      const branches = new RegExp(`^${pattern}$`, 's').exec(name)?.slice(1);
      if (branches) return { entry, place, segments: segments.map((each, at) => branches[(at - 1) / 2] ?? each) };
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

function isNamed(name: string): (position: StepPosition) => boolean {
  return ({ entry }) => entry?.name === name;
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
