// Hides the credentials that people put in manifests: in env, on command lines, in annotations and in ConfigMaps. It
// adds to base/lookalikes.ts what is safe to assume of a setting, and would spoil a log.
import { credentialsIn, credentialsOfVariable, namesCredential, SHORTEST_SECRET } from '../../../base/credentials.js';
import { hideLookalikes, MASK } from '../../../base/lookalikes.js';
import { truncate } from '../../../base/text.js';
import { isRecord, mapValues } from '../../../base/values.js';
import { containersOf, type Template } from './objects.js';

const LONGEST_TEXT = 16_000;
/** It repeats the whole manifest as one text. */
const COPY_OF_MANIFEST = /last-applied|\/original$|objectset\.rio\.cattle\.io\/applied/;
/** `passwordFile` and `TOKEN_TTL` are about a credential, and are not one. */
const ABOUT_ONE = /(?:file|path|dir|name|ttl|enabled|timeout|seconds|expiry)$/i;
const ALSO_SECRET = /(?:^|[_.-])(?:salt|pin|pw|psk|pepper|seed|licen[cs]e)$|(?:pass|pwd)$/i;

/** A password in Redis's and other such files. The first group stays. */
const DIRECTIVE = /(\b(?:requirepass|masterauth) +|^[ \t]*password +(?![=:]))\S+/gm;
/** Values that may have spaces in them: a YAML block, the rest of a file's line, an XML element. */
const NAMED = [
  /^(?<indent>[ \t]*)(?<name>[\w.-]+):[ \t]*[|>][+-]?\r?\n(?<value>(?:\k<indent>[ \t].*(?:\r?\n|$))+)/dgm,
  /^[ \t]*(?:export |- )?(?<name>[\w.-]+)[ \t]*[=:][ \t]*(?<value>\S.*)/dgm,
  /<(?<name>[\w.-]+)>(?<value>[^<]+)/dg,
];

function isSecretName(name: string): boolean {
  return (namesCredential(name) || ALSO_SECRET.test(name)) && !ABOUT_ONE.test(name);
}

/** For a setting's text or a whole file. It goes by position, so a password of any length or look is hidden. */
function hideIn(whole: string, name: string = ''): string {
  let text = truncate(whole, LONGEST_TEXT).replace(DIRECTIVE, `$1${MASK}`);
  for (const pattern of NAMED) {
    let [kept, from] = ['', 0];
    for (const { groups, indices } of text.matchAll(pattern)) {
      const [start = 0, end = 0] = indices?.groups?.value ?? [];
      if (start < from || !isSecretName(groups?.name ?? '')) continue;
      kept += text.slice(from, start) + MASK + (text[end - 1] === '\n' ? '\n' : '');
      from = end;
    }
    text = kept + text.slice(from);
  }
  text = hideLookalikes(text);
  return hideEach(text, ABOUT_ONE.test(name) ? credentialsIn('', text) : credentialsOfVariable(name, text));
}

export function hideEach(text: string, secrets: string[]): string {
  const long = secrets.filter((secret) => secret.length >= SHORTEST_SECRET && !secret.includes(MASK));
  return long.sort((a, b) => b.length - a.length).reduce((hidden, secret) => hidden.replaceAll(secret, MASK), text);
}

function hideValue(name: string, value: string): string {
  if (value && isSecretName(name) && !/^(true|false)$/i.test(value)) return MASK;
  return hideIn(value, name);
}

/** A flag and its value may be two words, so the words are read as one line. */
function hideWords(words: string[]): string[] {
  const line = hideIn(words.join(' '));
  if (line === words.join(' ')) return words.map((word) => hideValue('', word));
  // A value with spaces in it would be hidden only up to the first.
  const flagged = words.map((word, index) => {
    const [, flag = '', value] = /^--?([\w.-]+)(?:=([^]*))?$/.exec(word) ?? [];
    if (value && isSecretName(flag)) return word.slice(0, -value.length) + MASK;
    return !flag && isSecretName(/^--?([\w.-]+)$/.exec(words[index - 1] ?? '')?.[1] ?? '') ? MASK : hideValue('', word);
  });
  return [hideIn(flagged.join(' '))];
}

/** A copy of any object of the API, or of a part of one. */
export function withoutCredentials<T>(object: T): T {
  return hideUnder('', object) as T;
}

function hideUnder(key: string, value: unknown): unknown {
  if (typeof value === 'string') return hideLookalikes(value);
  if (Array.isArray(value)) {
    return key === 'args' || key === 'command'
      ? hideWords(value.map(String))
      : value.map((item) => hideUnder(key, item));
  }
  if (!isRecord(value)) return value;
  if (key === 'binaryData') return mapValues(value, () => '(binary, left out)');
  const isFreeText = ['annotations', 'data', 'parameters', 'options', 'volumeAttributes'].includes(key);
  const { managedFields, ...rest } = value;
  return mapValues(rest, (item, name) => {
    if (typeof item !== 'string') return hideUnder(name, item);
    if (name === 'value' && typeof rest.name === 'string') return hideValue(rest.name, item);
    if (isFreeText) return COPY_OF_MANIFEST.test(name) ? '(left out)' : hideValue(name, item);
    return name === 'path' ? hideIn(item) : hideUnder(name, item);
  });
}

/** The credentials in a pod's own settings, which its log and its events may repeat. */
export function credentialsOf(template: Template): string[] {
  return containersOf(template).flatMap(({ env = [], command = [], args = [] }) => [
    ...env.flatMap(({ name, value = '' }) => {
      if (ABOUT_ONE.test(name)) return [];
      return credentialsIn(
        isSecretName(name) && !value.includes('://') ? 'password' : name,
        truncate(value, LONGEST_TEXT),
      );
    }),
    ...credentialsIn('', truncate([...command, ...args].join(' '), LONGEST_TEXT)),
  ]);
}
