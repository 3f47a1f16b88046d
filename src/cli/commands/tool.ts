import type { Tool } from '@modelcontextprotocol/client';
import { systemClock } from '../../base/clock.js';
import { parseJson } from '../../base/json.js';
import { brief } from '../../base/lines.js';
import { hideLookalikes } from '../../base/lookalikes.js';
import { silentLog } from '../../base/log.js';
import type { Masker } from '../../base/masker.js';
import { suggest } from '../../base/nearest.js';
import { messageOf } from '../../base/text.js';
import { isRecord } from '../../base/values.js';
import { loadConfig } from '../../config/load.js';
import { createMasking } from '../../config/masking.js';
import type { Config } from '../../config/types.js';
import { CallError } from '../../engine/executor.js';
import { Servers } from '../../executors/tools/servers.js';
import { textOf } from '../../executors/agent/tool-result.js';
import { outputOf } from '../../executors/tools/output.js';
import { findTool, markOf, type ToolServer } from '../../executors/tools/server.js';
import { SOURCE_KINDS, splitToolName } from '../../pipeline/tools/index.js';
import type { CommonOptions } from '../command.js';
import { labelsOf } from '../label-pairs.js';
import { painter, print, printJson, safe, UsageError } from '../terminal.js';
import { leaveWasmUnoptimised } from '../optimiser.js';

interface ToolOptions extends CommonOptions {
  input?: string;
  write?: boolean;
  label?: string[];
  timeout: number;
}

interface Listed {
  name: string;
  /** Null for an MCP tool that is not known to only read. */
  writes: boolean | null;
  description: string;
  input_schema: unknown;
}

interface Session {
  config: Config;
  servers: Servers;
  masker: Masker;
  signal: AbortSignal;
}

/** `tocsin tool`: lists the tools, or calls one. Resolves to the exit code. */
export async function tool(options: ToolOptions, name: string | undefined): Promise<number> {
  if (name === undefined && (options.input !== undefined || options.write || options.label)) {
    throw new UsageError('name the tool to call, as in `tocsin tool prometheus/query --input …`');
  }
  const [server] = splitToolName(name ?? '');
  const needed = ['redact', 'tls', `sources.${server}`, `mcp_servers.${server}`];
  const config = loadConfig({ path: options.config, env: process.env, offline: true, needed });
  const { masker } = createMasking(config);
  const servers = new Servers(config, { clock: systemClock, log: silentLog, masker, network: config.network });
  leaveWasmUnoptimised();
  const timeout = new AbortController();
  systemClock.after(options.timeout * 1000, () => timeout.abort(new Error(`timed out after ${options.timeout} s`)));
  const session = { config, servers, masker, signal: timeout.signal };
  try {
    return await (name === undefined ? list(session, options) : call(session, name, options));
  } catch (error) {
    throw error instanceof UsageError ? error : new Error(masker.evidence(messageOf(error)));
  } finally {
    await servers.close();
  }
}

function serverNames({ sources, mcp_servers }: Config): string[] {
  return [...new Set([...SOURCE_KINDS.filter((kind) => sources[kind].length > 0), ...Object.keys(mcp_servers)])];
}

function writes(definition: Tool, server: ToolServer): boolean | null {
  const mark = markOf(definition) ?? (server.isReadOnly ? 'read' : null);
  return mark && mark === 'write';
}

async function list({ config, servers, masker, signal }: Session, { json }: ToolOptions): Promise<number> {
  const names = serverNames(config);
  const results = await Promise.allSettled(
    names.map(async (name): Promise<Listed[]> => {
      const server = await servers.get(name);
      return (await server.tools(signal)).map((each) => ({
        name: `${name}/${each.name}`,
        writes: writes(each, server),
        description: each.description ?? '',
        input_schema: each.inputSchema,
      }));
    }),
  );
  const tools = results.flatMap((each) => (each.status === 'fulfilled' ? each.value : []));
  const faults = results.flatMap((each) => (each.status === 'rejected' ? [masker.text(messageOf(each.reason))] : []));
  const unset = SOURCE_KINDS.filter((kind) => !names.includes(kind));
  if (json) printJson({ ok: faults.length === 0, tools, faults, not_set_up: unset });
  else {
    for (const each of tools) print(describe(each));
    if (unset.length > 0) print(`Not set up: ${unset.map((kind) => `sources.${kind}`).join(', ')}`);
    for (const fault of faults) print(safe(fault), process.stderr);
  }
  return faults.length > 0 ? 1 : 0;
}

function describe({ name, writes, description, input_schema }: Listed): string {
  const { properties = {}, required = [] } = input_schema as Tool['inputSchema'];
  const keys = Object.keys(properties).map((key) => (required.includes(key) ? key : `${key}?`));
  const access = writes === null ? 'may write' : writes ? 'writes' : 'reads';
  const [sentence = ''] = description.split(/(?<=\.)\s/, 1);
  return `${painter()('bold', safe(name))} ${safe(`{${keys.join(', ')}} ${access}\n  ${brief(sentence, 200)}`)}`;
}

async function call({ config, servers, masker, signal }: Session, name: string, options: ToolOptions): Promise<number> {
  const input = inputOf(options.input ?? '{}');
  const labels = options.label && labelsOf(options.label);
  const [serverName, toolName] = splitToolName(name);
  if (!toolName || !(servers.builtIn(serverName) ?? Object.hasOwn(config.mcp_servers, serverName))) {
    const hint = toolName ? suggest(serverName, serverNames(config)) : '; a tool is written <server>/<tool>';
    throw new UsageError(`there is no tool "${name}"${hint}`);
  }
  const server = await servers.get(serverName, () => (labels ? [labels] : []));
  const mayWrite = writes(await findTool(server, name, signal), server);
  if (mayWrite !== false && !options.write) {
    throw new UsageError(`${name} ${mayWrite ? 'writes' : 'is not known to only read'}; add --write to call it`);
  }
  const result = await server.call(toolName, input, signal).catch((error: unknown) => {
    if (mayWrite === false || (error instanceof CallError && error.failure.notSent)) throw error;
    throw new Error(`${messageOf(error)}; it may have been done, so check by hand`);
  });
  const text = masker.text(result.output?.text ?? hideLookalikes(textOf(result)));
  if (result.isError) throw new Error(`${name} failed: ${text}`);
  if (options.json) printJson(masker.value(outputOf(result, masker)));
  else print(safe(text));
  return 0;
}

function inputOf(text: string): Record<string, unknown> {
  let input: unknown;
  try {
    input = parseJson(text);
  } catch (error) {
    throw new UsageError(`--input is not JSON: ${messageOf(error)}`);
  }
  if (!isRecord(input)) throw new UsageError('--input must be a JSON object');
  return input;
}
