import { plural } from '../text.js';

/** Something wrong in what a user wrote. Lines and columns count from 1; an object given to the library has none. */
export interface Problem {
  file: string | null;
  line: number | null;
  column: number | null;
  message: string;
}

export function formatProblem({ file, line, column, message }: Problem): string {
  const place = [file, line, column].filter((part) => part !== null).join(':');
  return place ? `${place}: ${message}` : message;
}

export class LoadError extends Error {
  override readonly name = 'LoadError';

  constructor(readonly problems: Problem[]) {
    const lines = problems.map(formatProblem);
    super(lines.length === 1 ? lines[0] : [`${plural(lines.length, 'problem')}:`, ...lines].join('\n'));
  }
}

/** A problem with a file or folder as a whole. */
export function fileProblem(file: string | null, message: string): Problem {
  return { file, line: null, column: null, message };
}

/** What `load` returns; or null, with what was wrong added to `problems`. */
export function collectProblems<T>(problems: Problem[], load: () => T): T | null {
  try {
    return load();
  } catch (error) {
    if (!(error instanceof LoadError)) throw error;
    for (const problem of error.problems) problems.push(problem);
    return null;
  }
}
