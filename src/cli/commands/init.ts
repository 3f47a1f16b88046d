import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { shipped } from '../../base/shipped.js';
import { messageOf } from '../../base/text.js';
import type { CommonOptions } from '../command.js';
import { painter, print, printJson, safe } from '../terminal.js';

const CONFIG = 'config/tocsin.yaml';
const IGNORED = '# The database and the tokens.\ndata/\n.env\n';

interface FileResult {
  created: string[];
  kept: string[];
}

/** `tocsin init`: copies the package's own starter files, and never over one that is there. */
export function init(options: CommonOptions, folder: string): void {
  const dir = resolve(folder);
  const config = options.config ? relative(dir, resolve(options.config)) : CONFIG;
  const outcome: FileResult = { created: [], kept: [] };
  try {
    for (const [name, text] of starterFiles(dir, config)) {
      outcome[text !== null && create(join(dir, name), text) ? 'created' : 'kept'].push(name);
    }
  } catch (error) {
    throw new Error(`cannot write the starter files in ${dir}: ${messageOf(error)}`, { cause: error });
  }
  if (options.json) printJson({ dir, ...outcome });
  else print(asText(outcome, relative('.', dir) && folder, config));
}

/** By their paths in `dir`. Null for what is to be left alone. */
function starterFiles(dir: string, config: string): [name: string, text: string | null][] {
  const read = (path: string): string => readFileSync(shipped(path), 'utf8');
  const copies = (from: string, to: string, wanted: RegExp): [string, string][] =>
    readdirSync(shipped(from))
      .filter((name) => wanted.test(name))
      .map((name) => [`${to}/${name}`, read(`${from}/${name}`)]);
  const up = relative(dirname(join(dir, config)), dir) || '.';
  const [pipelines, ignored] = [join(dir, 'pipelines'), join(dir, '.gitignore')];
  // A folder in use gets no starter pipelines: a running service would load one that its owner had deleted.
  const hasPipelines = existsSync(pipelines) && readdirSync(pipelines).some((name) => !name.startsWith('.'));
  const hasOwnIgnores = existsSync(ignored) && readFileSync(ignored, 'utf8') !== IGNORED;
  return [
    [config, read(CONFIG).replaceAll('../', () => `${up}/`)],
    ...(hasPipelines ? [['pipelines/', null] as [string, null]] : copies('pipelines', 'pipelines', /\.ya?ml$/)),
    ...copies('schema', 'schema', /\.json$/),
    ...copies('templates/senders', 'senders', /\.yaml$/),
    ['slack-manifest.yaml', read('deploy/slack-manifest.yaml')],
    hasOwnIgnores ? ['data/.gitignore', '*\n'] : ['.gitignore', IGNORED],
  ];
}

/** False if something is there already. */
function create(path: string, text: string): boolean {
  mkdirSync(dirname(path), { recursive: true });
  if (lstatSync(path, { throwIfNoEntry: false })) return false;
  writeFileSync(path, text, { flag: 'wx' });
  return true;
}

function asText({ created, kept }: FileResult, folder: string, config: string): string {
  const paint = painter();
  const tocsin = config === CONFIG ? 'tocsin' : `tocsin --config ${safe(config)}`;
  return [
    ...created.map((name) => `${paint('green', 'created')}  ${safe(name)}`),
    ...kept.map((name) => `${paint('yellow', 'kept')}     ${safe(name)}, which was there already`),
    `
Next${folder && `, in ${safe(folder)}`}:
  1. Try the pipelines, with no keys and no network: ${tocsin} check && ${tocsin} test
  2. Connect agents: set ANTHROPIC_API_KEY. For OpenAI, Google, Azure, Bedrock or a gateway, see ${safe(config)}.
     For evidence, which needs no model, set KUBECONFIG and PROMETHEUS_URL.
  3. Make a Slack app from slack-manifest.yaml, and set SLACK_BOT_TOKEN and SLACK_APP_TOKEN.
  4. See what is still missing: ${tocsin} doctor
     It names what each starter pipeline still needs, until you set that up or delete it.
  5. Start it, which makes its tokens in data/: ${tocsin} serve
  6. Send it alerts with senders/alertmanager.yaml or senders/grafana.yaml.

The manual is in ${shipped('docs')}; begin with getting-started.md.`,
  ].join('\n');
}
