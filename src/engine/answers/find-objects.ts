// Finds the outermost JSON objects in a model's text, in one pass.
import { endOfString } from '../../base/json.js';

export interface FoundObject {
  text: string;
  isClosed: boolean;
  /** Where each of its own keys in double quotes starts. `JSON.parse` would hide one that is given twice. */
  keys: number[];
}

// Anything else after a brace, as in `up{job="api"}` or `{{ name }}`, is prose.
const OPENS_OBJECT = /\{\s*(?:["'“[]|\/[/*]|\{\s*["']|[\w-]+\s*:|confidence\b)/y;
const SINGLE_QUOTED = /'[^'\\]*(?:\\[^][^'\\]*)*'?/y;
const SPACE = ' \n\r\t';

export function findObjects(text: string): FoundObject[] {
  const found: FoundObject[] = [];
  // For each brace of prose that is open, how many objects had been found before it.
  const proseBraces: number[] = [];
  const brace = /[{}]/g;
  for (let match = brace.exec(text); match; match = brace.exec(text)) {
    OPENS_OBJECT.lastIndex = match.index;
    if (match[0] === '}') found.length = proseBraces.pop() ?? found.length;
    else if (!OPENS_OBJECT.test(text)) proseBraces.push(found.length);
    else {
      const object = readObject(text, match.index);
      found.push(object);
      brace.lastIndex = match.index + object.text.length;
    }
  }
  return found;
}

function readObject(text: string, start: number): FoundObject {
  const keys: number[] = [];
  let depth = 0;
  let before = '';
  let lastString = 0;
  for (let at = start; at < text.length; at++) {
    const char = text.charAt(at);
    if (char === '"') {
      lastString = at;
      at = endOfString(text, at);
    } else if (char === "'" && '{[,:'.includes(before)) {
      SINGLE_QUOTED.lastIndex = at;
      SINGLE_QUOTED.test(text);
      at = SINGLE_QUOTED.lastIndex - 1;
    } else if (char === ':' && before === '"' && depth === 1) keys.push(lastString - start);
    else if (char === '{') depth++;
    else if (char === '}' && --depth === 0) return { text: text.slice(start, at + 1), isClosed: true, keys };
    if (!SPACE.includes(char)) before = char;
  }
  return { text: text.slice(start), isClosed: false, keys };
}
