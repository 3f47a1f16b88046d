import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';

export function textOf({ content, structuredContent }: CallToolResult): string {
  const text = content.map(describe).join('\n');
  return text || (structuredContent === undefined ? '(no output)' : JSON.stringify(structuredContent));
}

function describe(block: ContentBlock): string {
  if (block.type === 'text') return block.text;
  if (block.type === 'resource_link') return `${block.name}: ${block.uri}`;
  if (block.type === 'resource' && 'text' in block.resource) return block.resource.text;
  // Binary content is left out, since it cannot be redacted.
  return `[${block.type === 'resource' ? block.resource.uri : block.mimeType} left out: only text is passed on]`;
}
