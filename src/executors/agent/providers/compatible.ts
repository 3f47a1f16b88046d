import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import type { JSONValue } from 'ai';
import { tryParseJson } from '../../../base/json.js';
import { filterValues, isRecord } from '../../../base/values.js';
import { countOf, fieldsOf, listOf, textOf } from '../../remote/frame.js';
import { cachePoints, isWorthCaching } from './caching.js';
import { mendReply } from './chat-reply.js';
import { withOptions } from './options.js';
import type { Api, Json, ModelRequest, Target, Turn } from './request.js';
import { baseOf, fetchFor, keyOfProvider } from './transport.js';

const NAME = 'openaiCompatible';

export const generate: Api['generate'] = async (params, target) => {
  const { provider, modelId, options, workarounds } = target;
  if (workarounds.has('responsesApi')) return (await import('./openai.js')).generate(params, target);
  const optionPaths = workarounds.has('maxCompletionTokens') ? { max_tokens: 'max_completion_tokens' } : {};
  const model = createOpenAICompatible({
    name: NAME,
    supportsStructuredOutputs: true,
    apiKey: keyOfProvider(provider),
    baseURL: baseOf(provider.base_url ?? ''),
    fetch: fetchFor(provider, {
      request: (body) => withOptions(mendRequest(body, params, target), options, optionPaths),
      reply: mendReply,
    }),
  })(modelId);
  // A strict schema could not allow for an answer's own fields.
  return withExtras(await model.doGenerate({ ...params, providerOptions: { [NAME]: { strictJsonSchema: false } } }));
};

/**
 * A server wants its model's reasoning and signatures back in the fields that it sent them in, and refuses any other.
 * They travel with the tool calls, whose metadata the library copies into later requests.
 */
function withExtras(turn: Turn): Turn {
  const { choices, usage } = fieldsOf(turn.response?.body);
  const { tool_calls, reasoning_content, reasoning_details, thinking_blocks, extra_content } = fieldsOf(
    fieldsOf(listOf(choices)[0]).message,
  );
  const kept = { reasoning: { reasoning_content, reasoning_details, thinking_blocks }, extra_content };
  const calls = listOf(tool_calls).map(fieldsOf);
  const content = turn.content.map((part) => {
    if (part.type !== 'tool-call') return part;
    const extras = { extra_content: calls.find(({ id }) => id === part.toolCallId)?.extra_content, kept };
    return { ...part, providerMetadata: { [NAME]: withoutNulls(extras) as Record<string, JSONValue> } };
  });
  const cacheWrite = countOf(fieldsOf(fieldsOf(usage).prompt_tokens_details).cache_write_tokens);
  return { ...turn, content, usage: { ...turn.usage, inputTokens: { ...turn.usage.inputTokens, cacheWrite } } };
}

function withoutNulls(fields: Json): Json {
  return filterValues(fields, (value) => value !== null && value !== undefined);
}

function mendRequest(body: Json, params: ModelRequest, target: Target): Json {
  const messages = listOf(body.messages)
    .map(fieldsOf)
    .map((message) => {
      const { role, tool_call_id, content } = message;
      // The library copies a call's metadata to its result too, where a strict server refuses it.
      if (role === 'tool') return { role, tool_call_id, content };
      return role === 'assistant' ? asItCame(message, target) : message;
    });
  // Behind a router, Claude still caches only what is marked. Other models cache by themselves, or not at all.
  const marked = /claude/i.test(target.modelId) && isWorthCaching(params, target) ? cachePoints(messages) : undefined;
  return {
    ...body,
    messages: messages.map((message) => (marked?.has(message) ? withCacheMark(message) : message)),
    // Some servers stream unless told not to.
    stream: false,
    reasoning_effort: body.tools && target.workarounds.has('noReasoning') ? 'none' : undefined,
  };
}

function asItCame({ reasoning_content: thought, tool_calls, ...message }: Json, { workarounds }: Target): Json {
  const calls = listOf(tool_calls).map(fieldsOf);
  const { reasoning, extra_content } = fieldsOf(calls[0]?.kept);
  const extras = withoutNulls({
    ...(!workarounds.has('noReasoningContent') && fieldsOf(reasoning)),
    // Kimi refuses an empty one too.
    ...(workarounds.has('alwaysReasoningContent') && { reasoning_content: textOf(thought) || ' ' }),
    extra_content,
    tool_calls: calls.length > 0 ? calls.map(sendableCall) : undefined,
  });
  return { ...message, ...extras };
}

/** A chat template parses the input of earlier calls, and fails the request over one that is no object. */
function sendableCall({ kept: _kept, ...call }: Json): Json {
  const { name, arguments: input } = fieldsOf(call.function);
  return { ...call, function: { name, arguments: isRecord(tryParseJson(textOf(input))) ? input : '{}' } };
}

function withCacheMark(message: Json): Json {
  const parts =
    typeof message.content === 'string' ? [{ type: 'text', text: message.content }] : listOf(message.content);
  return { ...message, content: parts.with(-1, { ...fieldsOf(parts.at(-1)), cache_control: { type: 'ephemeral' } }) };
}
