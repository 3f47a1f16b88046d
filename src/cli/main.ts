#!/usr/bin/env node
// Each command loads its own code, so that `--help` and the small ones start at once.
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { PACKAGE } from '../base/package.js';
import { messageOf } from '../base/text.js';
import { timeOf } from '../base/typed-time.js';
import { actionOf, type CommonOptions } from './command.js';

const WRONG_USAGE = 2;
const LONGEST_TIMEOUT_SECONDS = 86_400;

// As in the config, a variable that is empty counts as unset.
if (!process.env.TOCSIN_PORT) delete process.env.TOCSIN_PORT;

// A reader such as `head` may leave early, and a log that cannot be written must not stop the intake.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

const program = new Command('tocsin')
  .description(PACKAGE.description)
  .version(PACKAGE.version)
  .option('-c, --config <file>', 'the config file (default: $TOCSIN_CONFIG, else config/tocsin.yaml)', once(filePath))
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError('Add --help for usage.')
  .exitOverride();

program
  .command('init')
  .summary('write a starter config, pipelines and their tests')
  .description(
    'Set up a folder with a config, tested pipelines, a manifest for Slack, and receivers for Alertmanager and ' +
      'Grafana. It overwrites nothing, and adds nothing to a pipelines folder that is in use.',
  )
  .argument('[dir]', 'where to write them', '.')
  .option('--json', 'print what was created and kept as JSON')
  .action(async (dir: string, _options, command: Command) => {
    (await import('./commands/init.js')).init(command.optsWithGlobals(), dir);
  });

program
  .command('check')
  .summary('find mistakes in the config and the pipelines')
  .description(
    'Load the config and the pipelines, offline and with no secrets, and list each side effect with its approval.',
  )
  .argument('[paths...]', "pipeline files or folders (default: the config's pipelines_dir)")
  .option('--json', 'print the result as JSON')
  .action(actionOf(async () => (await import('./commands/check.js')).check));

const ALERT_FILE =
  'a JSON or YAML file, or - for stdin, with a sender\'s body, a list of alerts, or one such as {"labels": {"alertname": "DiskFull"}}';

program
  .command('route')
  .summary('show which pipeline an alert starts, and why')
  .description(
    'Show which pipeline wins an alert, and why each other one loses. It needs no secrets. It exits with 1 if an ' +
      'alert has no pipeline, or all are ignored.',
  )
  .argument('[labels...]', "the alert's labels, each as name=value")
  .option('--alert <file>', ALERT_FILE, once(filePath))
  .option('--json', 'print the result as JSON')
  .addHelpText('after', examples('route alertname=DiskFull severity=critical', 'route --alert saved-webhook.json'))
  .action(actionOf(async () => (await import('./commands/route.js')).route));

program
  .command('run')
  .summary('run one pipeline here, with real agents')
  .description(
    "Run one pipeline with the config's real executors. It stores nothing and sends no Slack message or webhook. It " +
      'asks before each approval and each side effect, and refuses them if there is no terminal to ask on. It exits ' +
      'with 0 only if the run is completed or stopped.',
  )
  .argument('<pipeline-file>', 'the pipeline to run')
  .option('--alert <file>', `${ALERT_FILE}; a pipeline with a schedule needs none`, once(filePath))
  .option('--related <file>', 'a YAML or JSON list of the incidents that templates get as `related`', once(filePath))
  .option('--json', 'print the result as JSON, as the API does')
  .addHelpText(
    'after',
    examples('run pipelines/triage.yaml --alert alert.json', 'run pipelines/triage.yaml --alert - --json < alert.json'),
  )
  .action(actionOf(async () => (await import('./commands/run.js')).run));

program
  .command('test')
  .summary('run the tests of the pipelines, with scripted answers')
  .description(
    'Run *.test.yaml files through the real router and engine, in virtual time, with no network and no secrets. ' +
      'docs/testing.md describes them. It exits with 1 if a test fails or none is found.',
  )
  .argument('[paths...]', "test files or folders (default: the config's pipelines_dir)")
  .option('--json', 'print the result as JSON')
  .addHelpText('after', examples('test', 'test pipelines/triage.test.yaml --json'))
  .action(actionOf(async () => (await import('./commands/test.js')).test));

program
  .command('replay')
  .summary("try an edited pipeline on that pipeline's past runs")
  .description(
    'Run an edited pipeline over the past runs of the pipeline of that name, and print which endings change, how they ' +
      'compare with the marks, and the cost. A call that is unchanged gets its recorded answer. It only reads the ' +
      'database, sends no side effect and no message, and is safe beside a running service.',
  )
  .argument('<pipeline-file>', 'the edited pipeline')
  .option('--since <when>', 'only runs since then: a duration such as 12h or 30d, or a date or time', once(pastTime))
  .option(
    '--limit <count>',
    'only the latest so many',
    once(numberWhere((n) => Number.isInteger(n) && n > 0, 'a whole number above 0')),
  )
  .option('--ask-models', 'send changed calls to their models, after an estimate of the cost')
  .option('--json', 'print the result as JSON, with every run')
  .addHelpText('after', examples('replay draft.yaml --since 30d', 'replay draft.yaml --limit 20 --ask-models'))
  .action(actionOf(async () => (await import('./commands/replay.js')).replay));

