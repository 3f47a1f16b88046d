import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import type { Masker } from '../../base/masker.js';
import { truncate } from '../../base/text.js';

// Masking may shorten the text, and a secret that the first cut split must fall to the second.
const MASKED_AHEAD = 4;
const UNSAFE_END_CHARS = 4096;

export function textOf({ content, structuredContent }: CallToolResult): string {
  const text = content.map(describe).join('\n');
  return text || (structuredContent === undefined ? '(no output)' : JSON.stringify(structuredContent));
}

function describe(block: ContentBlock): string {
  if (block.type === 'text') return block.text;
  if (block.type === 'resource_link') return `${block.name}: ${block.uri}`;
  if (block.type === 'resource' && 'text' in block.resource) return block.resource.text;
  // Nothing in it could be redacted.
  return `[${block.type === 'resource' ? block.resource.uri : block.mimeType} left out: only text is passed on]`;
}

/** The text masked, and cut to about `room` characters with a note that says so. */
export function fit(text: string, room: number, masker: Masker): string {
  const head = text.slice(0, room * MASKED_AHEAD + UNSAFE_END_CHARS);
  const masked = masker.text(head);
  const isWhole = head.length === text.length;
  if (isWhole && masked.length <= room) return masked.toWellFormed();
  const kept = truncate(masked, isWhole ? room : Math.max(1, Math.min(room, masked.length - UNSAFE_END_CHARS)));
  const note = `[cut to fit: these are the first ${kept.length} of ${text.length} characters. Ask for less to see the rest.]`;
  return `${kept.toWellFormed()}\n${note}`;
}
