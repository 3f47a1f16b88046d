// Models on a server with no reasoning parser think aloud first, drafts of the answer included.
import { escapeRegExp } from '../../base/text.js';

const XML_NAMES = ['think', 'thinking', 'thought', 'reasoning', 'seed:think', 'mm:think'];
/** What opens a model's thoughts and what closes them, in lower case. */
const CLOSING = new Map([
  ...XML_NAMES.map((name) => [`<${name}>`, `</${name}>`] as const),
  ['[think]', '[/think]'], // Mistral
  ['◁think▷', '◁/think▷'], // Kimi
  ['<|start_thinking|>', '<|end_thinking|>'], // Cohere
  ['<|channel>thought', '<channel|>'], // Gemma
  ['<|channel|>analysis<|message|>', '<|channel|>final<|message|>'], // gpt-oss
]);
const TAG = new RegExp(`(${[...CLOSING].flat().map(escapeRegExp).join('|')})`, 'i');
// A tag inside a whole JSON string is a quotation, as from a log.
const JSON_STRING = /[:,[]\s*"[^"\\\n]*(?:\\.[^"\\\n]*)*"(?=\s*[,}\]])/;
const TAG_OR_STRING = new RegExp(`${TAG.source}|${JSON_STRING.source}`, 'gi');

/** What a model said, without what it thought. Where its chat template opens the tag, only the closing one arrives. */
export function withoutReasoning(text: string): string {
  if (!TAG.test(text)) return text;
  let said = '';
  let from = 0;
  let awaited: string | undefined;
  for (const { 1: found, index } of text.matchAll(TAG_OR_STRING)) {
    const tag = found?.toLowerCase();
    if (!tag || (awaited && tag !== awaited)) continue;
    if (!awaited) said = CLOSING.has(tag) ? said + text.slice(from, index) : '';
    awaited = CLOSING.get(tag);
    from = index + tag.length;
  }
  return awaited ? said : said + text.slice(from);
}
