import type { Call } from '../../engine/executor.js';
import { notSentError } from '../errors.js';

export interface AgentSettings {
  agent: string;
  /** With the prefix that gateways demand. Undefined unless the step chose a session. */
  sessionKey: string | undefined;
  model: string | undefined;
  thinkingLevel: string | undefined;
}

/** A step's `executor_config`. A setting that rendered empty counts as unset. */
export function settingsOf({ config }: Pick<Call, 'config'>, defaultAgent?: string): AgentSettings {
  // An agent's name that rendered empty must not fall to the default agent, which may have other tools.
  const agent = config.agent === undefined ? defaultAgent : setting(config, 'agent');
  if (agent === undefined) throw notSentError('executor_config.agent is empty: name the agent to ask');
  const session = setting(config, 'session_key');
  const prefix = `agent:${agent}:`;
  return {
    agent,
    sessionKey: session === undefined || session.startsWith(prefix) ? session : prefix + session,
    model: setting(config, 'model'),
    thinkingLevel: setting(config, 'thinking_level'),
  };
}

function setting(config: Call['config'], key: string): string | undefined {
  const value = config[key] ?? '';
  if (typeof value === 'string' || typeof value === 'number') return String(value).trim() || undefined;
  throw notSentError(`executor_config.${key} must be text, not ${JSON.stringify(value)}`);
}
