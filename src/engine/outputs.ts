// What templates see as `steps` and `step_statuses`. A view costs the same however many steps came before, and
// never changes: each branch only adds to a list of its own, and a view remembers how long the lists were.
import type { Output, StepResult, StepStatus } from './result.js';

interface EntryOutcome {
  name: string;
  status: StepStatus;
  output: Output | null;
  record: StepResult | undefined;
  position: number;
  /** From an earlier round of a `repeat`. */
  older: EntryOutcome | undefined;
}

interface OutputsView {
  outputs: Outputs;
  length: number;
  field: 'status' | 'output';
}

const COPY = Symbol('copy');

const underscored = (name: string): string => (name.includes('-') ? name.replaceAll('-', '_') : name);

/** Either part may be empty: the run has no path, and a step that is a whole branch has no name within it. */
export function joinPath(path: string, name: string): string {
  return path && name ? `${path}/${name}` : path || name;
}

export class Outputs {
  /** The last good output of this branch itself. */
  latest: Output | null = null;
  private readonly outcomes = new Map<string, EntryOutcome>();
  private length = 0;
  private readonly outerLength: number;
  private readonly prefix: string;

  constructor(
    private readonly inherited: Output,
    private readonly outer: Outputs | null = null,
    path: string = '',
  ) {
    this.outerLength = outer?.length ?? 0;
    this.prefix = `${underscored(path)}/`;
  }

  get previous(): Output {
    return this.latest ?? this.inherited;
  }

  /** For a branch, which sees what came before it and nothing of its siblings. */
  fork(path: string): Outputs {
    return new Outputs(this.previous, this, path);
  }

  set(name: string, status: StepStatus, output: Output | null, record?: StepResult): void {
    const key = underscored(name);
    this.outcomes.set(key, { name, status, output, record, position: this.length++, older: this.outcomes.get(key) });
  }

  /** Copies in a finished branch's outputs, under `path`. */
  adopt(branch: Outputs, path: string): void {
    for (const { name, status, output, record } of branch.outcomes.values())
      this.set(joinPath(path, name), status, output, record);
  }

  /** Of the entries that this branch can read, the latest first. */
  records(): StepResult[] {
    return [...this.all(this.length).values()].flatMap(({ record }) => record ?? []).reverse();
  }

  view(field: OutputsView['field']): Record<string, unknown> {
    return new Proxy({ outputs: this, length: this.length, field }, VIEW) as unknown as Record<string, unknown>;
  }

  find(key: string, length: number): EntryOutcome | undefined {
    let outcome = this.outcomes.get(key.startsWith(this.prefix) ? key.slice(this.prefix.length) : key);
    while (outcome && outcome.position >= length) outcome = outcome.older;
    return outcome ?? this.outer?.find(key, this.outerLength);
  }

  all(length: number): Map<string, EntryOutcome> {
    const all = this.outer?.all(this.outerLength) ?? new Map<string, EntryOutcome>();
    for (const key of this.outcomes.keys()) {
      const outcome = this.find(key, length);
      if (outcome) all.set(key, outcome);
    }
    return all;
  }
}

function read({ outputs, length, field }: OutputsView, name: string | symbol): unknown {
  return typeof name === 'string' ? (outputs.find(underscored(name), length)?.[field] ?? undefined) : undefined;
}

function visible({ outputs, length, field }: OutputsView): [string, EntryOutcome][] {
  return [...outputs.all(length)].filter(([, outcome]) => outcome[field] !== null);
}

function copy(view: OutputsView): Record<string, unknown> {
  const pairs: [string, unknown][] = [];
  for (const [key, { name, [view.field]: value }] of visible(view)) pairs.push([name, value], [key, value]);
  return Object.fromEntries(pairs);
}

const VIEW: ProxyHandler<OutputsView> = {
  get: (view, name) => (name === COPY ? copy(view) : read(view, name)),
  has: (view, name) => read(view, name) !== undefined,
  ownKeys: (view) => visible(view).map(([, outcome]) => outcome.name),
  getOwnPropertyDescriptor(view, name) {
    const value = read(view, name);
    return value === undefined ? undefined : { value, enumerable: true, configurable: true, writable: true };
  },
};

/** A view as an ordinary object, with each name in both spellings, for code that may log or clone it. */
export function plainCopy(view: unknown): unknown {
  return (view as { [COPY]?: unknown } | undefined)?.[COPY] ?? view;
}
