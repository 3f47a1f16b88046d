// The service loads this at every start, so it imports nothing heavy.
import { suggest } from '../../base/nearest.js';
import { own } from '../../base/values.js';
import { type Env, fileOf, lookUp } from '../../base/variables.js';
import { envOf } from '../../config/load.js';
import type { Config } from '../../config/types.js';
import { variablesFor } from '../../config/unset.js';
import { unsetProviderGap } from '../../executors/agent/directory.js';
import { claimsConfigEntry } from '../../pipeline/abort-entries.js';
import { CONFIG_ONLY, ENDINGS, INCIDENT_ENTRIES } from '../../pipeline/compile/notifications.js';
import { SOURCE_KINDS } from '../../pipeline/tools/index.js';
import type { Entry, Pipeline } from '../../pipeline/types.js';
import { executorsOf, targetsOf, toolsUsed } from '../../pipeline/walk.js';

export interface Gap {
  detail: string;
  cure: string;
}

/** What each pipeline lacks and will fail on when its alert comes. Pipelines that lack the same share one gap. */
export function gaps(config: Config, pipelines: Pipeline[], env: Env): Gap[] {
  const byNeeds = new Map<string, Pipeline[]>();
  for (const pipeline of pipelines) {
    const needs = unmetNeeds(config, pipeline, envOf(config, env)).join(' and ');
    if (needs) byNeeds.set(needs, [...(byNeeds.get(needs) ?? []), pipeline]);
  }
  return [...byNeeds].map(([needs, lacking]) => {
    const [verb, files] =
      lacking.length === 1 ? ['lacks', 'that pipeline and its tests'] : ['lack', 'those pipelines and their tests'];
    return {
      detail: `${lacking.map(({ name }) => name).join(', ')} ${verb} ${needs}`,
      cure: `set what is missing and restart, or delete ${files}`,
    };
  });
}

/** The agents that these pipelines name, and whose provider lacks a setting. */
export function providerGaps(config: Config, pipelines: Pipeline[]): Gap[] {
  const asked = pipelines.flatMap((pipeline) => targetsOf(pipeline, 'agent'));
  const names = new Set(asked.map((target) => String((target.config.written as { agent?: string }).agent)));
  return [...names].flatMap((name) => {
    const [provider = ''] = own(config.agents, name)?.model.split('/') ?? [];
    return unsetProviderGap(config, name, provider) ?? [];
  });
}

/** Warns about the config's `notifications` entries. Loading it cannot, as that does not see the pipelines. */
export function entryGaps({ notifications }: Config, pipelines: Pipeline[]): Gap[] {
  return [...notifications.keys()].flatMap((name) => entryGap(name, pipelines) ?? []);
}

function entryGap(name: string, pipelines: Pipeline[]): Gap | null {
  if ([...ENDINGS, ...CONFIG_ONLY].includes(name)) return null;
  const claimant = pipelines.find((pipeline) => claimsConfigEntry(pipeline, name));
  if (INCIDENT_ENTRIES.includes(name)) {
    const detail = `notifications.${name} is sent only for the aborts of ${claimant?.name ?? ''}, whose on_abort names it`;
    return claimant ? { detail, cure: 'rename that entry, to get the built-in one of this name' } : null;
  }
  const detail = `notifications.${name} is never sent, since no on_abort leads to it`;
  return claimant ? null : { detail, cure: `remove or rename it${suggest(name, [...ENDINGS, ...INCIDENT_ENTRIES])}` };
}

function unmetNeeds(config: Config, { steps, variables }: Pipeline, env: Env): string[] {
  const { executors, agents } = config;
  const used = executorsOf(steps);
  const keys = [
    used.has('gateway') && !executors.gateway && withVariables(config, 'executors.gateway'),
    used.has('openclaw') && !executors.openclaw && withVariables(config, 'executors.openclaw'),
    used.has('agent') && Object.keys(agents).length === 0 && 'agents',
    ...missingSources(config, steps),
  ].filter(Boolean);
  const needed = variables.filter(({ hasDefault }) => !hasDefault).map(({ name }) => name);
  const unset = needed.filter((name) => !fileOf(name) && !env[name]);
  const unread = needed.filter(fileOf).flatMap((name) => lookUp({ name, fallback: undefined }, env).problem ?? []);
  return [
    ...(keys.length > 0 ? [`${keys.join(', ')} in the config`] : []),
    ...(unset.length > 0 ? [`${unset.sort().join(', ')} in the environment`] : []),
    ...unread.map((problem) => `a secret (${problem})`),
  ];
}

function withVariables(config: Config, executor: string): string {
  const variables = variablesFor(config, `${executor}.url`);
  return variables ? `${executor} (${variables})` : executor;
}

/** The sources that these steps cannot do without, and that are not set up. */
export function missingSources({ sources }: Pick<Config, 'sources'>, steps: Entry[]): string[] {
  const needed = toolsUsed(steps).filter(({ isBuiltIn, optional }) => isBuiltIn && !optional);
  const missing = SOURCE_KINDS.filter(
    (kind) => sources[kind].length === 0 && needed.some(({ server }) => server === kind),
  );
  return missing.map((kind) => `sources.${kind}`);
}
