// What templates see as `steps` and `step_statuses`. A view costs the same however many steps came before, and
// never changes: each branch only adds to a list of its own, and a view remembers how long the lists were.
import type { Output, StepStatus } from './result.js';

interface Note {
  name: string;
  status: StepStatus;
  output: Output | null;
  position: number;
  /** From an earlier round of a `repeat`. */
  older: Note | undefined;
}

interface View {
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
  private readonly notes = new Map<string, Note>();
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

  set(name: string, status: StepStatus, output: Output | null): void {
    const key = underscored(name);
    this.notes.set(key, { name, status, output, position: this.length++, older: this.notes.get(key) });
  }

  /** Takes in what a finished branch holds, under `path`. */
  adopt(branch: Outputs, path: string): void {
    for (const { name, status, output } of branch.notes.values()) this.set(joinPath(path, name), status, output);
  }

  view(field: View['field']): Record<string, unknown> {
    return new Proxy({ outputs: this, length: this.length, field }, VIEW) as unknown as Record<string, unknown>;
  }

  find(key: string, length: number): Note | undefined {
    let note = this.notes.get(key.startsWith(this.prefix) ? key.slice(this.prefix.length) : key);
    while (note && note.position >= length) note = note.older;
    return note ?? this.outer?.find(key, this.outerLength);
  }

  all(length: number): Map<string, Note> {
    const all = this.outer?.all(this.outerLength) ?? new Map<string, Note>();
    for (const key of this.notes.keys()) {
      const note = this.find(key, length);
      if (note) all.set(key, note);
    }
    return all;
  }
}

function read({ outputs, length, field }: View, name: string | symbol): unknown {
  return typeof name === 'string' ? (outputs.find(underscored(name), length)?.[field] ?? undefined) : undefined;
}

function visible({ outputs, length, field }: View): [string, Note][] {
  return [...outputs.all(length)].filter(([, note]) => note[field] !== null);
}

function copy(view: View): Record<string, unknown> {
  const pairs: [string, unknown][] = [];
  for (const [key, note] of visible(view)) pairs.push([note.name, note[view.field]], [key, note[view.field]]);
  return Object.fromEntries(pairs);
}

const VIEW: ProxyHandler<View> = {
  get: (view, name) => (name === COPY ? copy(view) : read(view, name)),
  has: (view, name) => read(view, name) !== undefined,
  ownKeys: (view) => visible(view).map(([, note]) => note.name),
  getOwnPropertyDescriptor(view, name) {
    const value = read(view, name);
    return value === undefined ? undefined : { value, enumerable: true, configurable: true, writable: true };
  },
};

/** A view as an ordinary object, with each name in both spellings, for code that may log or clone it. */
export function plainCopy(view: unknown): unknown {
  return (view as { [COPY]?: unknown } | undefined)?.[COPY] ?? view;
}
