import { existsSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { shipped } from '../../base/shipped.js';
import { messageOf, plural } from '../../base/text.js';
import { isRecord } from '../../base/values.js';
import type { Env } from '../../base/variables.js';
import { loadOptions } from '../../config/load.js';
import { loadPlugins } from '../../config/plugins.js';
import type { Config } from '../../config/types.js';
import { checkPipelines, readPipelineFiles } from '../../pipeline/load.js';
import type { Pipeline, Target } from '../../pipeline/types.js';
import { collectProblems, formatProblem, type Problem } from '../../base/yaml/index.js';
import { describeSchedule, scheduleGaps } from '../describe-schedule.js';
import { approvalGaps, approverGaps } from './approval-gaps.js';
import { failed, type Finding, ok, warning } from './finding.js';
import { entryGaps, gaps } from './gaps.js';
import { priceGaps } from './price-gaps.js';

const CHECK = 'pipelines';
export const NOT_YET = 'still to connect: ';

/** The pipelines that load, and what stands in the way of any. */
export async function examinePipelines(
  config: Config,
  env: Env,
): Promise<{ pipelines: Pipeline[]; findings: Finding[] }> {
  const findings: Finding[] = [];
  const plugins = await loadPlugins(config).catch((error: unknown) => {
    findings.push(failed('plugins', messageOf(error), 'mend the module, or take it out of `plugins`'));
    return new Map<string, unknown>();
  });
  const unreadable: Problem[] = [];
  const files = collectProblems(unreadable, () => readPipelineFiles(config.pipelines_dir)) ?? [];
  const { pipelines, problems } = checkPipelines(files, loadOptions(config, plugins.keys()));
  findings.push(
    ...unreadable.map((each) => failed(CHECK, formatProblem(each), 'make it readable, or correct pipelines_dir')),
    ...problems.map((each) => failed(CHECK, formatProblem(each), 'mend that line')),
  );
  if (findings.length === 0 && pipelines.length === 0) {
    findings.push(warning(CHECK, 'there are none, so no alert is triaged', `put some in ${config.pipelines_dir}`));
  }
  if (findings.length === 0) findings.push(ok(CHECK, `loaded ${plural(pipelines.length, 'pipeline')}`));
  const starters = pipelines.filter(isStarter);
  const own = pipelines.filter((pipeline) => !starters.includes(pipeline));
  findings.push(...gaps(config, own, env).map(({ detail, cure }) => failed(CHECK, detail, cure)));
  findings.push(...gaps(config, starters, env).map(({ detail, cure }) => warning(CHECK, NOT_YET + detail, cure)));
  findings.push(...approvalGaps(config, pipelines, env).map(({ detail, cure }) => failed(CHECK, detail, cure)));
  findings.push(...approverGaps(config, pipelines, env).map(({ detail, cure }) => warning(CHECK, detail, cure)));
  findings.push(...priceGaps(config, pipelines).map(({ detail, cure }) => failed('prices', detail, cure)));
  for (const { name, schedule } of pipelines) {
    if (schedule) findings.push(ok('schedules', `${name}: ${describeSchedule(schedule, Date.now())}`));
  }
  findings.push(...scheduleGaps(pipelines, Date.now()).map(({ detail, cure }) => warning('schedules', detail, cure)));
  findings.push(...entryGaps(config, pipelines).map(({ detail, cure }) => warning(CHECK, detail, cure)));
  return { pipelines, findings };
}

/** It is as `init` wrote it, so what it lacks is not connected yet, and nobody has made a mistake. */
export function isStarter({ file, source }: Pipeline): boolean {
  const original = shipped(`pipelines/${basename(file ?? '')}`);
  const unix = (text: string): string => text.replaceAll('\r\n', '\n').trim();
  return existsSync(original) && unix(readFileSync(original, 'utf8')) === unix(source);
}

export function setsModel({ config }: Target): boolean {
  try {
    const { value } = config.render({});
    return isRecord(value) && value.model !== undefined;
  } catch {
    // It renders only with an alert, and a guess would ask OpenClaw for admin rights that tocsin may not need.
    return false;
  }
}
