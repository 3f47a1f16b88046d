import { tryParseJson } from '../../base/json.js';
import { findObjects } from '../../engine/answers/find-objects.js';
import { fieldsOf } from '../remote/frame.js';

type Names = Pick<ReadonlySet<string>, 'has'>;

/** What models are trained to write around a call. It reaches us when their server has no parser for it. */
const MARKUP = [
  /<\/?(?:\w+:)?(?:tool_?calls?|tool_use|function_calls?)>/i, // Hermes, Qwen, GLM, Granite, MiniMax
  /<function(?:=| name=)|<invoke name=|<\|python_(?:tag|start)\|>/, // Llama, Qwen Coder
  /<[|｜]tool[_▁]call/, // DeepSeek, Kimi, Phi, Gemma
  /\[TOOL_(?:CALLS|REQUEST)\]|\bfunctools\[/, // Mistral, LM Studio, Phi
  /\bto=functions\./, // gpt-oss
  /```tool_(?:code|call)/, // Gemma
  /^Action: .*\n+Action Input:/m, // ReAct prompts
  /["'](?:tool_calls|function_call)["']: ?[[{]\s*[{"']/,
  /["']name["']: ?["'][\w./-]+["'],\s*["'](?:arguments|parameters)["']:/,
];
const NAME_KEYS = ['name', 'tool', 'tool_name', 'function', 'action'];
const INPUT_KEYS = ['arguments', 'parameters', 'args', 'input', 'tool_input', 'action_input'];
const PYTHON_CALL = /^[ \t[`]{0,8}(?:print\()?(?:\w+\.)?([\w-]+)\(.*\)[\]`]* *$/gm;

/**
 * Whether a reply holds a tool call that nothing ran. A model that prints one often goes on to invent its result.
 * What stands inside the answer's own object is a quotation or a proposal, and does not count.
 */
export function printsToolCall(reply: string, offered: Names): boolean {
  let prose = '';
  let done = 0;
  for (const { text, keys } of findObjects(reply)) {
    const object = fieldsOf(keys.length > 1 && tryParseJson(text));
    const isAnswer = Object.hasOwn(object, 'confidence');
    const name = NAME_KEYS.map((key) => object[key]).find((value) => typeof value === 'string');
    const hasInput = INPUT_KEYS.some((key) => Object.hasOwn(object, key));
    if (name && hasInput && (offered.has(name) || (!isAnswer && 'arguments' in object))) return true;
    if (!isAnswer) continue;
    const start = reply.indexOf(text, done);
    prose += reply.slice(done, start);
    done = start + text.length;
  }
  prose += reply.slice(done);
  if (MARKUP.some((markup) => markup.test(prose))) return true;
  return [...prose.matchAll(PYTHON_CALL)].some(([, name = '']) => offered.has(name));
}
