import { endOfString, tryParseJson } from '../base/json.js';
import { MASK } from '../base/masker.js';
import { escapeRegExp } from '../base/text.js';

export type Change = (text: string) => string;
export type Span = [start: number, end: number];

const { raw } = String;

// Each of these follows a name. In a JSON string, a quote is spelled \" and a new line \n.
const IS = raw`(?:\\?["'])?(?: ?(?:=~|!=|!~|==?) ?(?=\\?["'])|=| = | ?:(?!//)[ \t]{0,80})`;
// A quote that a JSON delimiter follows closes the string that the name stands in.
const QUOTED = raw`\\"(?:[^\\"\n]|\\\\\\"|\\[^"\n])+|"(?!\s*[}\]]|,\s*")(?:[^\\"\n]|\\.)+|'(?:[^\\'\n]|\\.)+`;
const LIST = raw`\[(?!redacted\])(?:\[redacted\]|[^[\]\n])+\]`;
const BARE = raw`(?:\[redacted\]|[^\s"'\\,;&()[\]{}]|(?<=\w)'(?=\w))+`;

/** Hides the value in `name=value` and `name: value`, as logs, queries, URLs, YAML and pieces of JSON spell them. */
export function pairHider(labels: string[]): Change {
  if (labels.length === 0) return (text) => text;
  const name = `(?:${labels.map(escapeRegExp).join('|')})`;
  const mentioned = new RegExp(name);
  // On a line of its own, as in YAML, a value may have spaces in it and no quotes.
  const line = new RegExp(raw`^([ \t-]{0,80}${name}(?::| =) +)[^\s"'{|>][^\r\n"]*$`, 'gm');
  const pair = new RegExp(raw`((?:(?<!\w)|(?<=\\[nrt]))${name}${IS})(?:(${QUOTED})|(${LIST})|${BARE})`, 'g');
  const hide = (_pair: string, key: string, quoted?: string, list?: string): string => {
    if (quoted) return key + quoted.slice(0, quoted.startsWith('\\') ? 2 : 1) + MASK;
    const quote = /(\\?") ?:\s*$/.exec(key)?.[1] ?? '';
    const mask = quote + MASK + quote;
    return key + (list ? `[${list.split(',').fill(mask).join(', ')}]` : mask);
  };
  return (text) => (mentioned.test(text) ? text.replace(line, `$1${MASK}`).replace(pair, hide) : text);
}

export function isJson(text: string): boolean {
  return /^\s*(?:\{\s*"|\[\s*["{[\d])/.test(text) && tryParseJson(text) !== undefined;
}

/**
 * Changes strings and numbers in place, keeping the layout and every digit of what is left. A value goes whole if it
 * stands under one of `names`, or starts inside one of `spans`.
 */
export function hideInJson(json: string, names: Set<string>, change: Change, spans: Span[] = []): string {
  const isSpanned = new Uint8Array(spans.length > 0 ? json.length : 0);
  for (const [start, end] of spans) isSpanned.fill(1, start, end);
  const token = /["{}[\],]|-?\d[\d.eE+-]*/g;
  const colon = /\s*:/y;
  let masked = '';
  let done = 0;
  let depth = 0;
  /** The depth of the listed key whose value is being read. */
  let hiddenAt = Infinity;
  for (let found = token.exec(json); found; found = token.exec(json)) {
    const [mark] = found;
    if ('{['.includes(mark)) depth++;
    else if (',]}'.includes(mark)) {
      if (depth <= hiddenAt) hiddenAt = Infinity;
      if (mark !== ',') depth--;
    } else {
      if (mark === '"') token.lastIndex = endOfString(json, found.index) + 1;
      const plain = mark === '"' ? (JSON.parse(json.slice(found.index, token.lastIndex)) as string) : mark;
      colon.lastIndex = token.lastIndex;
      const isKey = colon.test(json);
      const isHidden = depth >= hiddenAt || isSpanned[found.index] === 1;
      const hidden = isHidden && !isKey && plain !== '' ? MASK : change(plain);
      if (isKey && names.has(plain)) hiddenAt = Math.min(hiddenAt, depth);
      if (hidden === plain) continue;
      masked += json.slice(done, found.index) + JSON.stringify(hidden);
      done = token.lastIndex;
    }
  }
  return masked + json.slice(done);
}
