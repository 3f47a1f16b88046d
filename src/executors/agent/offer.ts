import type { Tool } from '@modelcontextprotocol/client';
import { suggest } from '../../base/nearest.js';
import type { Call } from '../../engine/executor.js';
import { isSourceKind, splitToolName, toolsOf } from '../../pipeline/tools/index.js';
import { notSentError } from '../errors.js';
import { markOf, type ToolServer } from '../tools/server.js';
import type { Agent } from './directory.js';
import type { Servers } from '../tools/servers.js';

export interface OfferedTool {
  /** `server/tool`, as the config and the record spell it. */
  name: string;
  server: ToolServer;
  definition: Tool;
  isWrite: boolean;
}

/** By the name that the model sees. */
export type Offer = Map<string, OfferedTool>;

// The strictest of the providers' rules for a tool's name.
const LONGEST_NAME = 64;

/** The tools that an agent may use in one call. A built-in source that does not serve its alerts offers none. */
export async function offerFor(
  agent: Agent,
  mayWrite: boolean,
  servers: Servers,
  { signal, alerts, isQuestion }: Pick<Call, 'signal' | 'alerts' | 'isQuestion'>,
): Promise<Offer> {
  const wanted = mayWrite ? [...agent.tools, ...agent.write_tools] : agent.tools;
  const lists = await Promise.all(
    [...new Set(wanted.map(serverOf))].map(async (serverName) => {
      const server = await servers.get(serverName, alerts);
      if (server.source?.isServing === false) return [];
      const definitions = await server.tools(signal);
      checkListed(agent, serverName, definitions);
      const tools = definitions.flatMap((definition) => {
        const name = `${serverName}/${definition.name}`;
        const access = accessTo(agent, name, definition, server);
        const isOffered = access === 'read' || (access === 'write' && mayWrite);
        return isOffered ? [{ name, server, definition, isWrite: access === 'write' }] : [];
      });
      checkStar(agent, serverName, mayWrite, tools, server.isReadOnly);
      // A pipeline's author chooses what its agent is told. Anyone may word a question, so being listed is not enough.
      return isQuestion ? tools.filter(({ definition }) => isKnownToRead(definition, server.isReadOnly)) : tools;
    }),
  );
  const offer: Offer = new Map();
  for (const tool of lists.flat()) offer.set(freeName(tool.name, offer), tool);
  return offer;
}

/** A tool writes if either the config or its server says so. Null if the agent never gets it. */
function accessTo(agent: Agent, name: string, tool: Tool, server: ToolServer): 'read' | 'write' | null {
  // Unlike an MCP server's marks, a built-in source's can be relied on.
  const isUnderWriteStar = agent.write_tools.includes(starOf(name)) && !(server.source && markOf(tool) === 'read');
  if (agent.write_tools.includes(name) || isUnderWriteStar) return 'write';
  if (agent.tools.includes(name)) return markOf(tool) === 'write' ? 'write' : 'read';
  return agent.tools.includes(starOf(name)) && isKnownToRead(tool, server.isReadOnly) ? 'read' : null;
}

function isKnownToRead(tool: Tool, isServerReadOnly: boolean): boolean {
  const mark = markOf(tool);
  return mark === 'read' || (mark === null && isServerReadOnly);
}

/** The built-in tools that write, and that an agent gets in a side effect, as `source/tool`. */
export function builtInWriteTools({ tools, write_tools }: Pick<Agent, 'tools' | 'write_tools'>): string[] {
  const kinds = [...new Set([...tools, ...write_tools].map(serverOf))].filter(isSourceKind);
  return kinds
    .flatMap((kind) => Object.entries(toolsOf(kind)).flatMap(([name, { writes }]) => (writes ? `${kind}/${name}` : [])))
    .filter((name) => tools.includes(name) || write_tools.includes(name) || write_tools.includes(starOf(name)));
}

function serverOf(entry: string): string {
  return splitToolName(entry)[0];
}

function starOf(entry: string): string {
  return `${serverOf(entry)}/*`;
}

/** Throws if a `*` gives no tool, since the agent would then answer from the alert alone. */
function checkStar(agent: Agent, server: string, mayWrite: boolean, offered: OfferedTool[], isReadOnly: boolean): void {
  const star = starOf(server);
  const nothing = (key: string): string => `agents.${agent.name}.${key} lists ${star}, which offers nothing`;
  if (mayWrite && agent.write_tools.includes(star)) {
    if (offered.length === 0) throw notSentError(`${nothing('write_tools')}: that MCP server has no tools`);
  } else if (
    agent.tools.includes(star) &&
    !offered.some((tool) => !tool.isWrite && isKnownToRead(tool.definition, isReadOnly))
  ) {
    const cure = isReadOnly
      ? ''
      : `. List its tools by name, or set mcp_servers.${server}.read_only: true if it cannot write`;
    const marked = isReadOnly ? 'that it does not mark as writing' : 'marked readOnlyHint';
    throw notSentError(`${nothing('tools')}: outside write_tools, that MCP server has no tool ${marked}${cure}`);
  }
}

/** Write tools are checked even when they are withheld: a misspelt one would leave the real one to a `*`. */
function checkListed(agent: Agent, serverName: string, definitions: Tool[]): void {
  const names = definitions.map(({ name }) => name);
  const valid = new Set(['*', ...names].map((name) => `${serverName}/${name}`));
  for (const key of ['tools', 'write_tools'] as const) {
    const missing = agent[key].filter((entry) => serverOf(entry) === serverName && !valid.has(entry));
    if (missing.length === 0) continue;
    const hint = suggest(missing[0]?.slice(serverName.length + 1) ?? '', names);
    throw notSentError(`agents.${agent.name}.${key} lists ${missing.join(', ')}, which that MCP server lacks${hint}`);
  }
}

function freeName(name: string, taken: Offer): string {
  const valid = name
    .replace('/', '__')
    .replace(/[^\w-]/g, '_')
    .replace(/^(?![a-z_])/i, '_');
  let free = valid.slice(0, LONGEST_NAME);
  for (let n = 2; taken.has(free); n++) free = `${valid.slice(0, LONGEST_NAME - `_${n}`.length)}_${n}`;
  return free;
}
