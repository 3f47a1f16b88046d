import type { Tool } from '@modelcontextprotocol/client';
import { suggest } from '../../base/nearest.js';
import { refusal } from '../errors.js';
import type { McpServer } from './mcp-server.js';
import type { Agent } from './roster.js';
import type { Servers } from './servers.js';

export interface OfferedTool {
  /** `server/tool`, as the config and the record spell it. */
  name: string;
  server: McpServer;
  definition: Tool;
  isWrite: boolean;
}

/** By the name that the model sees. */
export type Offer = Map<string, OfferedTool>;

// The strictest of the providers' rules for a tool's name.
const LONGEST_NAME = 64;

/** The tools that an agent may use in one call. Being under `write_tools` outweighs being under `tools`. */
export async function offerFor(agent: Agent, mayWrite: boolean, servers: Servers, signal: AbortSignal): Promise<Offer> {
  const wanted = mayWrite ? [...agent.tools, ...agent.write_tools] : agent.tools;
  const lists = await Promise.all(
    [...new Set(wanted.map(serverOf))].map(async (serverName) => {
      const server = await servers.get(serverName);
      const definitions = await server.tools(signal);
      checkListed(agent, serverName, definitions);
      return definitions.map((definition) => {
        const name = `${serverName}/${definition.name}`;
        return { name, server, definition, isWrite: covers(agent.write_tools, name) };
      });
    }),
  );
  const offer: Offer = new Map();
  for (const tool of lists.flat()) {
    if (tool.isWrite ? mayWrite : covers(agent.tools, tool.name)) offer.set(freeName(tool.name, offer), tool);
  }
  return offer;
}

function serverOf(entry: string): string {
  return entry.split('/', 1)[0] ?? '';
}

function covers(entries: string[], name: string): boolean {
  return entries.includes(name) || entries.includes(`${serverOf(name)}/*`);
}

/** Write tools are checked even when they are withheld: a misspelt one would leave the real one to a `*`. */
function checkListed(agent: Agent, serverName: string, definitions: Tool[]): void {
  const names = definitions.map(({ name }) => name);
  const valid = new Set(['*', ...names].map((name) => `${serverName}/${name}`));
  for (const key of ['tools', 'write_tools'] as const) {
    const missing = agent[key].filter((entry) => serverOf(entry) === serverName && !valid.has(entry));
    if (missing.length === 0) continue;
    const hint = suggest(missing[0]?.slice(serverName.length + 1) ?? '', names);
    throw refusal(`agents.${agent.name}.${key} lists ${missing.join(', ')}, which that MCP server lacks${hint}`);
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
