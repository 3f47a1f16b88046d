import { existsSync, writeFileSync } from 'node:fs';
import { envOf, loadConfig } from '../../config/load.js';
import { createMasking } from '../../config/masking.js';
import { checkPipelines, readPipelineFiles } from '../../pipeline/load.js';
import { findListedRun } from '../../store/queries/past-runs.js';
import type { CommonOptions } from '../command.js';
import { loadOffline } from '../offline.js';
import { Archive } from '../replay/archive.js';
import { exportRun, faultsOf } from '../replay/export.js';
import { print, printJson, safe, UsageError } from '../terminal.js';
import { TEST_FILE } from '../../pipeline/files.js';

/** `tocsin export`. Resolves to the exit code. */
export async function exportTest(options: CommonOptions & { output?: string }, id: string): Promise<number> {
  const { output } = options;
  if (output && !TEST_FILE.test(output)) throw new UsageError(`--output: a test's file must end in .test.yaml`);
  if (output && existsSync(output)) throw new UsageError(`--output: ${output} exists already`);
  const { plugins, names } = await loadOffline(options.config);
  const needed = ['database', 'tls', 'redact'];
  const config = loadConfig({ path: options.config, env: process.env, offline: true, needed });
  const archive = await Archive.open(config, names);
  const listed = await findListedRun(archive.db, { id: id.trim() });
  const run = listed ? await archive.read(listed) : 'there is no such run, or it is past retention_days';
  await archive.db.close();
  if (typeof run === 'string') throw new Error(`run ${id} cannot be exported: ${run}`);

  const dir = config.pipelines_dir;
  const { pipelines } = checkPipelines(existsSync(dir) ? readPipelineFiles(dir) : [], names);
  const { masker, hideVariables } = createMasking(config);
  for (const pipeline of [run.pipeline, ...pipelines]) hideVariables(pipeline, envOf(config, process.env));
  const subject = { config, pipelines, custom: [...plugins.keys()] };
  const { data, text } = await exportRun(run, masker, subject);
  if (output) writeFileSync(output, text, { flag: 'wx' });
  if (options.json) printJson(data);
  else if (output)
    print(safe(`Wrote ${output}. Read it before you commit it: it holds the run's alerts and evidence.`));
  else process.stdout.write(process.stdout.isTTY ? safe(text) : text);
  if ((await faultsOf(text, subject)).length > 0) {
    const warning = `The test passes against the version of "${run.pipeline.name}" that ran, but not against today's pipelines.`;
    print(safe(warning), process.stderr);
  }
  return 0;
}
