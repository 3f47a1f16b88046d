import { keyOf } from '../../base/hash.js';
import { own } from '../../base/values.js';
import { type Call, CallError, type Reply } from '../../engine/executor.js';
import { splitToolName } from '../../pipeline/tools/index.js';
import { HealthRecord, type RemoteDeps, type RemoteExecutor } from '../remote/health.js';
import { AgentDirectory, type AgentSettings, type Assignment } from './directory.js';
import { builtInWriteTools } from './offer.js';
import { Servers, type ServersConfig } from '../tools/servers.js';

type AgentConfig = ServersConfig & AgentSettings;

/** The built-in agent. The model and MCP libraries load when they are first needed. */
export function createAgentExecutor(
  config: AgentConfig,
  deps: RemoteDeps,
  servers: Servers = new Servers(config, deps),
  directory: AgentDirectory = new AgentDirectory(config, deps),
): RemoteExecutor {
  const health = new HealthRecord(deps);

  /** A call that fails here reaches no provider, and the status would go on saying "not used yet". */
  function assign(settings: Call['config']): Assignment {
    try {
      return directory.assign(settings);
    } catch (error) {
      health.down(error);
      throw error;
    }
  }

  async function ask(call: Call): Promise<Reply> {
    const assignment = assign(call.config);
    const { converse } = await import('./conversation.js');
    try {
      const reply = await converse(call, assignment, servers, deps);
      health.up(`provider ${assignment.provider.name} answers`);
      return reply;
    } catch (error) {
      const isUnanswered = error instanceof CallError && !error.failure.usage;
      if (isUnanswered && !call.signal.aborted) health.down(error);
      throw error;
    }
  }

  return {
    isAgent: true,
    hasTools(config) {
      const { tools, write_tools } = directory.assign(config).agent;
      return [...tools, ...write_tools].some(
        (tool) => servers.builtIn(splitToolName(tool)[0])?.source.isServing ?? true,
      );
    },
    setupOf({ agent: name, model }) {
      const { instructions, tools, options, max_turns, model: usual } = own(config.agents, String(name).trim()) ?? {};
      const isUsualIgnored = typeof model === 'string' && model.includes('/');
      return keyOf([isUsualIgnored || usual, instructions, tools, options, max_turns]).slice(0, 8);
    },
    acquire: async ({ config, rank, signal, spare }) => assign(config).provider.slots.take(rank, signal, spare),
    limitOf: (config) => directory.assign(config).provider.slots,
    async destination({ config: { agent: name }, alerts, mayWrite }) {
      const agent = mayWrite ? own(config.agents, String(name).trim()) : undefined;
      const sources = agent && builtInWriteTools(agent).map((tool) => servers.builtIn(splitToolName(tool)[0], alerts));
      return (await sources?.find(Boolean)?.source.destination()) ?? null;
    },
    call: ask,
    preload: () => import('./conversation.js'),
    health: () => health.current,
    async probe() {
      const { probe } = await import('./probe.js');
      const { faults, findings } = await probe(config, directory, servers);
      if (faults.length > 0) health.down(faults.join('\n'));
      else health.up(findings.join('\n'));
      return health.current;
    },
    close: () => servers.close(),
  };
}
