// An `executor` with its `executor_config`, and a webhook's `config`.
import type { z } from 'zod';
import { suggest } from '../../base/nearest.js';
import { findVariables, variableMistake } from '../../base/variables.js';
import type { Expression } from '../template/types.js';
import { read, type Value } from '../../base/yaml/index.js';
import { compileConfig, type ConfigOptions, type ConfigTemplate, isPlainText } from '../request/config-template.js';
import { fixesOrigin, ORIGIN_RULE } from '../request/draft.js';
import { customConfig, executorSchemas, isAgentName, type request } from '../executor-schemas.js';
import { conditionAt, type CompileScope, templateAt, withLocals } from './scope.js';
import { compileTool } from './tool.js';
import type { Target } from '../types.js';
import { resolveOrigin } from './url-origin.js';
import { SCOPED_VARIABLES } from '../variable-names.js';

interface CompiledTarget extends Target {
  nature: 'agent' | 'custom' | 'tool' | 'http read' | 'http write';
  expect: Expression | null;
}

/** `holder` is a step or a verifier, of any executor but `human`. Its `expect` may also read `judged`. */
export function compileTarget(
  holder: Value,
  executor: string,
  scope: CompileScope,
  judged: string[] = [],
): CompiledTarget {
  const place = holder.at('executor_config');
  const { executors: custom = [], agents } = scope.file.options;
  const builtIn = custom.includes(executor) ? null : executor;

  const expectation = (expect: string | undefined): Expression | null => {
    const inReply = withLocals(scope, [...judged, ...SCOPED_VARIABLES["an http or tool step's expect"]]);
    return expect === undefined ? null : conditionAt(place.at('expect'), expect, inReply);
  };

  if (builtIn === 'tool') {
    const settings = readSettings(place, executorSchemas.tool);
    const tool = compileTool(place, settings, scope.file.options);
    const { input, optional } = settings;
    const config = configAt(place, { tool: tool.name, input, ...(optional && { optional }) }, scope, { kind: 'tool' });
    return { executor, config, tool, nature: 'tool', expect: expectation(settings.expect) };
  }
  if (builtIn === 'http') {
    const { expect, ...settings } = readSettings(place, executorSchemas.http);
    return {
      executor,
      config: compileRequest(place, settings, scope),
      nature: /^(?:GET|HEAD)$/i.test(settings.method) ? 'http read' : 'http write',
      expect: expectation(expect),
    };
  }
  if (isAgentName(builtIn)) {
    const settings = readSettings(place, executorSchemas[builtIn]);
    const { agent } = settings;
    const isLiteral = agent !== '' && isPlainText(agent);
    if (builtIn === 'agent' && isLiteral && agents && !agents.includes(agent)) {
      place.at('agent').refuse(`the config's \`agents\` has no "${agent}"${suggest(agent, agents)}`);
    }
    const outside = builtIn !== 'agent' && { outside_agent: isLiteral ? agent.trim() : null };
    return { executor, config: configAt(place, settings, scope), ...outside, nature: 'agent', expect: null };
  }
  if (builtIn) {
    const known = new Set([...Object.keys(executorSchemas), ...custom]);
    holder.at('executor').refuse(`unknown executor "${executor}"${suggest(executor, known)}`);
  }
  return { executor, config: configAt(place, read(place, customConfig), scope), nature: 'custom', expect: null };
}

/** Leaving the block out is like leaving it empty. */
export function readSettings<S extends z.ZodObject>(place: Value, schema: S): z.output<S> {
  if (!place.isWritten) place.scalar = null;
  return read(place, schema);
}

export function compileRequest(place: Value, settings: z.output<typeof request>, scope: CompileScope): ConfigTemplate {
  const origin = resolveOrigin(settings.url, scope);
  const [start = '', ...data] = origin.url.split('{{');
  if (settings.url && isPlainText(start) && !fixesOrigin(data.length > 0 ? start : `${start.trim()}/`)) {
    place.at('url').report(`${ORIGIN_RULE}; write them out, or use \`vars\` or a \${VAR}`);
  }
  for (const [name, value] of Object.entries(settings.headers ?? {})) {
    if (name.toLowerCase() === 'host' && value.includes('{{')) {
      place.at('headers', name).report('the host may not come from a {{ }}');
    }
  }
  return configAt(place, { ...settings, method: settings.method.toUpperCase() }, scope, {
    kind: 'request',
    originValues: origin.values,
  });
}

/** Compiles `settings`, which were read from `place`. */
export function configAt(
  place: Value,
  settings: unknown,
  scope: CompileScope,
  options: Omit<ConfigOptions, 'compile'> = {},
): ConfigTemplate {
  const { variables } = scope.file;
  for (const [value, text] of options.kind === 'list' ? [] : place.texts()) {
    scope.file.settings.push({ path: value.path, text });
    if (!text.includes('${')) continue;
    const mistake = variableMistake(text);
    if (mistake) value.report(mistake);
    for (const { name, fallback } of findVariables(text)) {
      variables.set(name, fallback !== undefined && variables.get(name) !== false);
    }
  }
  return compileConfig(settings, {
    ...options,
    compile: (source, path) => templateAt(place.at(...path), source, scope),
  });
}
