import { dynamicTool, generateText, jsonSchema, stepCountIs, type ToolSet } from 'ai';
import { truncate } from '../../base/text.js';
import type { Config } from '../../config/types.js';
import { AgentDirectory, type Assignment } from '../../executors/agent/directory.js';
import { modelOf } from '../../executors/agent/model.js';
import { providerError } from '../../executors/agent/provider-error.js';
import type { ModelRequest } from '../../executors/agent/providers/request.js';
import { WORKAROUNDS } from '../../executors/agent/providers/workarounds.js';
import type { RemoteDeps } from '../../executors/remote/health.js';
import { failed, type Finding, ok, warning } from './finding.js';

const LONGEST_ERROR_CHARS = 500;
const TASK = 'Call the tool service_status once, for the service "checkout". Then say in one word what it reports.';
const TOOLS = {
  service_status: dynamicTool({
    description: 'Reports the status of a service.',
    inputSchema: jsonSchema({ type: 'object', properties: { service: { type: 'string' } } }),
    execute: () => 'healthy',
  }),
};

/** Has an agent's model call a made-up tool and read its result, since most providers fail only at that second request. */
export async function askModel(config: Config, agent: string, deps: RemoteDeps): Promise<Finding[]> {
  const assignment = new AgentDirectory(config, deps).assign({ agent });
  const { provider, modelId } = assignment;
  const check = `model ${provider.name}/${modelId}`;
  const fault = await faultOf(assignment, deps, TASK, TOOLS);
  if (!fault) {
    const effects = [...(provider.workarounds.get(modelId) ?? [])].map((name) => WORKAROUNDS[name].effect);
    const note = effects.length > 0 ? `. Since its server demands it, ${effects.join(', and ')}` : '';
    return [ok(check, `it calls a tool and answers${note}`)];
  }
  const needsTools = Object.values(config.agents).some(
    ({ model, tools, write_tools }) => model === assignment.agent.model && tools.length + write_tools.length > 0,
  );
  const plainFault = await faultOf(assignment, deps, 'Say OK.', {});
  if (plainFault) return [failed(check, plainFault, `check providers.${provider.name} and agents.${agent}.model`)];
  const cure = 'choose a model that can call tools, and serve it with tool calling turned on';
  return [(needsTools ? failed : warning)(check, `it answers, but not with a tool: ${fault}`, cure)];
}

async function faultOf(
  assignment: Assignment,
  deps: RemoteDeps,
  prompt: string,
  tools: ToolSet,
): Promise<string | null> {
  const model = await modelOf(assignment);
  try {
    const { steps, text } = await generateText({
      // The library would print warnings past doctor's own output.
      model: {
        ...model,
        doGenerate: async (params: ModelRequest) => ({ ...(await model.doGenerate(params)), warnings: [] }),
      },
      system: 'You check services.',
      prompt,
      tools,
      maxRetries: 0,
      stopWhen: stepCountIs(3),
    });
    const hasCalled = steps.some(({ toolResults }) => toolResults.length > 0);
    if (!hasCalled && Object.keys(tools).length > 0) return 'it did not call the tool that it was asked to';
    return text.trim() ? null : 'it gave no answer';
  } catch (error) {
    const { message } = providerError(error, assignment.provider, deps.clock.now());
    return truncate(deps.masker.text(message), LONGEST_ERROR_CHARS);
  }
}
