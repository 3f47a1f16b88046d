// Jinja2's tokens, in the shape that nunjucks's parser reads. Nunjucks's own lexer differs from Jinja2's on string
// escapes, numbers such as 1e3, `}}` inside a map, `#}` in text, raw blocks and `r/2`.
import { LIMITS } from '../../../base/limits.js';
import { SPACES, strip } from '../runtime/strings.js';
import { refuse } from './refuse.js';

export interface Token {
  type: 'data' | 'variable-start' | 'variable-end' | 'block-start' | 'block-end' | CodeType;
  value: string;
  /** The offset in the source. */
  colno: number;
}

type CodeType = 'float' | 'int' | 'symbol' | 'string' | 'operator';

const TAG_START = /\{[{%#][-+]?/g;
const SPACE = new RegExp(`[${SPACES}]*`, 'y');
const RAW_START = /\s*raw\s*-?%\}/y;
const RAW_END = /\{%[-+]?\s*endraw\s*[-+]?%\}/g;
const COMMENT_END = /[-+]?#\}/g;
const VARIABLE_END = /-?\}\}/y;
const BLOCK_END = /[-+]?%\}/y;
const SOURCE_END = /$/y;
const DIGITS = String.raw`\d+(?:_\d+)*`;
const CODE: [CodeType, RegExp][] = [
  ['symbol', /[\p{XID_Start}_]\p{XID_Continue}*/uy],
  ['operator', /\*\*|\/\/|[=!<>]=|[-+*/%~()[\]{}<>=.:|,]/y],
  ['string', /'[^'\\]*(?:\\[^][^'\\]*)*'|"[^"\\]*(?:\\[^][^"\\]*)*"/y],
  ['float', new RegExp(String.raw`(?<!\.)${DIGITS}(?:(?:\.${DIGITS})?e[+-]?${DIGITS}|\.${DIGITS})`, 'iy')],
  ['int', /0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9](?:_?\d)*|0(?:_?0)*/iy],
];

export function hasTags(source: string): boolean {
  return source.search(TAG_START) !== -1;
}

export function withUnixNewlines(text: string): string {
  return text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
}

/** Jinja2 drops one newline from the end of a template. */
export function closingText(text: string): string {
  const unix = withUnixNewlines(text);
  return unix.endsWith('\n') ? unix.slice(0, -1) : unix;
}

export function lexTemplate(source: string): Token[] {
  return new Lexer(source).readTemplate();
}

/** An expression with no braces around it, as if it had them. */
export function lexBareExpression(source: string): Token[] {
  return new Lexer(source).readBareExpression();
}

class Lexer {
  private readonly tokens: Token[] = [];
  private at = 0;

  constructor(private readonly source: string) {}

  readTemplate(): Token[] {
    for (let tag; (tag = this.find(TAG_START));) {
      this.readTextBefore(tag);
      const opening = { colno: tag.index };
      if (tag[0].startsWith('{#')) this.close(this.find(COMMENT_END) ?? refuse('{# is never closed with #}', opening));
      else if (tag[0].startsWith('{{')) this.readTag('variable', VARIABLE_END, tag.index);
      else if (!this.readRaw(opening)) this.readTag('block', BLOCK_END, tag.index);
    }
    this.addText(closingText(this.source.slice(this.at)));
    return this.tokens;
  }

  readBareExpression(): Token[] {
    this.readTag('variable', SOURCE_END, 0);
    return this.tokens;
  }

  private find(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    return pattern.exec(this.source);
  }

  private skipSpace(): void {
    SPACE.lastIndex = this.at;
    SPACE.test(this.source);
    this.at = SPACE.lastIndex;
  }

  private add(token: Token): void {
    if (this.tokens.push(token) > LIMITS.templateTokens) {
      refuse(`the template passes the limit of ${LIMITS.templateTokens} names, values and operators`, token);
    }
  }

  private addText(value: string): void {
    if (value) this.add({ type: 'data', value, colno: this.at });
  }

  private readTextBefore(tag: RegExpExecArray): void {
    const text = withUnixNewlines(this.source.slice(this.at, tag.index));
    this.addText(tag[0][2] === '-' ? strip(text, null, 'end') : text);
    this.at = tag.index + tag[0].length;
  }

  private close(end: RegExpExecArray): void {
    this.at = end.index + end[0].length;
    if (end[0].at(-3) === '-') this.skipSpace();
  }

  private readRaw(opening: { colno: number }): boolean {
    const start = this.find(RAW_START);
    if (!start) return false;
    this.close(start);
    const end = this.find(RAW_END) ?? refuse('{% raw %} is never closed with {% endraw %}', opening);
    this.readTextBefore(end);
    this.close(end);
    return true;
  }

  private readTag(kind: 'variable' | 'block', closer: RegExp, colno: number): void {
    const [opening, closing] = kind === 'block' ? ['{%', '%}'] : ['{{', '}}'];
    this.add({ type: `${kind}-start`, value: opening, colno });
    for (let openBraces = 0; ;) {
      this.skipSpace();
      const end = openBraces > 0 && closer !== SOURCE_END ? null : this.find(closer);
      if (end) {
        this.add({ type: `${kind}-end`, value: closing, colno: this.at });
        this.close(end);
        return;
      }
      if (this.at === this.source.length) refuse(`${opening} is never closed with ${closing}`, { colno });
      const { value } = this.readCode();
      if (value === '{') openBraces++;
      if (value === '}' && --openBraces < 0) {
        refuse(closer === SOURCE_END ? 'unexpected "}"' : `expected ${closing} but found "}"`, { colno: this.at - 1 });
      }
    }
  }

  private readCode(): Token {
    const colno = this.at;
    for (const [type, pattern] of CODE) {
      pattern.lastIndex = colno;
      if (!pattern.test(this.source)) continue;
      this.at = pattern.lastIndex;
      const token = { type, value: this.source.slice(colno, this.at), colno };
      this.add(token);
      return token;
    }
    return refuse(describeStray(this.source.slice(colno, colno + 2)), { colno });
  }
}

function describeStray(text: string): string {
  const [char = ''] = text;
  if (char === '"' || char === "'") return `the quote ${char} is never closed`;
  if (text === '${') return '${...} is not expanded inside an expression; write it outside {{ }}';
  if (char === '&') return 'unexpected "&"; write "and"';
  if (char === '!') return 'unexpected "!"; write "not"';
  return /[‘’“”]/.test(char) ? `unexpected ${char}; use straight quotes` : `unexpected ${JSON.stringify(char)}`;
}
