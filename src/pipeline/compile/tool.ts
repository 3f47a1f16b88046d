// The tool that an `executor: tool` names, and what can be known of its input before a run.
import { suggest } from '../../base/nearest.js';
import { isRecord, own } from '../../base/values.js';
import type { Value } from '../../base/yaml/index.js';
import { isPlainText } from '../request/config-template.js';
import { isWholeExpression } from '../template/index.js';
import type { ToolDeclaration } from '../tools/declaration.js';
import { isSourceKind, SOURCE_KINDS, splitToolName, toolsOf } from '../tools/index.js';
import { normalizeInput } from '../tools/input.js';
import type { LoadOptions, ToolUse } from '../types.js';

/** `place` is the `executor_config`. */
export function compileTool(
  place: Value,
  { tool: name, input, optional }: { tool: string; input: unknown; optional: boolean },
  { mcpServers = {} }: LoadOptions,
): ToolUse {
  const [server, tool] = splitToolName(name);
  const ofUser = own(mcpServers, server);
  const use: ToolUse = { name, server, isBuiltIn: !ofUser, access: ofUser?.read_only ? 'read' : 'unknown', optional };
  const isMap = isRecord(input) || (typeof input === 'string' && isWholeExpression(input));
  if (!isMap) place.at('input').refuse('must be a map, or one whole {{ … | tojson }}');

  if (!isPlainText(name)) place.at('tool').refuse('must be written out, since it decides what is a side effect');
  else if (!tool) place.at('tool').refuse('must be written <server>/<tool>');
  else if (!ofUser && !isSourceKind(server)) {
    const hint = suggest(server, [...SOURCE_KINDS, ...Object.keys(mcpServers)]);
    place.at('tool').refuse(`"${server}" is neither a built-in source nor under mcp_servers${hint}`);
  } else if (!ofUser && isSourceKind(server)) {
    const declared = own(toolsOf(server), tool);
    if (!declared)
      place.at('tool').refuse(`${server} has no tool "${tool}"${suggest(tool, Object.keys(toolsOf(server)))}`);
    else use.access = declared.writes ? 'write' : 'read';
    if (declared?.sets) use.sets = declared.sets;
    if (declared && isRecord(input)) checkInput(place.at('input'), declared, input);
  }
  // A starter's optional step must still load where an MCP server has taken the source's name.
  if (optional && !place.at('tool').isMuted && (!isSourceKind(server) || use.access === 'write')) {
    place.at('optional').refuseKey("applies only to a built-in source's tool that reads");
  }
  return use;
}

/** What a template or a variable fills in is checked when the step runs. */
function checkInput(place: Value, declared: ToolDeclaration, input: Record<string, unknown>): void {
  for (const issue of declared.input.safeParse(normalizeInput(declared, input)).error?.issues ?? []) {
    const at = place.at(...issue.path);
    if (issue.code === 'unrecognized_keys') {
      const valid = issue.path.length === 0 ? Object.keys(declared.input.shape) : [];
      for (const key of issue.keys) at.at(key).refuseKey(`unknown key${suggest(key, valid)}`);
    } else if (!at.isWritten && issue.path.length > 0) at.refuse('is required');
    else if ([...at.texts()].every(([, text]) => isPlainText(text))) at.refuse(issue.message);
  }
}
