import type { Config } from '../../config/types.js';
import { probe } from '../../executors/agent/probe.js';
import { AgentDirectory } from '../../executors/agent/directory.js';
import type { Servers } from '../../executors/tools/servers.js';
import { createGatewayExecutor } from '../../executors/gateway/index.js';
import { createDeviceKey } from '../../executors/openclaw/device.js';
import { createOpenClawExecutor } from '../../executors/openclaw/index.js';
import type { Health, RemoteConfig, RemoteDeps } from '../../executors/remote/health.js';
import type { Pipeline } from '../../pipeline/types.js';
import type { DatabaseCheck } from './database.js';
import { failed, type Finding, ok, warning } from './finding.js';
import { isStarter, NOT_YET } from './pipelines.js';

export const AGENTS_CURE = 'correct that setting under providers, mcp_servers or agents, or the variable behind it';
const KEY_CURE =
  'set the variable that the config gives for it; in the starter config that is ANTHROPIC_API_KEY, or the like for the provider that TOCSIN_PROVIDER names';

export function gatewayCure(name: string): string {
  return `check that it is running, and executors.${name} in the config`;
}

export async function examineGateway(config: RemoteConfig, deps: RemoteDeps): Promise<Finding[]> {
  return [findingOf('gateway', await createGatewayExecutor(config, deps).probe())];
}

export async function examineOpenClaw(
  config: RemoteConfig,
  deps: RemoteDeps,
  database: DatabaseCheck,
  setsModel: boolean,
): Promise<Finding[]> {
  const stored = await database.deviceKey(createDeviceKey);
  const deviceKey = (create: () => string): Promise<string> => Promise.resolve(stored ?? create());
  const finding = findingOf(
    'openclaw',
    await createOpenClawExecutor(config, { ...deps, deviceKey }).probe({ setsModel }),
  );
  if (stored) return [finding];
  const detail = "that was with a throwaway device key, since the service's own could be neither read nor stored";
  const cure = 'do not approve a pairing for it; stop tocsin, or let it run an openclaw step, and try again';
  return [finding, warning('openclaw', detail, cure)];
}

/** A gateway's fault is worded as its cause, then a sentence with the cure. */
function findingOf(name: string, { state, detail }: Health): Finding {
  if (state === 'up') return ok(name, detail);
  const [, cause = detail, cure = gatewayCure(name)] = /^(.*)\. (\p{Lu}.*)$/su.exec(detail) ?? [];
  return failed(
    name,
    cause,
    cure.replace(/^./, (first) => first.toLowerCase()),
  );
}

/** The caller closes `servers`. While no pipeline uses the built-in agents, their faults are only warnings. */
export async function examineAgents(
  config: Config,
  deps: RemoteDeps,
  servers: Servers,
  users: Pipeline[],
): Promise<Finding[]> {
  const { findings, faults } = await probe(config, new AgentDirectory(config, deps), servers);
  const fault = users.length > 0 ? failed : warning;
  const noKey = (detail: string): Finding =>
    users.every(isStarter) ? warning('agents', NOT_YET + detail, KEY_CURE) : failed('agents', detail, KEY_CURE);
  return [
    ...findings.map((each) => ok('agents', each)),
    ...faults.map((each) =>
      /providers\.\S+ is not set/.test(each) ? noKey(each) : fault('agents', each, AGENTS_CURE),
    ),
  ];
}
