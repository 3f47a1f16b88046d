// Credentials that tocsin was never told of, as they stand in logs and manifests. A hash or an id by itself is left
// alone, since evidence names pods, images and commits that way. Every pattern takes time in proportion to the text.
import { isJustAKey, isName, isPlainWord, looksRandom, namesCredential } from './credentials.js';
import { hideSecretData, isSecretsData } from './secret-data.js';
import { isRecord, mapValues } from './values.js';

export const MASK = '[redacted]';

/** Gives what stands in place of a credential. What is set as a password is one, however much it looks like a name. */
export type Replace = (found: string, isPassword?: boolean) => string;
export const always = (): string => MASK;

/** Loggers put colours between a name and its value. */
export const COLOUR = /\x1b\[[\d;]{0,20}m/g;
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----[^]*?(?:-----END [A-Z ]{1,50}-----|$)/g;
const KNOWN_FORMS = new RegExp(
  `(?<![\\w-])(?:${[
    String.raw`eyJ[\w-]{6,}\.[\w-]{2,}(?:\.[\w-]*){0,3}`,
    String.raw`(?:AKIA|ASIA)[A-Z\d]{16}`,
    String.raw`(?:gh[pousr]_|github_pat_|glpat-|glsa_|npm_|hv[sb]\.|AIza|ya29\.|[sr]k_(?:live|test)_)[\w-]{16,}`,
    String.raw`(?:xox[a-z]|xapp)-\d[\w-]{8,}`,
    String.raw`sk-(?=[\w-]{0,40}[a-zA-Z\d]{16})[\w-]{20,}`,
    String.raw`SG\.[\w-]{16,}\.[\w-]{16,}`,
  ].join('|')})`,
  'g',
);
/** The first group of each is kept. */
const BY_POSITION = [
  // Up to the last @, since people do not encode their passwords.
  /(:\/\/[^\s/:@"]{0,100}:)(?!\d{1,5}[/?])[^\s"]{1,200}(?=@[\w[])/g,
  /(:\/\/)(?=[\w-]{0,30}\d)[\w-]{20,200}(?=@)/g,
  // A MySQL data source, as Go spells it.
  /(\w:)[^\s:/"]{1,200}(?=@(?:tcp|unix)\()/g,
  /(\b(?:Bearer|Basic) )(?=[\w.~+/=-]{0,40}(?:[\d=_]|[a-z][A-Z]))[\w.~+/=-]{8,}/g,
  /(\bbearer )(?=[\w.~+/=-]{0,40}\d)[\w.~+/=-]{8,}/g,
  /(hooks\.slack\.com\/\w{1,20}\/)[\w/]{16,}/g,
  // Well-known commands, which a script with `set -x` prints.
  /((?<!\S)(?:-u|--user)[ =][^\s:]{1,100}:)\S+/g,
  /(\b(?:mysql|mariadb)[^\n]{0,200}? -p)(?!-)\S+/g,
  /(\b(?:mongo|sshpass)[^\n]{0,200}? -p ?)(?![-/])\S+/g,
  /(\b(?:redis|valkey)-cli\b[^\n]{0,200}? -a )\S+/g,
  /(<(?:\w{1,40}:)?\w{0,40}(?:password|secret|token|api_?key)>)[^<\n]{1,4000}(?=<\/)/gi,
];

const QUOTE = String.raw`\\?["']`;
/** JSON inside JSON escapes its quotes. */
const QUOTED = String.raw`(\\"|["'])((?:(?!\1)(?:\\.|[^\\\n])){1,4000})`;
/** In quotes, or else up to a space or a separator. */
const VALUE = new RegExp(
  String.raw`${QUOTED}|((?:(?:Bearer|Basic|Token) )?(?:[^\s"'&;,\\]|[&;,](?![\s"']|$|[\w .-]{1,40}[=:])){1,4000})`,
  'y',
);
/** In brackets, or as YAML's dashes. */
const LIST = /\[(?!redacted\])|(?<=:[ \t]{0,9})\r?\n/y;
const ITEM = new RegExp(
  String.raw`(?:[[,]\s{0,80}|\r?\n[ \t]{0,80}- )(?:${QUOTED}\1|(\[redacted\]|[^\s,"'[\]{}\\]{1,4000})(?<!:))(?=[,\]\r\n]| \]|$)`,
  'y',
);
const NAME = String.raw`[A-Za-z_][\w.-]{0,80}`;
const COLON = String.raw`(?:${QUOTE})?: ?`;
/** An entry's `value`, perhaps after fields such as its `type`. */
const THEN_VALUE = String.raw`(?:\s{1,40}|,\s{0,40})?(?:(?:${QUOTE})?\w{1,40}${COLON}(?:${QUOTE})?[\w-]{1,40}(?:${QUOTE})?(?:,\s{0,40}|\s{1,40})){0,2}?(?:${QUOTE})?\b(?:value|(?:Parameter|Output)?Value)${COLON}`;

type IsSecret = (name: string, value: string) => boolean;

/** What leads up to a value: `NAME=`, `"name": `; a flag, also in a list of `args`. */
const LEADS = [
  new RegExp(String.raw`(?<![\w.])(${NAME})(?:${QUOTE})?(?: ?=>? ?|:[ \t]*)`, 'g'),
  new RegExp(
    String.raw`(?<![\w-])--?(${NAME})(?:${QUOTE},\s{0,40}|(?:${QUOTE})?\r?\n[ \t]{0,40}- |,? )(?!(?:${QUOTE})?-)`,
    'g',
  ),
];
/** The same in an entry, in YAML or JSON: of `env`; of AWS's parameters or a CI system's variables; of Terraform's outputs. */
const ENTRIES: [RegExp, IsSecret][] = [
  [new RegExp(String.raw`\bname${COLON}(?:${QUOTE})?(${NAME})(?:${QUOTE})?${THEN_VALUE}`, 'g'), isSecretVariable],
  [
    new RegExp(
      String.raw`\b(?:Name|key|(?:Parameter|Output)?Key)${COLON}(?:${QUOTE})?([\w./-]{1,200})(?:${QUOTE})?${THEN_VALUE}`,
      'g',
    ),
    isSecretSetting,
  ],
  [new RegExp(String.raw`"(${NAME})\\?": ?\{${THEN_VALUE}`, 'g'), isSecretSetting],
  [
    new RegExp(String.raw`\b(?:SecureString(?:${QUOTE})?|sensitive${COLON}true)${THEN_VALUE}`, 'g'),
    (_, value) => !NO_VALUE.test(value),
  ],
];

/** Of the signs before a credential, and after it. */
const LONGEST_LEAD = 250;
const LONGEST_TRAIL = 8;
/** Whatever the patterns above find has one of these. A plain sentence has none, and is then read only once. */
const ANY_SIGN = /[:=_<\x1b-]|\.\w|[Bb]earer |Basic |A[KS]IA|AIza/;

/** Such a name is about a credential, and does not hold one. */
const ABOUT_ONE = /(?:name|ref|file|path|dir|url|uri|id|type|count|total|used|seconds|ttl|expiry|at|tokens|secrets)$/i;
/** An agent needs it to ask for the rest of a list. */
const PAGE_TOKEN = /(?:page|pagination|next|continuation)[_-]?token$/i;
/** Random, but they only say which thing is meant. */
const ID_KEY = /^(?:alert|cache|dedup|idempotency|incident)(?:_key|Key)$/;
const BUILD_VARIABLE = /(?:^|_)(?:commit(?:_hash|_id)?|sha|revision|release|version|digest)$/i;
/** Vault signs in with a UUID of this name. Elsewhere it is a secret's name. */
const SECRET_ID = /secret[_-]?id$/i;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;
const ENDS_AS_PAT = /(?:^|[_.-])pat$/i;
const PASSWORD = /pass(?:w(?:or)?d|phrase)?$|pwd$/i;
const NO_VALUE = /^(?:true|false|null|nil|none|yes|no|undefined|\*+|[|>{[(<=].*|\$[{(].*)$/i;
const OBJECT_NAME = /^[a-z][a-z\d-]*\/[a-z][a-z\d.-]*$/;
const PORT_OR_TAG = /^(?:v?\d{1,5}|latest)(?:$|[./:)-])/;
const WORD_OR_COUNT = /^(?:[A-Za-z][a-z]*|\d{1,4}(?:\/\d{1,4})?)[.:]?$/;
/** What is said about a token, or a service called `auth`: a count, address, time, version, file, pod, image or error. */
const FACT = new RegExp(
  `^(?:${[
    String.raw`\d{1,5}`,
    String.raw`\d{1,3}(?:\.\d{1,3}){3}(?::\d{1,5})?`,
    String.raw`\d{4}-\d\d-\d\d(?:[T ][\d:.+-]{5,24}Z?)?`,
    String.raw`v?\d{1,4}\.\d{1,4}\.\d{1,4}(?:-[a-z\d.]{1,8})?`,
    String.raw`(?:/[a-z._-]{1,40}\d{0,2}){2,10}`,
    // Kubernetes ends a pod's name in characters that spell no word.
    String.raw`[a-z][a-z\d-]{0,60}-[b-df-hj-np-tv-xz24-9]{8,10}-[b-df-hj-np-tv-xz24-9]{5}`,
    String.raw`[a-z\d.:-]{1,100}/[a-z\d./_-]{1,100}(?::(?:latest|v?\d{1,4}\.[\w.-]{1,20}|[\da-f]{7})|@sha256:[\da-f]{64})`,
    String.raw`[A-Z][A-Za-z]{1,40}(?:Error|Exception|BackOff|Killed)`,
  ].join('|')})[.:]?$`,
);
const SENTENCE = /^ [a-z]+\b(?![=:])/;

function holdsCredential(name: string, value: string): boolean {
  if (SECRET_ID.test(name)) return UUID.test(value);
  if (!namesCredential(name) || (ABOUT_ONE.test(name) && !ENDS_AS_PAT.test(name)) || NO_VALUE.test(value)) return false;
  if (PAGE_TOKEN.test(name) || ID_KEY.test(name) || (name === 'PWD' && FACT.test(value))) return false;
  // `key` also names labels and taints, and `secret` a Kubernetes object.
  if (isJustAKey(name) && !name.endsWith('_KEY')) return looksRandom(value);
  if (name === 'secret' && OBJECT_NAME.test(value)) return false;
  return PASSWORD.test(name) || !FACT.test(value);
}

/** `isSecret` judges the value of an entry. Any other goes by its name and by what stands around it. */
function hideValues(text: string, lead: RegExp, replace: Replace, isSecret?: IsSecret): string {
  let kept = '';
  let from = 0;
  const hide = (at: number, value: string, isPassword: boolean): void => {
    kept += text.slice(from, at) + replace(value, isPassword);
    from = at + value.length;
  };
  // Not `matchAll`, which copies the pattern for each of a reply's many short texts.
  lead.lastIndex = 0;
  for (let match = lead.exec(text); match; match = lead.exec(text)) {
    const { 0: found, 1: name = '', index } = match;
    const start = index + found.length;
    if (start < from || !(isSecret || namesCredential(name))) continue;
    for (const [at, item] of itemsAt(text, start)) if (isSecretItem(name, item)) hide(at, item, false);
    VALUE.lastIndex = start;
    const [, quote = '', quoted, bare] = VALUE.exec(text) ?? [];
    const value = quoted ?? bare;
    if (start < from || !value || !(isSecret ?? holdsCredential)(name, value)) continue;
    const end = start + quote.length + value.length;
    const before = text.slice(Math.max(0, index - 80), index);
    if (!isSecret && !quote && isNoAssignment(before, found, value, text.slice(end, end + 40))) continue;
    const isInSentence = /\w $/.test(before) && /^\w+: $/.test(found);
    hide(start + quote.length, value, PASSWORD.test(name) && !isInSentence);
  }
  return kept + text.slice(from);
}

/** The items of the list that opens at `start`, if one does, each with its place. */
function itemsAt(text: string, start: number): [number, string][] {
  const items: [number, string][] = [];
  LIST.lastIndex = ITEM.lastIndex = start;
  for (let match = LIST.test(text) && ITEM.exec(text); match; match = ITEM.exec(text)) {
    const [, quote = '', quoted, item = quoted ?? ''] = match;
    items.push([ITEM.lastIndex - quote.length - item.length, item]);
  }
  return items;
}

/** `secrets` usually lists names, `tokens` may list a model's words or counts, and an error lists variables. */
function isSecretItem(list: string, item: string): boolean {
  const name = list.replace(/(?<!s)s$/i, '');
  if (/secrets$/i.test(list) && !looksRandom(item)) return false;
  return isSecretSetting(name, item) && (PASSWORD.test(name) || !/^(?:-?\d+|[A-Z]+(?:_[A-Z]+)+)$/.test(item));
}

/** A colon also stands in an image, an ARN, an address and a sentence: `shop/auth:v2`, `auth:8080`, `invalid token: expired`. */
function isNoAssignment(before: string, lead: string, value: string, after: string): boolean {
  const [, name = '', space] = /^([\w.-]+):([ \t]*)$/.exec(lead) ?? [];
  if (!name) return false;
  if (!space) return /(?:\/|\barn:[\w:-]+)$/.test(before) || PORT_OR_TAG.test(value);
  const isPlainName = /^[a-z]+$/i.test(name) && !PASSWORD.test(name);
  return WORD_OR_COUNT.test(value) && (isPlainName || SENTENCE.test(after));
}

/** The environment is where tokens are kept, so a value that looks like one counts under any name but a build's. */
function isSecretVariable(name: string, value: string): boolean {
  if (holdsCredential(name, value)) return true;
  return /^[\w+/=-]+$/.test(value) && looksRandom(value) && !isName(value) && !BUILD_VARIABLE.test(name);
}

export function hideLookalikes(text: string, replace: Replace = always): string {
  if (!ANY_SIGN.test(text)) return text;
  const whole = (found: string): string => replace(found);
  const afterLead = (found: string, lead: string): string =>
    lead + replace(found.slice(lead.length), lead.startsWith('://'));
  text = hideSecretData(text.replace(COLOUR, ''), whole).replace(PRIVATE_KEY, whole).replace(KNOWN_FORMS, whole);
  for (const pattern of BY_POSITION) text = text.replace(pattern, afterLead);
  for (const lead of LEADS) text = hideValues(text, lead, replace);
  for (const [lead, isSecret] of /alue/.test(text) ? ENTRIES : []) text = hideValues(text, lead, replace, isSecret);
  return text;
}

/** The stretch around `at` in which a cut would part a credential from what gives it away, looking `reach` each way. */
export function unsafeToCut(text: string, at: number, reach: number): [from: number, to: number] {
  let [from, to] = [at, at];
  const start = Math.max(0, at - reach);
  const near = text.slice(start, at + reach);
  hideLookalikes(near, (found) => {
    const first = near.indexOf(found, at - start - found.length - LONGEST_TRAIL);
    const last = near.lastIndexOf(found, at - start + LONGEST_LEAD);
    if (found !== MASK && first !== -1 && first <= last)
      [from, to] = [Math.min(from, start + first), Math.max(to, start + last + found.length)];
    return MASK;
  });
  return [from, to];
}

/** The same in JSON-like data, where a key, an entry's name or the flag before it may give a value away. */
export function hideLookalikesIn<T>(data: T, replace: Replace = always): T {
  const hide = (value: unknown, name: string, isSecret: IsSecret = holdsCredential): unknown => {
    if (typeof value === 'string') {
      return value && isSecret(name, value) ? replace(value, PASSWORD.test(name)) : hideLookalikes(value, replace);
    }
    if (Array.isArray(value)) {
      return value.map((item, at) => {
        const flag = flagOf(value[at - 1], item);
        return flag || typeof item !== 'string' ? hide(item, flag) : hide(item, name, isSecretItem);
      });
    }
    if (!isRecord(value)) return value;
    return mapValues(value, (item, key) => {
      const isValue = /^(?:value|(?:Parameter|Output)?Value)$/.test(key);
      if (isValue && (value.sensitive === true || value.Type === 'SecureString')) return hide(item, key, () => true);
      if (key === 'value' && typeof value.name === 'string') return hide(item, value.name, isSecretVariable);
      if (isValue) return hide(item, nameOfValue(value) ?? name, isSecretSetting);
      if (!isRecord(item) || !isSecretsData(value, key)) return hide(item, key);
      return mapValues(item, (entry, entryName) => hide(entry, entryName, () => true));
    });
  };
  return hide(data, '') as T;
}

function flagOf(before: unknown, item: unknown): string {
  if (typeof before !== 'string' || typeof item !== 'string' || item.startsWith('-')) return '';
  return /^--?([\w.-]+)$/.exec(before)?.[1] ?? '';
}

/** As AWS's parameters and tags, and the variables of CI systems, are listed. */
function nameOfValue({ Name, key, Key, ParameterKey, OutputKey }: Record<string, unknown>): string | undefined {
  return [Name, key, Key, ParameterKey, OutputKey].find((name) => typeof name === 'string');
}

/** A feature flag is listed the same way, as in `{ key: 'new-auth', value: 'on' }`. */
function isSecretSetting(name: string, value: string): boolean {
  return holdsCredential(name, value) && (PASSWORD.test(name) || !isPlainWord(value));
}
