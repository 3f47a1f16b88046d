import type { Command } from 'commander';
import { messageOf } from '../base/text.js';
import { fileProblem, LoadError } from '../base/yaml/problems.js';
import { print, printJson, safe, shownPath, UsageError } from './terminal.js';

export interface CommonOptions {
  config?: string;
  json?: boolean;
}

/** Commander's action for a command that has at most one argument, and whose code is loaded only when it is run. */
export function actionOf(
  load: () => Promise<(options: never, argument: never) => Promise<number>>,
): (this: Command) => Promise<void> {
  return function () {
    const options = this.optsWithGlobals<CommonOptions>();
    return exitWith(options, async () => (await load())(options as never, this.processedArgs[0] as never));
  };
}

/** Runs a command and sets its exit code. Under `--json`, what keeps it from starting is JSON too. */
async function exitWith(options: CommonOptions, command: () => Promise<number>): Promise<void> {
  // What a plugin logs must not end up in the result.
  globalThis.console = new console.Console(process.stderr);
  try {
    process.exitCode = await command();
  } catch (error) {
    const cause = error instanceof UsageError ? (error.cause ?? error) : error;
    const found = cause instanceof LoadError ? cause.problems : [fileProblem(null, messageOf(cause))];
    const problems = found.map((problem) => ({ ...problem, file: shownPath(problem.file) }));
    if (options.json) printJson({ ok: false, problems });
    print(safe(new LoadError(problems).message), process.stderr);
    process.exitCode = error instanceof UsageError ? 2 : 1;
  }
  // A plugin, or a check that ran out of time, may have left a timer or a socket open.
  process.stderr.write('', () => process.stdout.write('', () => process.exit()));
}
