import { LIMITS } from '../limits.js';
import { shownPath } from '../paths.js';
import { fileProblem, formatProblem, LoadError, type Problem } from './problems.js';

/** Where a `use` stands. */
interface UsePlace {
  source: Source;
  start: number | null;
}

/** A file that is being read, and what has been found wrong with it so far. */
export class Source {
  /** How many values have been made of it. */
  values = 0;
  private readonly found = new Map<string, { offset: number | null; message: string | Problem }>();

  constructor(
    readonly file: string | null,
    readonly text: string = '',
  ) {}

  get problemCount(): number {
    return this.found.size;
  }

  /** A `Problem` is that of a file which is used at this offset. */
  report(offset: number | null, message: string | Problem): void {
    this.found.set(`${offset ?? ''} ${typeof message === 'string' ? message : formatProblem(message)}`, {
      offset,
      message,
    });
    if (this.found.size < LIMITS.problemsPerFile) return;
    const last = fileProblem(this.file, `checking stopped after ${LIMITS.problemsPerFile} problems`);
    throw new LoadError([...this.problems(), last]);
  }

  /** Reports a problem after which nothing more can be read. */
  giveUp(offset: number | null, message: string): never {
    this.report(offset, message);
    throw new LoadError(this.problems());
  }

  throwIfAnyProblem(): void {
    if (this.found.size > 0) throw new LoadError(this.problems());
  }

  positionOf(offset: number | null): Omit<Problem, 'message'> {
    const lines = offset === null ? null : this.text.slice(0, offset).split('\n');
    return { file: this.file, line: lines?.length ?? null, column: lines && (lines.at(-1)?.length ?? 0) + 1 };
  }

  /** In the order of the file. */
  problems(): Problem[] {
    let line = 1;
    let lineStart = 0;
    const sorted = [...this.found.values()].sort((a, b) => (a.offset ?? -1) - (b.offset ?? -1));
    return sorted.map(({ offset, message }) => {
      if (typeof message !== 'string') return message;
      if (offset === null) return fileProblem(this.file, message);
      for (let end; (end = this.text.indexOf('\n', lineStart)) !== -1 && end < offset; lineStart = end + 1) line++;
      return { file: this.file, line, column: offset - lineStart + 1, message };
    });
  }
}

/** Such as `steps/triage.yaml:4:7`, to stand in a message. */
export function describePlace({ source, start }: UsePlace): string {
  const { file, line, column } = source.positionOf(start);
  return file === null ? 'the definition' : [shownPath(file), line, column].filter(Boolean).join(':');
}

/** A file where another uses it. Its problems are that one's, and name both places. */
export class UsedSource extends Source {
  constructor(
    { file, text }: Source,
    private readonly use: UsePlace,
  ) {
    super(file, text);
  }

  static pass(problem: Problem, use: UsePlace): void {
    use.source.report(use.start, { ...problem, message: `${problem.message} (used at ${describePlace(use)})` });
  }

  override report(offset: number | null, message: string | Problem): void {
    UsedSource.pass(typeof message === 'string' ? { ...this.positionOf(offset), message } : message, this.use);
  }

  override problems(): Problem[] {
    return this.use.source.problems();
  }
}
