// Servers that call themselves compatible bend the Chat Completions reply in many ways. This bends it back.
import { createIdGenerator } from 'ai';
import { tryParseJson } from '../../../base/json.js';
import { isRecord, own, toList } from '../../../base/values.js';
import { countOf, fieldsOf, listOf, textOf } from '../../remote/frame.js';
import type { Json } from './request.js';

// Mistral's models take no other form of id.
const newCallId = createIdGenerator({ size: 9 });
const ENDINGS: Record<string, string> = {
  tool_use: 'tool_calls',
  tool_call: 'tool_calls',
  max_tokens: 'length',
  model_length: 'length',
};

export function mendReply({ choices, usage }: Json): Json {
  return { choices: listOf(choices).slice(0, 1).map(fieldsOf).map(mendChoice), usage: mendUsage(fieldsOf(usage)) };
}

function mendChoice(choice: Json): Json {
  const message = fieldsOf(choice.message);
  const ending = textOf(choice.finish_reason).toLowerCase();
  const listed = toList(message.tool_calls ?? []);
  const calls = listed.length === 0 && message.function_call ? [{ function: message.function_call }] : listed;
  const ids = new Set<string>();
  return {
    index: 0,
    finish_reason: own(ENDINGS, ending) ?? ending,
    message: {
      ...message,
      role: 'assistant',
      content: isRecord(message.content) ? JSON.stringify(message.content) : message.content,
      reasoning_content: typeof message.reasoning_content === 'string' ? message.reasoning_content : undefined,
      reasoning: textOf(message.reasoning),
      tool_calls: calls.map((call) => mendCall(fieldsOf(call), ids)),
    },
  };
}

function mendCall(call: Json, ids: Set<string>): Json {
  const { name, arguments: input } = fieldsOf(call.function ?? call);
  const id = textOf(call.id) && !ids.has(textOf(call.id)) ? textOf(call.id) : newCallId();
  ids.add(id);
  // gpt-oss lets its channel marker into the name.
  const named = { name: textOf(name).replace(/^functions\.|<\|.*/gs, ''), arguments: inputText(input) };
  return { id, type: 'function', function: named, extra_content: call.extra_content };
}

/** Input that was cut off stays invalid, and the model is told. Completed by a guess, it could name the wrong thing. */
function inputText(input: unknown): string {
  if (typeof input !== 'string') return JSON.stringify(input ?? {});
  const parsed = input.trim() ? tryParseJson(input) : null;
  if (parsed === null) return '{}';
  // Some encode it twice.
  return typeof parsed === 'string' && isRecord(tryParseJson(parsed)) ? parsed : input;
}

/** DeepSeek, Moonshot, OpenRouter and LiteLLM each have their own names for cached tokens. */
function mendUsage(usage: Json): Json {
  const details = fieldsOf(usage.prompt_tokens_details);
  const first = (...counts: unknown[]): number => counts.map((each) => countOf(Number(each))).find(Boolean) ?? 0;
  return {
    prompt_tokens: first(usage.prompt_tokens, usage.input_tokens),
    completion_tokens: first(usage.completion_tokens, usage.output_tokens),
    prompt_tokens_details: {
      cached_tokens: first(
        details.cached_tokens,
        usage.prompt_cache_hit_tokens,
        usage.cached_tokens,
        usage.cache_read_input_tokens,
      ),
      cache_write_tokens: first(details.cache_write_tokens, usage.cache_creation_input_tokens),
    },
  };
}
