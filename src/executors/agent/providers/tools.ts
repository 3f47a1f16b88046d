import { tryParseJson } from '../../../base/json.js';
import { isRecord, mapValues } from '../../../base/values.js';
import { fieldsOf, listOf, textOf } from '../../remote/frame.js';
import type { Json, ModelRequest, Target, Turn } from './request.js';
import { plainSchema, portableSchema } from './tool-schema.js';

// Anthropic's rule for the name of an input. Servers made from an OpenAPI file have such names as `match[]`.
const NOT_IN_A_NAME = /[^\w.-]/g;
const LONGEST_NAME = 64;

/** The tools in a form that the provider takes, and what turns the model's calls back into the tools' own. */
export function adaptTools(
  params: ModelRequest,
  target: Target,
): { tools: ModelRequest['tools']; restore: (turn: Turn) => Turn } {
  const { provider, modelId, workarounds } = target;
  const isPlain = provider.type === 'google' || /gemini/i.test(modelId) || workarounds.has('plainSchemas');
  const renamed = new Map<string, Map<string, string>>();
  const tools = params.tools?.map((tool) => {
    if (tool.type !== 'function') return tool;
    const schema = (isPlain ? plainSchema : portableSchema)(tool.inputSchema as Json);
    const names = validNames(Object.keys(fieldsOf(schema.properties)));
    if (names.size === 0) return { ...tool, inputSchema: schema };
    renamed.set(tool.name, new Map([...names].map(([own, valid]) => [valid, own])));
    const required = listOf(schema.required).map((name) => names.get(textOf(name)) ?? textOf(name));
    return {
      ...tool,
      inputSchema: { ...schema, properties: rename(fieldsOf(schema.properties), names), required },
    };
  });
  const restore = (turn: Turn): Turn => ({
    ...turn,
    content: turn.content.map((part) => {
      if (part.type !== 'tool-call') return part;
      const names = renamed.get(part.toolName);
      const input = names && tryParseJson(part.input);
      return names && isRecord(input) ? { ...part, input: JSON.stringify(rename(input, names)) } : part;
    }),
  });
  return { tools, restore };
}

/** For those that are not valid as they are. */
function validNames(names: string[]): Map<string, string> {
  const taken = new Set(names);
  const changed = new Map<string, string>();
  for (const [index, name] of names.entries()) {
    let valid = name.replace(NOT_IN_A_NAME, '_').slice(0, LONGEST_NAME);
    if (valid === name) continue;
    if (taken.has(valid)) valid = `_${index}_${valid}`.slice(0, LONGEST_NAME);
    taken.add(valid);
    changed.set(name, valid);
  }
  return changed;
}

function rename(fields: Json, names: Map<string, string>): Json {
  return mapValues(
    fields,
    (value) => value,
    (name) => names.get(name) ?? name,
  );
}
