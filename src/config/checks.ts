// Rules that span several keys of the config.
import { distance } from 'fastest-levenshtein';
import { compileRegex } from '../alerts/matchers.js';
import { suggest } from '../base/nearest.js';
import { messageOf } from '../base/text.js';
import { own } from '../base/values.js';
import { CONFIG_ONLY, ENDINGS, INCIDENT_ENTRIES } from '../pipeline/compile/notifications.js';
import { pipelineTextKind, type TextKind } from '../pipeline/compile/literals.js';
import { isSourceKind, SOURCE_KINDS, type SourceKind, splitToolName, toolsOf } from '../pipeline/tools/index.js';
import type { Value } from '../base/yaml/index.js';
import { checkAuth } from './check-auth.js';
import { checkProviders } from './providers.js';
import type { Settings } from './schema.js';

export function checkSettings(root: Value, settings: Settings): void {
  checkAuth(root.at('auth'), settings);
  checkProviders(root, settings);
  checkAgents(root, settings);
  checkChatAgent(root.at('chat', 'agent'), settings);
  for (const [index, pattern] of settings.redact.patterns.entries()) {
    try {
      compileRegex(pattern);
    } catch (error) {
      // RE2 quotes the pattern, which may spell out what is to be hidden.
      root.at('redact', 'patterns', index).refuse(messageOf(error).replace(/: `.*/s, ''));
    }
  }
  checkNotificationNames(root.at('notifications'));
}

/** Prompts, patterns, other programs' arguments, and credentials, which may be any characters. */
const FREE_TEXT = /^(?:mcp_servers|redact|auth|database)$|[._](?:instructions|token|secret|key)$/;

export function configTextKind(place: Value): TextKind {
  const { path } = place;
  if (path.startsWith('notifications.') && pipelineTextKind(place) === 'rendered') return 'rendered';
  return FREE_TEXT.test(path) ? 'free' : 'expanded';
}

const ENTRY_FOR_STATUS = { failed: 'failure', aborted: 'notify' };

/** Any name may be meant for some pipeline's `on_abort`, so only a near miss of an ending is reported as a typo. */
function checkNotificationNames(block: Value): void {
  const known = [...ENDINGS, ...CONFIG_ONLY, ...INCIDENT_ENTRIES];
  for (const [name, place] of block.fields ?? []) {
    // `approved` is two letters from `approval`, and a likely name for an entry of one's own.
    const isNear = (entry: string): boolean =>
      distance(name.toLowerCase(), entry) <= (INCIDENT_ENTRIES.includes(entry) ? 1 : 2);
    const meant = own(ENTRY_FOR_STATUS, name) ?? known.find(isNear);
    if (meant && !known.includes(name)) place.refuseKey(`unknown key; did you mean "${meant}"?`);
  }
}

function checkAgents(root: Value, { providers, mcp_servers, sources, agents }: Settings): void {
  for (const server of root.at('mcp_servers').fields?.values() ?? []) {
    const isLocal = server.at('command').isSet;
    if (isLocal === server.at('url').isSet) server.refuseKey('needs either a `command` or a `url`');
    else {
      for (const stray of (isLocal ? ['headers'] : ['args', 'env']).map((key) => server.at(key))) {
        if (stray.items?.length || stray.fields?.size) stray.refuseKey(`goes with \`${isLocal ? 'url' : 'command'}\``);
      }
    }
  }
  const servers = [...Object.keys(mcp_servers), ...SOURCE_KINDS.filter((kind) => sources[kind])];
  for (const [name, agent] of Object.entries(agents)) {
    const place = root.at('agents', name);
    checkQualified(place.at('model'), agent.model, ['provider', 'model'], Object.keys(providers));
    for (const key of ['tools', 'write_tools'] as const) {
      for (const [index, tool] of agent[key].entries()) {
        const [server] = splitToolName(tool);
        if (isSourceKind(server) && !Object.hasOwn(mcp_servers, server)) {
          checkBuiltInTool(place.at(key, index), tool, server, sources[server] !== undefined);
        } else checkQualified(place.at(key, index), tool, ['MCP server', 'tool'], servers);
      }
    }
  }
}

function checkChatAgent(place: Value, { chat: { agent }, agents }: Settings): void {
  if (agent === undefined || Object.hasOwn(agents, agent)) return;
  const why = "; a gateway's agent cannot take questions, since tocsin cannot keep it from acting";
  place.refuse(`there is no agent "${agent}" under agents${suggest(agent, Object.keys(agents)) || why}`);
}

function checkBuiltInTool(place: Value, written: string, kind: SourceKind, isWritten: boolean): void {
  const [, tool] = splitToolName(written);
  const names = Object.keys(toolsOf(kind));
  if (!isWritten) place.refuse(`the config has neither sources.${kind} nor an MCP server of that name`);
  else if (tool !== '*' && !names.includes(tool)) place.refuse(`${kind} has no tool "${tool}"${suggest(tool, names)}`);
}

function checkQualified(place: Value, written: string, [owner, part]: [string, string], owners: string[]): void {
  const name = /^([^/]+)\/./.exec(written)?.[1];
  if (name === undefined) place.refuse(`must be written <${owner}>/<${part}>`);
  else if (!owners.includes(name)) place.refuse(`unknown ${owner} "${name}"${suggest(name, owners)}`);
}
