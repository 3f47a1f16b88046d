import { APICallError } from 'ai';
import { paragraphs } from '../../engine/answers/prompts.js';
import type { Assignment, Provider } from './directory.js';
import type { Api, Model, ModelRequest, Target, Turn } from './providers/request.js';
import { adaptTools } from './providers/tools.js';
import { takesAnswerSchema, workaroundFor } from './providers/workarounds.js';

const APIS: Record<Provider['type'], () => Promise<Api>> = {
  anthropic: () => import('./providers/anthropic.js'),
  openai: () => import('./providers/openai.js'),
  google: () => import('./providers/google.js'),
  azure: () => import('./providers/azure.js'),
  bedrock: () => import('./providers/bedrock.js'),
  openai_compatible: () => import('./providers/compatible.js'),
};

/** A model that takes the same requests whoever provides it. Each is sent with the provider's secrets as they are then. */
export async function modelOf({ provider, modelId, options }: Assignment): Promise<Model> {
  const api = await APIS[provider.type]();
  return {
    specificationVersion: 'v3',
    provider: provider.name,
    modelId,
    supportedUrls: {},
    doGenerate(params) {
      const workarounds = provider.workarounds.get(modelId) ?? new Set();
      return generate(api, params, { provider: { ...provider, ...provider.latest() }, modelId, options, workarounds });
    },
    doStream: () => Promise.reject(new Error('replies are not streamed')),
  };
}

/** A refusal that a workaround answers sends the request again. The workaround is kept once it has helped. */
async function generate(api: Api, params: ModelRequest, target: Target): Promise<Turn> {
  const { provider, modelId, workarounds } = target;
  const { tools, restore } = adaptTools(params, target);
  let { prompt } = params;
  if (workarounds.has('noSystemRole')) prompt = withoutSystemRole(prompt);
  if (workarounds.has('noBlankText')) prompt = withoutBlankText(prompt);
  const responseFormat = takesAnswerSchema(target) ? params.responseFormat : undefined;
  const request = { ...params, tools, prompt, responseFormat };
  try {
    const turn = await api.generate(request, target);
    if (workarounds.size > 0) provider.workarounds.set(modelId, workarounds);
    return restore(turn);
  } catch (error) {
    const next = workaroundFor(error, target, request);
    if (!next) throw error;
    return generate(api, params, { ...target, workarounds: new Set([...workarounds, next]) }).catch(
      (later: unknown) => {
        // A gateway may lack the API that the refusal named.
        throw APICallError.isInstance(later) && later.statusCode === 404 ? error : later;
      },
    );
  }
}

function withoutSystemRole(prompt: ModelRequest['prompt']): ModelRequest['prompt'] {
  const [system, first, ...rest] = prompt;
  if (system?.role !== 'system' || first?.role !== 'user') return prompt;
  const text = paragraphs(system.content, ...first.content.map((part) => part.type === 'text' && part.text));
  return [{ role: 'user', content: [{ type: 'text', text }] }, ...rest];
}

function withoutBlankText(prompt: ModelRequest['prompt']): ModelRequest['prompt'] {
  return prompt.map((message) =>
    message.role === 'assistant'
      ? { ...message, content: message.content.filter((part) => part.type !== 'text' || part.text.trim()) }
      : message,
  );
}
