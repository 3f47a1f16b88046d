import { LIMITS } from '../limits.js';
import { fileProblem, LoadError, type Problem } from './problems.js';

/** A file that is being read, and what has been found wrong with it so far. */
export class Source {
  /** How many values have been made of it. */
  values = 0;
  private readonly found = new Map<string, { offset: number | null; message: string }>();

  constructor(
    readonly file: string | null,
    readonly text: string = '',
  ) {}

  report(offset: number | null, message: string): void {
    this.found.set(`${offset ?? ''} ${message}`, { offset, message });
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

  /** In the order of the file. */
  problems(): Problem[] {
    let line = 1;
    let lineStart = 0;
    const sorted = [...this.found.values()].sort((a, b) => (a.offset ?? -1) - (b.offset ?? -1));
    return sorted.map(({ offset, message }) => {
      if (offset === null) return fileProblem(this.file, message);
      for (let end; (end = this.text.indexOf('\n', lineStart)) !== -1 && end < offset; lineStart = end + 1) line++;
      return { file: this.file, line, column: offset - lineStart + 1, message };
    });
  }
}
