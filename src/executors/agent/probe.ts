import { messageOf, plural } from '../../base/text.js';
import type { Config } from '../../config/types.js';
import { offerFor } from './offer.js';
import type { Roster } from './roster.js';
import type { Servers } from './servers.js';

interface Report {
  findings: string[];
  faults: string[];
}

/** Starts every MCP server, and checks each agent's key and tools. No model is asked and no tool is called. */
export async function probe(
  config: Pick<Config, 'agents' | 'mcp_servers'>,
  roster: Roster,
  servers: Servers,
): Promise<Report> {
  const { signal } = new AbortController();
  const ofServers = Object.keys(config.mcp_servers).map(async (name) => {
    const tools = await (await servers.get(name)).tools(signal);
    return `MCP server ${name} has ${plural(tools.length, 'tool')}`;
  });
  const ofAgents = Object.entries(config.agents).flatMap(([name, agent]) => [
    Promise.resolve().then(() => {
      const { provider, modelId } = roster.assign({ agent: name });
      return `agent ${name} is set to use ${provider.name}/${modelId}`;
    }),
    offerFor({ ...agent, name }, true, servers, signal).then((offer) => {
      const writes = [...offer.values()].filter((tool) => tool.isWrite).length;
      return `agent ${name} has ${plural(offer.size - writes, 'tool')} and ${plural(writes, 'write tool')}`;
    }),
  ]);
  const results = await Promise.allSettled([...ofServers, ...ofAgents]);
  return {
    findings: results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : [])),
    faults: [...new Set(results.flatMap((result) => (result.status === 'rejected' ? [messageOf(result.reason)] : [])))],
  };
}
