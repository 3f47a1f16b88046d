#!/usr/bin/env node
// Each command loads its own code, so that `--help` and the small ones start at once.
import { Command, CommanderError } from 'commander';
import { PACKAGE } from '../base/package.js';
import { messageOf } from '../base/text.js';

export interface CommonOptions {
  config?: string;
  json?: boolean;
}

const WRONG_USAGE = 2;

const program = new Command('tocsin')
  .description(PACKAGE.description)
  .version(PACKAGE.version)
  .option('-c, --config <file>', 'the config file (default: $TOCSIN_CONFIG, else config/tocsin.yaml)')
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError('Add --help for usage.')
  .exitOverride();

program
  .command('serve')
  .summary('run the service')
  .description(
    'Run the service. SIGHUP reloads the pipelines; SIGTERM finishes or checkpoints calls in flight and exits.',
  )
  .action(async (_options, command: Command) => {
    await (await import('./serve.js')).serve(command.optsWithGlobals());
  });

program
  .command('check')
  .summary('find mistakes in the config and the pipelines')
  .description(
    'Load the config and the pipelines, offline and with no secrets, and list each side effect with its approval.',
  )
  .argument('[paths...]', "pipeline files or folders (default: the config's pipelines_dir)")
  .option('--json', 'print the result as JSON')
  .action(async (paths: string[], _options, command: Command) => {
    process.exitCode = await (await import('./check.js')).check(command.optsWithGlobals(), paths);
  });

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) console.error(messageOf(error));
  process.exitCode = error instanceof CommanderError ? error.exitCode && WRONG_USAGE : 1;
}
