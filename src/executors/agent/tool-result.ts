import { isDeepStrictEqual } from 'node:util';
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import { tryParseJson } from '../../base/json.js';
import { isRecord } from '../../base/values.js';

export function textOf({ content, structuredContent: data }: CallToolResult): string {
  const texts = content.map(describe);
  if (data !== undefined && !isRepeatedIn(texts, data)) texts.push(JSON.stringify(data));
  return texts.filter(Boolean).join('\n') || '(no output)';
}

/** The protocol asks servers to give the data as text too. Python's SDK wraps what is no object in `{result}`. */
function isRepeatedIn(texts: string[], data: unknown): boolean {
  const parsed = texts.map((text) => tryParseJson(text));
  const forms = isRecord(data) && Object.keys(data).join() === 'result' ? [data, data.result] : [data];
  const given = [...texts, ...parsed, ...(texts.length > 0 ? [texts, parsed] : [])];
  return forms.some((form) => given.some((each) => isDeepStrictEqual(each, form)));
}

function describe(block: ContentBlock): string {
  if (block.type === 'text') return block.text;
  if (block.type === 'resource_link') return `${block.name}: ${block.uri}`;
  if (block.type === 'resource' && 'text' in block.resource) return block.resource.text;
  // Binary content is left out, since it cannot be redacted.
  return `[${block.type === 'resource' ? block.resource.uri : block.mimeType} left out: only text is passed on]`;
}
