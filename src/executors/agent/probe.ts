import { messageOf, plural } from '../../base/text.js';
import type { Config } from '../../config/types.js';
import { markOf } from '../tools/server.js';
import { type OfferedTool, offerFor } from './offer.js';
import type { Agent, AgentDirectory } from './directory.js';
import type { Servers } from '../tools/servers.js';

interface ProbeResult {
  findings: string[];
  faults: string[];
}

/** Starts every MCP server, and checks each agent's key and tools. No model is asked and no tool is called. */
export async function probe(
  config: Pick<Config, 'agents' | 'mcp_servers'>,
  directory: AgentDirectory,
  servers: Servers,
): Promise<ProbeResult> {
  const { signal } = new AbortController();
  const ofServers = Object.keys(config.mcp_servers).map(async (name) => {
    const tools = await (await servers.get(name)).tools(signal);
    return `MCP server ${name} has ${plural(tools.length, 'tool')}`;
  });
  const ofAgents = Object.entries(config.agents).flatMap(([name, agent]) => [
    Promise.resolve().then(() => {
      const { provider, modelId } = directory.assign({ agent: name });
      return `agent ${name} is set to use ${provider.name}/${modelId}`;
    }),
    describeTools({ ...agent, name }, servers, signal),
  ]);
  const results = await Promise.allSettled([...ofServers, ...ofAgents]);
  return {
    findings: results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : [])),
    faults: [...new Set(results.flatMap((result) => (result.status === 'rejected' ? [messageOf(result.reason)] : [])))],
  };
}

async function describeTools(agent: Agent, servers: Servers, signal: AbortSignal): Promise<string> {
  const reads = [...(await offerFor(agent, false, servers, { signal })).values()];
  const writes = [...(await offerFor(agent, true, servers, { signal })).values()].filter(({ isWrite }) => isWrite);
  const note = (what: string, tools: OfferedTool[]): string =>
    tools.length > 0 ? `; ${what}: ${tools.map(({ name }) => name).join(', ')}` : '';
  const marked = writes.filter(({ name, definition }) => agent.tools.includes(name) && markOf(definition) === 'write');
  const unmarked = reads.filter(({ server, definition }) => !server.isReadOnly && markOf(definition) === null);
  return (
    `agent ${agent.name} has ${plural(reads.length, 'tool')} and ${plural(writes.length, 'write tool')}` +
    note('listed under tools, but marked as writing by the server', marked) +
    note('not marked by the server, and taken to only read', unmarked)
  );
}