program
  .command('export')
  .summary('write a past run as a pipeline test')
  .description(
    "Print a test with a past run's alerts, its answers as the script, and its ending as what is expected. " +
      'Credentials are left out. It only reads the database.',
  )
  .argument('<run>', "the run's id")
  .option('-o, --output <file>', 'write it to this new *.test.yaml file', once(filePath))
  .option('--json', 'print the test as JSON')
  .addHelpText('after', examples('export RUN --output pipelines/disk-full.test.yaml'))
  .action(actionOf(async () => (await import('./commands/export.js')).exportTest));

program
  .command('tool')
  .summary('list the tools, or call one')
  .description(
    "Call one tool of the config's sources or MCP servers and print its output, with credentials masked. With no " +
      'name, list them. It exits with 1 if the call fails.',
  )
  .argument('[name]', 'the tool, as <server>/<tool>')
  .option('--input <json>', 'its input, as a JSON object', once(String))
  .option('--label <name=value>', "an alert's label, to choose among sources that have matchers", collect)
  .option('--write', 'allow a tool that is not known to only read; nobody is asked, and no limit applies')
  .option('--timeout <seconds>', 'the time limit', timeLimit(), 120)
  .option('--json', 'print the output as JSON, as a step gets it')
  .addHelpText('after', examples('tool', `tool kubernetes/inspect --input '{"namespace": "shop"}' --label cluster=eu`))
  .action(actionOf(async () => (await import('./commands/tool.js')).tool));

program
  .command('doctor')
  .summary('try the database, the agents and Slack, and say how to mend each fault')
  .description(
    'Try the config, the pipelines, the database, each gateway, the sources, the MCP servers, and Slack with its scopes and ' +
      'channels. It posts nothing and is safe beside a running service. It exits with 1 on a fault, not on a warning.',
  )
  .option('--ask-models', "also have each agent's model call a tool, which costs a few tokens")
  .option('--timeout <seconds>', 'the time limit of each check', timeLimit(), 20)
  .option('--json', 'print the result as JSON')
  .action(actionOf(async () => (await import('./commands/doctor.js')).doctor));

program
  .command('serve')
  .summary('run the service')
  .description(
    'Run the service, at the address under `server` in the config. SIGHUP reloads the pipelines. SIGTERM lets ' +
      'calls in flight finish and exits; unfinished runs go on at the next start.',
  )
  .action(async (_options, command: Command) => {
    await (await import('./commands/serve.js')).serve(command.optsWithGlobals());
  });

program
  .command('demo')
  .summary('watch sample alerts being triaged, with no keys')
  .description(
    'Run the real service in a temporary folder, with scripted agents and sample alerts: a fan-out, an escalation, ' +
      'and an approval that waits for you in the console. It uses no config, key or Slack app of yours.',
  )
  .addOption(
    new Option('--port <port>', 'the port to try first')
      .env('TOCSIN_PORT')
      .default(8481)
      .argParser(once(numberWhere((n) => Number.isInteger(n) && n >= 0 && n < 65536, 'a port'))),
  )
  .action(async (options: { port: number }, command: Command) => {
    if (program.opts<CommonOptions>().config) command.error('error: demo takes no --config: it brings its own');
    await (await import('./commands/demo.js')).demo(options);
  });

function examples(...lines: string[]): string {
  return ['\nExamples:', ...lines].join('\n  tocsin ');
}

/** Left alone, an option's second value would quietly replace its first. */
function once<T>(parse: (text: string) => T): (text: string) => T {
  let first: string | undefined;
  return (text) => {
    if ((first ??= text) !== text) throw new InvalidArgumentError('It is given twice.');
    return parse(text);
  };
}

/** An empty name comes of an unset shell variable, and must not stand for the default. */
function filePath(text: string): string {
  if (!text) throw new InvalidArgumentError('It must name a file.');
  return text;
}

function pastTime(text: string): number {
  const time = timeOf(text, Date.now());
  if (Number.isFinite(time)) return time;
  throw new InvalidArgumentError(
    'It must be a duration such as 12h or 30d, a date such as 2027-01-31, or 2027-01-31T03:00Z.',
  );
}

function collect(text: string, earlier: string[] | undefined): string[] {
  return [...(earlier ?? []), text];
}

function timeLimit(): (text: string) => number {
  return once(
    numberWhere((n) => n > 0 && n <= LONGEST_TIMEOUT_SECONDS, `a number above 0, up to ${LONGEST_TIMEOUT_SECONDS}`),
  );
}

function numberWhere(holds: (value: number) => boolean, wanted: string): (text: string) => number {
  return (text) => {
    if (!text.trim() || !holds(Number(text))) throw new InvalidArgumentError(`It must be ${wanted}.`);
    return Number(text);
  };
}

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) console.error(messageOf(error));
  process.exitCode = error instanceof CommanderError ? error.exitCode && WRONG_USAGE : 1;
}
