// The values of a Kubernetes Secret, which are credentials whatever they are called and however they look.

const SECRET_TYPE = /^(?:Opaque$|(?:bootstrap\.)?kubernetes\.io\/|helm\.sh\/)/;

/** In a list, Kubernetes gives a Secret no `kind`. */
export function isSecretsData({ kind, type }: Record<string, unknown>, key: string): boolean {
  if (key !== 'data' && key !== 'stringData') return false;
  return kind === 'Secret' || (typeof type === 'string' && SECRET_TYPE.test(type));
}

/** A `kind`, or the start of a `data`: in YAML with its indentation, or in JSON. Either may stand in a JSON string. */
const KIND_OR_DATA =
  /(?:\b|\\n)kind\\?["']?: ?\\?["']?(\w{1,80})|(?:^|\\n)([ -]{0,80})(?:data|stringData): {0,80}(?=\r?\n|\\n)|["'](?:data|stringData)\\?["']: ?\{/gm;
/** kubectl prints the `kind` just after the data, and the API the `type`. */
const NEXT_FIELD = /(?:\\n|[\s,}"'\\]|immutable\W{1,4}\w{4,5}){0,200}(kind|type)\W{1,6}([\w./-]{1,80})/y;
// In each, `lead` is what stands before an entry's value.
const JSON_ENTRY = /(?<lead>,?\s{0,80}(\\"|["'])[\w.-]{1,253}\2: ?\2)(?<value>(?:(?!\2)(?:\\.|[^\\\n])){0,1500000})\2/y;
const ESCAPED_YAML_ENTRY = /(?<lead>\\n(?<indent> {1,80})[\w.-]{1,253}: )(?:\\"\\"|(?<value>[\w+/=[\]]+))/y;
/** Helm leaves blank lines and comments between entries. A value goes on in the lines that are indented more deeply. */
const YAML_ENTRY =
  /(?<lead>(?:\r?\n {0,80}(?:#.*)?(?=\r?\n)){0,50}\r?\n(?<indent> {1,80})["']?[\w.-]{1,253}["']?: ?(["']?))(?<value>.*?(?:(?:\r?\n){1,9}\k<indent> .*?){0,50000})\3(?=$|\r?\n(?!(?:\r?\n){0,8}\k<indent> ))/y;

/** For a Secret that is printed as YAML or JSON, alone or among other objects. */
export function hideSecretData(text: string, replace: (found: string) => string): string {
  if (!/[Dd]ata\\?["']?:/.test(text)) return text;
  let [kept, from, lastKind] = ['', 0, ''];
  KIND_OR_DATA.lastIndex = 0;
  for (let match = KIND_OR_DATA.exec(text); match; match = KIND_OR_DATA.exec(text)) {
    const [, kind, indent] = match;
    if (kind) {
      lastKind = kind;
      continue;
    }
    const { values, end } = entriesAt(text, KIND_OR_DATA.lastIndex, indent);
    KIND_OR_DATA.lastIndex = NEXT_FIELD.lastIndex = end;
    const [, field = '', said] = NEXT_FIELD.exec(text) ?? [];
    if (!isSecretsData({ kind: lastKind, [field]: said }, 'data')) continue;
    for (const [at, value] of values) {
      kept += text.slice(from, at) + replace(value);
      from = at + value.length;
    }
  }
  return kept + text.slice(from);
}

/** The values of the map that opens at `start`, each with its place. In YAML, `outer` is the indentation of the map's key. */
function entriesAt(text: string, start: number, outer?: string): { values: [number, string][]; end: number } {
  const entry = outer === undefined ? JSON_ENTRY : text[start] === '\\' ? ESCAPED_YAML_ENTRY : YAML_ENTRY;
  const values: [number, string][] = [];
  let end = (entry.lastIndex = start);
  for (let match = entry.exec(text); match; match = entry.exec(text)) {
    const { lead = '', value, indent = '' } = match.groups ?? {};
    if (outer !== undefined && indent.length <= outer.length) break;
    if (value) values.push([end + lead.length, value]);
    end = entry.lastIndex;
  }
  return { values, end };
}
