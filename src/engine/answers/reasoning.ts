// Models on a server with no reasoning parser think aloud first, drafts of the answer included.

const TAG = /<(\/?)(think|thinking|thought|reasoning)>/i;
// A tag inside a whole JSON string is a quotation, as from a log.
const JSON_STRING = /[:,[]\s*"[^"\\\n]*(?:\\.[^"\\\n]*)*"(?=\s*[,}\]])/;
const TAG_OR_STRING = new RegExp(`${TAG.source}|${JSON_STRING.source}`, 'gi');

/** What a model said, without what it thought. Where its chat template opens the tag, only the closing one arrives. */
export function withoutReasoning(text: string): string {
  if (!TAG.test(text)) return text;
  let said = '';
  let from = 0;
  let open: string | null = null;
  for (const { 0: found, 1: slash, 2: tag, index } of text.matchAll(TAG_OR_STRING)) {
    const name = tag?.toLowerCase();
    if (!name || (open && !(slash && name === open))) continue;
    if (!open) said = slash ? '' : said + text.slice(from, index);
    open = slash ? null : name;
    from = index + found.length;
  }
  return open ? said : said + text.slice(from);
}
