import { envOf, loadConfig } from '../../config/load.js';
import { createMasking } from '../../config/masking.js';
import type { Config } from '../../config/types.js';
import type { CommonOptions } from '../command.js';
import { Keyboard } from '../keyboard.js';
import { loadPipelineFile } from '../offline.js';
import { ProgressDisplay } from '../progress.js';
import { Archive, type Selection } from '../replay/archive.js';
import { Models } from '../replay/models.js';
import { Replay } from '../replay/replay.js';
import { estimateOf, summarize } from '../replay/summary.js';
import { estimateText, summaryText } from '../replay/text.js';
import { painter, print, printJson } from '../terminal.js';

type ReplayOptions = CommonOptions & Selection & { askModels?: boolean };

/** `tocsin replay`. Resolves to the exit code. */
export async function replay(options: ReplayOptions, file: string): Promise<number> {
  const { pipeline, plugins, names } = await loadPipelineFile(options.config, file);
  const config = configFor(options);
  const env = envOf(config, process.env);
  const { masker, hideVariables } = createMasking(config);
  hideVariables(pipeline, env);
  const progress = new ProgressDisplay(masker);
  const archive = await Archive.open(config, names);
  const models = new Models(config, new Set(plugins.keys()), masker, progress.log);
  const replay = new Replay(archive, models, { pipeline, env, mode: config.mode, prices: config.prices });
  try {
    await replay.fromRecordings(options);
    const estimate = options.askModels && estimateOf(replay);
    if (estimate) {
      const notice = `The changed calls go to the models: ${estimateText(estimate)}.`;
      const isAttended = process.stdin.isTTY && process.stderr.isTTY;
      if (!isAttended) print(notice, process.stderr);
      const never = new AbortController().signal;
      if (!isAttended || (await new Keyboard(progress, false).ask(notice, 'Go on?', never)) === 'yes') {
        await replay.askModels((done) => isAttended && process.stderr.write(`${done} of ${estimate.runs} runs\r`));
      }
    }
  } finally {
    progress.close();
    await Promise.allSettled([archive.db.close(), models.close()]);
  }

  if (replay.outcomes.size === 0) {
    const hint = options.since
      ? ' in that time'
      : '; a copy must keep the `name` of its pipeline, or the name of its file';
    throw new Error(`there is no ended run of "${pipeline.name}"${hint}`);
  }
  const summary = masker.value(summarize(pipeline.name, replay, models.spent));
  if (options.json) printJson(summary);
  else print(summaryText(summary, painter()));
  return summary.ok ? 0 : 1;
}

function configFor({ config: path, askModels }: ReplayOptions): Config {
  const needed = [
    'database',
    'tls',
    'redact',
    'prices',
    ...(askModels ? ['agents', 'providers', 'sources.prometheus'] : []),
  ];
  return loadConfig({ path, env: process.env, offline: true, needed });
}
