import type { Config } from '../../config/types.js';
import { builtInWriteTools } from '../../executors/agent/offer.js';
import type { Servers } from '../../executors/tools/servers.js';
import { nameOf, type SourceEntry } from '../../executors/sources/entry.js';
import { findTool, markOf } from '../../executors/tools/server.js';
import { SOURCE_KINDS, type SourceKind, splitToolName } from '../../pipeline/tools/index.js';
import type { Pipeline } from '../../pipeline/types.js';
import { toolsUsed } from '../../pipeline/walk.js';
import { type Finding, ok, warning, within } from './finding.js';

/** The access of each entry under `sources`, and whether each MCP tool that a step names is there. */
export async function examineSources(
  config: Config,
  pipelines: Pipeline[],
  servers: Servers,
  seconds: number,
): Promise<Finding[]> {
  const done = new AbortController();
  const { signal } = done;
  const used = pipelines.flatMap(({ steps }) => toolsUsed(steps));
  const writes = new Set([
    ...used.filter(({ access }) => access === 'write').map(({ name }) => name),
    ...Object.values(config.agents).flatMap(builtInWriteTools),
  ]);

  async function examineEntry(kind: SourceKind, entry: SourceEntry, check: string): Promise<Finding[]> {
    if (!servers.builtIn(kind)) {
      return [
        warning(check, `${entry.path} is not used, since mcp_servers.${kind} has its name`, 'rename that server'),
      ];
    }
    const writeTools = [...writes].map(splitToolName).flatMap(([server, tool]) => (server === kind ? tool : []));
    const found = await (await servers.open(kind, entry)).checkAccess({ writeTools }, signal);
    return found.map((each) => ({ check, cure: null, ...each }));
  }

  async function examineMcpTool(name: string): Promise<Finding[]> {
    const mark = markOf(await findTool(await servers.get(splitToolName(name)[0]), name, signal));
    return [ok('tools', `${name} is there, and ${mark ? `its server says that it ${mark}s` : 'has no mark'}`)];
  }

  const ofSources = SOURCE_KINDS.flatMap((kind) =>
    config.sources[kind].map((entry, _at, all) => {
      const check = all.length > 1 ? `${kind} ${nameOf(entry) ?? entry.path}` : kind;
      return within(seconds, check, `check ${entry.path}`, examineEntry(kind, entry, check));
    }),
  );
  const named = new Set(used.filter(({ isBuiltIn, optional }) => !isBuiltIn && !optional).map(({ name }) => name));
  const cure = 'correct the step that names it, or that server under mcp_servers';
  const ofSteps = [...named].map((name) => within(seconds, 'tools', cure, examineMcpTool(name)));
  return (await Promise.all([...ofSources, ...ofSteps]).finally(() => done.abort())).flat();
}
