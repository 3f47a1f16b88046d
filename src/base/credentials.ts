// Which values are credentials. A plain word or an address is one only where it is named or used as one.
import { basename } from 'node:path';
import { unescape } from 'node:querystring';
import { fileOf } from './variables.js';

// A shorter value would match ordinary words and numbers.
export const SHORTEST_SECRET = 8;
const LONGEST_PLAIN_WORD = 16;
const SHORTEST_PATH_TOKEN = 12;

const CREDENTIAL_NAME =
  /token|secret|passw|passphrase|credential|cookie|authorization|(?:api|access|account|private|routing)[_-]?key/i;
const ENDS_AS_CREDENTIAL = /(?:(?:^|[_.-])(?:key|auth|pass|pwd?|pat|creds?|sig|signature)|token|secret|password)$/i;
const TOKEN_FIELD = /(?:token|secret|password|authorization|cookie|api[_-]?key)$/i;
const HOOK = /hook/i;

const ORIGIN = /^[a-z][\w+.-]*:\/\/[^/?#\s]*[/?#]?/i;
const URL_IN_TEXT = /(?<![\w+.-])[a-z][\w+.-]*:\/\/[^\s"]+/gi;
const SCHEME_AND_TOKEN = /\b(Bearer|Basic) +([^\s"',;]+)/g;
/** A name and its value: in a query; in a connection string, a header or JSON; on a command line. */
const PAIRS = [
  /[?&]([\w-]+)=([^\s&"#]+)/g,
  /(?<![\w?&-])([\w-]+)(?:=|": ?|: )(?=("(?:[^"\\]|\\.)*"|[^\s;"]+))/g,
  /(?<!\S)--?([\w-]+) (?=([^\s-]\S*))/g,
];
const LETTERS = '(?:[A-Z]?[a-z]{1,15}|[A-Z]{1,15})';
const PLAIN_WORD = new RegExp(`^${LETTERS}(?:[-_ ]${LETTERS})?$`);
const WORD = String.raw`(?:${LETTERS}\d{0,3}|\d{1,4})`;
const NAME = new RegExp(`^${WORD}(?:[-_./ ]${WORD})*$`);

/** Such as `postgres` or `payments-db`, which data may well hold without meaning the credential. */
export function isPlainWord(text: string): boolean {
  return text.length <= LONGEST_PLAIN_WORD && PLAIN_WORD.test(text);
}

/** Made of words and small numbers, as people name things. */
export function isName(text: string): boolean {
  return NAME.test(text);
}

export function looksRandom(text: string): boolean {
  const runs = text.match(/[a-z\d]{16,}/gi) ?? [];
  return text.length >= 20 && runs.some((run) => /\d/.test(run) && /\D/.test(run));
}

/** Stricter than for settings, since `secret: tls-7f9c` in data names a thing, and a `${VAR}` is only a variable's name. */
export function isTokenField(key: string, text: string): boolean {
  if (text.length < SHORTEST_SECRET || !TOKEN_FIELD.test(key) || text.includes('${')) return false;
  return /authorization|password/i.test(key) ? !isName(text) : looksRandom(text);
}

/** Splits a URL after its host. Of other text the rest is empty. */
export function splitAtHost(text: string): [origin: string, rest: string] {
  const origin = /\s/.test(text) ? undefined : ORIGIN.exec(text)?.[0];
  return origin ? [origin, text.slice(origin.length)] : [text, ''];
}

/** `key` alone also names projects, sessions and flags. */
export function isJustAKey(name: string): boolean {
  return /key$/i.test(name) && !CREDENTIAL_NAME.test(name);
}

export function namesCredential(name: string): boolean {
  const words = name.replace(/([a-z])([A-Z])/g, '$1_$2');
  return CREDENTIAL_NAME.test(words) || ENDS_AS_CREDENTIAL.test(words);
}

/** The credentials in a value that stands under this name: a key, a header, a flag or a variable. */
export function credentialsIn(name: string, value: string): string[] {
  const text = value.trim();
  const found = credentialsInside(text);
  if (!ORIGIN.test(text)) return namesCredential(name) ? [...found, ...withParts(text)] : found;
  if (!splitAtHost(text)[1]) return ENDS_AS_CREDENTIAL.test(name) ? [...found, text] : found;
  return namesCredential(name) || HOOK.test(name) ? [...found, ...secretAddress(text)] : found;
}

export function credentialsOfVariable(name: string, value: string): string[] {
  const file = fileOf(name);
  return file ? credentialsOfFile(basename(file), value) : credentialsOrToken(name, value);
}

/** For variables and headers, where tokens are kept: a value there that looks like one counts under any name. */
export function credentialsOrToken(name: string, value: string): string[] {
  const isToken = /^(?:[\w-]+|[\w+/]+=*|eyJ[\w.-]+)$/.test(value.trim()) && looksRandom(value);
  return credentialsIn(isToken ? 'token' : name, value);
}

/** A file holds a secret, unless that is a plain word or a bare address, such as a pod's `namespace`. */
function credentialsOfFile(name: string, value: string): string[] {
  const isPlain = isPlainWord(value.replace(/^#/, '')) || (ORIGIN.test(value) && !splitAtHost(value)[1]);
  return credentialsIn(isPlain ? name : 'token', value);
}

/** A URL that lets in whoever knows it, as a chat or pager webhook does. */
export function secretAddress(url: string): string[] {
  return splitAtHost(url)[1] ? [url, ...longPieces(url).filter((piece) => !isPlainWord(piece))] : [];
}

/** The parts of a URL's path and query that are not readable names, and so may be its token. */
export function unreadablePieces(url: string): string[] {
  return longPieces(url).filter((piece) => !isName(piece));
}

function longPieces(url: string): string[] {
  const pieces = splitAtHost(url)[1].split(/[/?#]|&/);
  return pieces
    .map((piece) => unescape(piece.replace(/^[\w-]+=(?=[^=])/, '')))
    .filter((piece) => piece.length >= SHORTEST_PATH_TOKEN);
}

/** Those that the text itself marks as credentials, whatever it is called. */
function credentialsInside(text: string): string[] {
  const pairs = PAIRS.flatMap((pair) => [...text.matchAll(pair)]).filter(([, name = '']) => namesCredential(name));
  return [
    ...(text.match(URL_IN_TEXT) ?? []).flatMap(credentialsOfUrl),
    ...[...text.matchAll(SCHEME_AND_TOKEN)].flatMap(([, scheme, token = '']) =>
      scheme === 'Basic' ? credentialsOfBasic(token) : [token],
    ),
    ...pairs.flatMap(([pair, , value = '']) => {
      if (value.startsWith('"')) return [unquoted(value)];
      // One that is too short to be masked alone is still known by its name.
      return value.length < SHORTEST_SECRET && /^[?&]/.test(pair) ? [pair.slice(1)] : [value, unescape(value)];
    }),
  ];
}

function unquoted(quoted: string): string {
  return quoted.slice(1, -1).replace(/\\(.)/g, (_, char: string) => (char === 'n' ? '\n' : char));
}

/** Of `Token abc`, `user:password` or a list of cookies, the secret parts are masked by themselves too. */
function withParts(text: string): string[] {
  const parts = text.startsWith('{') || text.includes('\n') ? [] : text.split(/[\s;,:]+/);
  const values = parts.map((part) => part.replace(/^[\w-]+=(?=[^=])/, ''));
  return [text, text.replace(/^\w+[ :](?=\S+$)/, ''), ...values.filter((value) => !isName(value))];
}

function credentialsOfUrl(url: string): string[] {
  const [, user = '', password = ''] = /^[^/]*\/\/([^/:@]*)(?::([^/]*))?@/.exec(url) ?? [];
  const tokens = unreadablePieces(url).filter((piece) => HOOK.test(url) || looksRandom(piece));
  return [
    ...(password ? [password, ...credentialsOfLogin(unescape(user), unescape(password))] : []),
    ...(looksRandom(user) || (user && !password && !isName(user)) ? [unescape(user)] : []),
    ...(tokens.length > 0 && HOOK.test(url) ? [url] : []),
    ...tokens,
  ];
}

function credentialsOfBasic(encoded: string): string[] {
  const [, user = '', password] = /^([ -9;-~]*):(.*)$/.exec(Buffer.from(encoded, 'base64').toString()) ?? [];
  return password === undefined ? [] : [encoded, ...credentialsOfLogin(user, password)];
}

/** A password that is too short to be masked alone is still known by its user. */
function credentialsOfLogin(user: string, password: string): string[] {
  const login = `${user}:${password}`;
  return [password.length < SHORTEST_SECRET ? login : password, Buffer.from(login).toString('base64')];
}
