import {
  type Alias,
  type Document,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  Lexer,
  parseAllDocuments,
  type ParsedNode,
  type YAMLMap,
} from 'yaml';
import { LIMITS } from '../limits.js';
import { Source } from './source.js';
import { CURLY_QUOTES, explainSyntax, QUOTE_TEMPLATE } from './syntax.js';
import { TOO_DEEP, TOO_MANY, Value } from './value.js';

export interface TextFile {
  path: string;
  text: string;
}

export const TOO_LARGE = `the file is larger than ${LIMITS.yamlFileBytes} bytes`;

/** Throws a `LoadError` if the file is not YAML. Lesser problems are left in the value's `source`. */
export function parseYaml(file: TextFile): Value {
  const source: Source = new Source(file.path, file.text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n'));
  if (Buffer.byteLength(file.text) > LIMITS.yamlFileBytes) source.giveUp(null, TOO_LARGE);
  const garbled = source.text.search(/[\0\uFFFD]/);
  if (garbled !== -1) source.giveUp(garbled, 'this is not UTF-8 text; save the file as UTF-8');
  if (hasTooManyTokens(source.text)) source.giveUp(null, `the file has more than ${LIMITS.yamlTokens} YAML tokens`);

  const documents = parseDocuments(source.text);
  explainSyntax(source, documents);
  source.throwIfAnyProblem();

  const [first, second] = documents.filter(({ contents }) => !isScalar(contents) || contents.value !== null);
  if (second) source.giveUp(second.range[0], 'a second document starts here; give each its own file');
  const root = new Value(source);
  root.start = 0;
  return new Builder(source).fill(root, first?.contents ?? null, 0);
}

function parseDocuments(text: string): Document.Parsed[] {
  // A file of nothing but mistakes makes an error for each, and their stack traces would fill the heap.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    // The library's own search for duplicate keys takes quadratic time.
    return parseAllDocuments(text, { schema: 'core', uniqueKeys: false, prettyErrors: false });
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** Parsing takes hundreds of bytes for each token, so they are counted first. */
function hasTooManyTokens(text: string): boolean {
  if (text.length <= LIMITS.yamlTokens) return false;
  const tokens = new Lexer().lex(text);
  for (let count = 0; count <= LIMITS.yamlTokens; count++) if (tokens.next().done) return false;
  return true;
}

class Builder {
  private readonly anchors = new Map<string, ParsedNode>();
  private readonly targets = new Map<Alias, ParsedNode | undefined>();
  private openAliases = 0;
  private aliases = 0;

  constructor(private readonly source: Source) {}

  fill(value: Value, node: ParsedNode | null, depth: number): Value {
    if (node) [value.start, value.end] = node.range;
    if (depth > LIMITS.jsonDepth) this.source.giveUp(value.start, TOO_DEEP);
    if (this.source.values > LIMITS.yamlValues) this.source.giveUp(value.start, TOO_MANY);
    if (isAlias(node)) return this.fillAlias(value, node, depth);
    if (node?.anchor && this.openAliases === 0) this.anchors.set(node.anchor, node);

    if (isMap(node)) this.fillMap(value, node, depth);
    else if (isSeq(node)) {
      value.items = node.items.map((item, index) => this.fill(new Value(this.source, value, index), item, depth + 1));
    } else {
      const { value: scalar = null, source: written = '' } = node ?? {};
      // A tag such as `!!timestamp` makes an object, which nothing here takes.
      value.scalar = typeof scalar === 'object' && scalar !== null ? written : scalar;
      if (typeof value.scalar !== 'string') value.spelling = written;
      else if (node?.type === 'PLAIN' && /^[“„‘][^“”‘’]*[”“’]$/.test(written)) value.refuse(CURLY_QUOTES);
    }
    return value;
  }

  private fillAlias(value: Value, alias: Alias, depth: number): Value {
    if (++this.aliases > LIMITS.yamlAliases) {
      this.source.giveUp(value.start, `it uses aliases more than ${LIMITS.yamlAliases} times`);
    }
    // An anchor can be set again further down, so an alias keeps what it meant where it stands.
    if (!this.targets.has(alias)) this.targets.set(alias, this.anchors.get(alias.source));
    const target = this.targets.get(alias);
    if (!target) {
      value.scalar = null;
      value.refuse('no anchor above has this name; if it is text that starts with "*", put it in quotes');
      return value;
    }
    this.openAliases++;
    this.fill(value, target, depth);
    this.openAliases--;
    return value;
  }

  private fillMap(value: Value, map: YAMLMap.Parsed, depth: number): void {
    const fields = new Map<string, Value>();
    const merged: Value[] = [];
    for (const pair of map.items) {
      const key = this.fill(new Value(this.source, value), pair.key, depth + 1);
      if (!key.isScalar) {
        value.scalar = null;
        value.refuse(QUOTE_TEMPLATE);
        return;
      }
      const name = key.spelling ?? String(key.scalar);
      const field = new Value(this.source, value, name);
      field.start = field.keyStart = key.start;
      this.fill(field, pair.value, depth + 1);
      if (name === '<<') merged.push(...field.list());
      else if (fields.has(name)) field.refuseKey('this key is written twice');
      else fields.set(name, field);
    }
    for (const base of merged) {
      if (!base.fields) base.refuse('only maps can be merged');
      for (const [name, field] of base.fields ?? []) if (!fields.has(name)) fields.set(name, field);
    }
    value.fields = fields;
  }
}
