// Reads a model's Markdown into the few shapes that Slack and the console show. No HTML or hidden link survives it.
// The text is often a log line or a command, so whatever is more likely meant literally stays as it was written.
import { Marked, type MarkedToken, type Token, type Tokens } from 'marked';

export type Inline =
  | string
  | { code: string }
  | { style: 'bold' | 'italic' | 'strike'; of: Inline[] }
  /** An http(s) URL, to be shown as itself. */
  | { url: string };

export type Block =
  | { paragraph: Inline[] }
  | { heading: Inline[] }
  | { code: string }
  | { quote: Block[] }
  | { list: { number: number | null; blocks: Block[] }[] }
  /** Its first row is the head. */
  | { table: Inline[][][] };

const DEEPEST = 6;
const none = (): undefined => undefined;
// `[error]: timeout` is no link's definition, and `<none>` no tag.
const parser = new Marked({ tokenizer: { def: none, html: none, tag: none } });

export function parseMarkdown(text: string): Block[] {
  try {
    return blocksOf(parser.lexer(text), 0);
  } catch {
    // Thousands of lists inside one another overflow the parser's stack.
    return [{ paragraph: [text] }];
  }
}

function blocksOf(tokens: Token[], depth: number): Block[] {
  return (tokens as MarkedToken[]).flatMap((token): Block[] => {
    if (token.type === 'space' || token.type === 'hr' || token.type === 'checkbox') return [];
    const asWritten = [{ paragraph: [token.raw.trim()] }];
    if (depth > DEEPEST) return asWritten;
    switch (token.type) {
      case 'paragraph':
      case 'text':
        return [{ paragraph: inlinesOf(token.tokens) }];
      case 'heading':
        return [{ heading: inlinesOf(token.tokens) }];
      case 'code':
        return [{ code: token.text }];
      case 'blockquote':
        // `> 90% full` is a comparison.
        return /^\s*>[ =]*\d/.test(token.raw) ? asWritten : [{ quote: blocksOf(token.tokens, depth + 1) }];
      case 'list':
        return [{ list: token.items.map((item) => itemOf(item, depth + 1)) }];
      case 'table':
        return [{ table: [token.header, ...token.rows].map((row) => row.map((cell) => inlinesOf(cell.tokens))) }];
      default:
        return asWritten;
    }
  });
}

/** An item keeps its own number, which may be a status code. */
function itemOf(
  { raw, tokens, task, checked }: Tokens.ListItem,
  depth: number,
): { number: number | null; blocks: Block[] } {
  const number = /^\s*(\d+)/.exec(raw)?.[1];
  const blocks = blocksOf(tokens, depth);
  const [first] = blocks;
  if (task && first && 'paragraph' in first) first.paragraph.unshift(checked ? '☑ ' : '☐ ');
  return { number: number === undefined ? null : Number(number), blocks };
}

function inlinesOf(tokens: Token[] = []): Inline[] {
  return (tokens as MarkedToken[]).flatMap((token, index): Inline[] => {
    switch (token.type) {
      case 'codespan':
        return [{ code: token.text }];
      case 'strong':
      case 'em':
      case 'del': {
        const style = ({ strong: 'bold', em: 'italic', del: 'strike' } as const)[token.type];
        return isLiteral(token, tokens[index - 1]?.raw ?? '') ? [token.raw] : [{ style, of: inlinesOf(token.tokens) }];
      }
      case 'link':
      case 'image':
        return linkOf(token);
      case 'escape':
        return [/[*_`|]/.test(token.text) ? token.text : token.raw];
      case 'br':
        return [token.raw.startsWith('\\') ? token.raw : '\n'];
      case 'checkbox':
        return [];
      default:
        return [token.raw];
    }
  });
}

/** As in `2*3*4`, a path with globs, `__name__` and `~5~10`. */
function isLiteral({ type, raw }: Tokens.Strong | Tokens.Em | Tokens.Del, before: string): boolean {
  return /^__\w+__$|^~[^~]|^\*+[./]/.test(raw) || (type === 'em' && /[\w/.=)\]]$/.test(before));
}

/** A label could say anything, so it is only text, and the address follows it. */
function linkOf({ href, raw, text, tokens }: Tokens.Link | Tokens.Image): Inline[] {
  const url = /^https?:\/\/[^|…]*$/i.test(href) ? URL.parse(href) : null;
  // `https://bank.example@evil.example` reads as another host than it is.
  if (!url || url.username || url.password) return [raw];
  if (!/^!?\[/.test(raw)) return [/^<?http/i.test(raw) ? { url: url.href } : raw];
  return text === href || !text ? [{ url: url.href }] : [...inlinesOf(tokens), ' (', { url: url.href }, ')'];
}

/** All of it as one paragraph on one line. */
export function onOneLine(blocks: Block[]): Inline[] {
  const join = (parts: Inline[][], separator: string): Inline[] =>
    parts.flatMap((part, index) => (index === 0 ? part : [separator, ...part]));
  const flat = (inline: Inline): Inline => {
    if (typeof inline === 'string') return inline.replace(/\s+/g, (space) => (space.includes('\n') ? ' · ' : ' '));
    if ('code' in inline)
      return { code: inline.code.replace(/\s+/g, (space) => (space.includes('\n') ? ' ⏎ ' : space)) };
    return 'of' in inline ? { ...inline, of: inline.of.map(flat) } : inline;
  };
  const inlines = (block: Block): Inline[] => {
    if ('paragraph' in block) return block.paragraph;
    if ('heading' in block) return [{ style: 'bold', of: block.heading }];
    if ('code' in block) return [block];
    if ('quote' in block) return onOneLine(block.quote);
    if ('table' in block)
      return join(
        block.table.map((row) => join(row, ' | ')),
        ' · ',
      );
    return join(
      block.list.map(({ number, blocks }) => [number === null ? '' : `${number}. `, ...onOneLine(blocks)]),
      ' · ',
    );
  };
  return join(blocks.map(inlines), ' · ').map(flat);
}

export function inlineText(inlines: Inline[]): string {
  const text = (each: Inline): string =>
    typeof each === 'string' ? each : 'code' in each ? each.code : 'url' in each ? each.url : inlineText(each.of);
  return inlines.map(text).join('');
}

/** Its words on one line, for a place that shows no formatting. */
export function withoutMarkdown(text: string): string {
  return inlineText(onOneLine(parseMarkdown(text)));
}
