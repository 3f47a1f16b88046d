import { statSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { messageOf, plural } from '../../base/text.js';
import { valueOf } from '../../base/variables.js';
import { checkConfig, envOf, loadOptions } from '../../config/load.js';
import { loadPlugins } from '../../config/plugins.js';
import type { Config } from '../../config/types.js';
import { checkPipelines, isSharedFile, readPipelineFiles } from '../../pipeline/load.js';
import { listUndeclaredCalls, type OutsideCall } from '../../pipeline/outside-calls.js';
import { checkUnused } from '../../pipeline/shared/expand.js';
import { SharedFiles } from '../../pipeline/shared/files.js';
import { listSideEffects, type SideEffect } from '../../pipeline/side-effects.js';
import type { LoadOptions, Pipeline } from '../../pipeline/types.js';
import { allEntries, precisionGates } from '../../pipeline/walk.js';
import { missingMarks } from '../../engine/trust/standing.js';
import { collectProblems, fileProblem, formatProblem, type Problem, readTextFile } from '../../base/yaml/index.js';
import type { TextFile } from '../../base/yaml/index.js';
import type { CommonOptions } from '../command.js';
import { describeSafeguards, safeguardsOf } from '../describe-safeguards.js';
import { approverGaps, whyNeverPasses } from '../doctor/approval-gaps.js';
import { missingSources } from '../doctor/gaps.js';
import { priceGaps } from '../doctor/price-gaps.js';
import { pipelinesDir } from '../offline.js';
import { print, printJson, safe, shownPath } from '../terminal.js';
import { describeSchedule, scheduleFacts, scheduleGaps } from '../describe-schedule.js';
import { TEST_FILE } from '../../pipeline/files.js';

interface Findings {
  problems: Problem[];
  pipelines: Pipeline[];
  unset: string[];
  missingSources: string[];
  warnings: string[];
  readOnlyAgents: Config['readOnlyAgents'];
}

/** `tocsin check`: loads the config and its pipelines, or only those at `paths`. Resolves to the exit code. */
export async function check(options: CommonOptions, paths: string[]): Promise<number> {
  const findings = await inspect(options.config, paths);
  findings.problems = findings.problems.map((problem) => ({ ...problem, file: shownPath(problem.file) }));
  if (options.json) printJson(asJson(findings));
  else print(safe(asText(findings)));
  return findings.problems.length > 0 ? 1 : 0;
}

async function inspect(path: string | undefined, paths: string[]): Promise<Findings> {
  const { env } = process;
  const problems: Problem[] = [];
  const loaded = collectProblems(problems, () => checkConfig({ path, env, offline: true }));
  // Without a config, nobody knows where the pipelines are or what they may name.
  if (!loaded)
    return { problems, pipelines: [], unset: [], missingSources: [], warnings: [], readOnlyAgents: new Map() };
  const { config } = loaded;
  problems.push(...loaded.problems);

  const executors = await pluginExecutors(config, problems);
  // The config is checked anyway, and is no pipeline.
  const named = paths.filter((each) => resolve(each) !== config.file);
  const options: LoadOptions = {
    ...loadOptions(config, executors),
    whyNeverPasses: (quorum) => whyNeverPasses(config, quorum),
  };
  // A shared file is checked with the values that its pipelines give it.
  const takesAll = named.length === 0 || named.some((each) => isSharedFile(each, options));
  const found = named.map((each) => collectProblems(problems, () => filesAt(each)));
  if (takesAll) found.push(collectProblems(problems, () => readPipelineFiles(pipelinesDir(config))));
  const files = new Map(found.flatMap((each) => each ?? []).map((file) => [relative('.', file.path), file]));
  const shared = new SharedFiles(options.stepsDir);
  const checked = checkPipelines([...files.values()], options, shared);
  if (takesAll) problems.push(...checkUnused(shared));

  const needed = checked.pipelines.flatMap(({ variables }) => variables.filter(({ hasDefault }) => !hasDefault));
  const unset = [...(config.unsetVariables ?? []), ...needed.map(({ name }) => name)];
  return {
    problems: [...problems, ...checked.problems],
    pipelines: checked.pipelines,
    unset: [...new Set(unset)]
      .filter((name) => valueOf({ name, fallback: undefined }, envOf(config, env)) === undefined)
      .sort(),
    missingSources: missingSources(
      config,
      checked.pipelines.flatMap(({ steps }) => steps),
    ),
    warnings: [
      ...priceGaps(config, checked.pipelines),
      ...approverGaps(config, checked.pipelines, envOf(config, env)),
      ...scheduleGaps(checked.pipelines, Date.now()),
      ...checked.pipelines.flatMap(unpassedParams),
    ].map(({ detail, cure }) => `${detail}; ${cure}`),
    readOnlyAgents: config.readOnlyAgents,
  };
}

function unpassedParams(pipeline: Pipeline): { detail: string; cure: string }[] {
  return [...allEntries(pipeline.steps)].flatMap((entry) =>
    (entry.kind === 'use' ? entry.unpassed : []).map((name) => ({
      detail: `in ${pipeline.name}, the use ${entry.name} takes its default for "${name}", and not the caller's "${name}"`,
      cure: `write ${name}: "{{ ${name} }}", or the value that you mean, under \`with\``,
    })),
  );
}

async function pluginExecutors(config: Config, problems: Problem[]): Promise<string[]> {
  try {
    return [...(await loadPlugins(config)).keys()];
  } catch (error) {
    problems.push(fileProblem(config.file, messageOf(error)));
    return [];
  }
}

function filesAt(path: string): TextFile[] {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return readPipelineFiles(path);
  const file = readTextFile(path);
  // A shell's `pipelines/*.yaml` brings the tests along.
  return TEST_FILE.test(path) ? [] : [file];
}

function asJson({ problems, pipelines, unset, missingSources, warnings, readOnlyAgents }: Findings): object {
  return {
    ok: problems.length === 0,
    problems,
    pipelines: pipelines.map((pipeline) => ({
      name: pipeline.name,
      file: shownPath(pipeline.file),
      ...(pipeline.schedule && { schedule: scheduleFacts(pipeline.schedule, Date.now()) }),
      side_effects: listSideEffects(pipeline).map((effect) => ({
        step: effect.path,
        executor: effect.step.executor,
        tool: effect.step.tool?.name,
        approvals: effect.approvals.map(({ name }) => name),
        conditional: effect.isConditional,
        ...safeguardsOf(effect, pipeline),
      })),
      ...(pipeline.shared.length > 0 && { uses: pipeline.shared.map(({ name }) => name) }),
      ...precisionsOf(pipeline),
      may_act: listUndeclaredCalls(pipeline, readOnlyAgents),
    })),
    unset_variables: unset,
    ...(missingSources.length > 0 && { missing_sources: missingSources }),
    ...(warnings.length > 0 && { warnings }),
  };
}

function precisionsOf({ steps }: Pipeline): object {
  const gates = precisionGates(steps).map(({ name, gate }) => [name, gate.min_precision] as const);
  return gates.length > 0 ? { min_precision: Object.fromEntries(gates) } : {};
}

function asText({ problems, pipelines, unset, missingSources, warnings, readOnlyAgents }: Findings): string {
  const listing = pipelines.flatMap((pipeline) => {
    const effects = listSideEffects(pipeline).flatMap((effect) => [
      `  side effect ${describe(effect)}`,
      ...describeSafeguards(effect, pipeline).map((line) => `    ${line}`),
    ]);
    effects.push(...listUndeclaredCalls(pipeline, readOnlyAgents).map(describeUndeclared));
    return [
      `${pipeline.name} (${shownPath(pipeline.file) ?? ''})`,
      ...(pipeline.schedule ? [`  schedule ${describeSchedule(pipeline.schedule, Date.now())}`] : []),
      ...precisionGates(pipeline.steps).map(({ name, gate: { min_precision } }) => {
        const fewest = plural(missingMarks([], 1, min_precision), 'Right mark');
        return `  gate ${name}: min_precision ${min_precision} escalates until this prompt and model have at least ${fewest}`;
      }),
      ...(effects.length ? effects : ['  no side effects']),
    ];
  });
  const valid = `${plural(pipelines.length, 'pipeline')} ${pipelines.length === 1 ? 'is' : 'are'} valid`;
  return [
    listing.join('\n'),
    unset.length > 0 ? `Variables that are not set here: ${unset.join(', ')}` : '',
    missingSources.length > 0
      ? `Sources that steps need, and that are not set up here: ${missingSources.join(', ')}`
      : '',
    warnings.map((warning) => `Warning: ${warning}.`).join('\n'),
    problems.map(formatProblem).join('\n'),
    problems.length > 0 ? `${plural(problems.length, 'problem')}; ${valid}.` : `No problems; ${valid}.`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

function describeUndeclared({ step, executor, verifier }: OutsideCall): string {
  const setting = `executors.${executor}.read_only_agents`;
  return `  ${verifier ? `verifier of ${step}` : step} (${executor}): not known to only read, so a restart never repeats it; see ${setting}`;
}

function describe({ step, path, approvals, isConditional }: SideEffect): string {
  const unless = step.reads_if_marked ? ', unless its server marks it as reading' : '';
  const lacksWrites = step.executor === 'agent' && !step.may_write;
  const without = lacksWrites ? ', with no write tools unless it says side_effect: true' : '';
  const what = `${path} (${step.tool?.name ?? step.executor}${unless}${without})`;
  if (approvals.length === 0) return `${what}: NO approval guards it`;
  const guard = `guarded by ${approvals.map(({ name }) => name).join(' or ')}`;
  return isConditional ? `${what}: only conditionally ${guard}, which a run can skip` : `${what}: ${guard}`;
}
