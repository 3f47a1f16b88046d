import { isPlainWord, isTokenField, namesCredential, SHORTEST_SECRET, splitAtHost } from './credentials.js';
import { inBase64, spelled } from './spellings.js';
import { escapeRegExp } from './text.js';
import { isRecord, mapStrings, mapValues } from './values.js';

export const MASK = '[redacted]';
const ENCODED_MASK = encodeURIComponent(MASK);

export function isMasked(text: string): boolean {
  return text.includes(MASK) || text.includes(ENCODED_MASK);
}

// A longer secret, such as a private key, is matched in pieces, or its pattern would be too large to compile.
const LONGEST_PIECE = 256;
/** A URL's password and a bearer token are credentials by where they stand, whoever they belong to. */
const EVIDENT =
  /(:\/\/[^\s/:@"]{0,100}:)(?!\$?\{)[^\s/@"]{1,200}(?=@)|(\bBearer )(?=[\w.~+/-]{0,20}\d)[\w.~+/=-]{20,}/g;

export interface Redact {
  (text: string): string;
  /** In structured data, what stands under one of these keys is hidden whole. */
  fields?: ReadonlySet<string>;
}

interface Labelled {
  labels: Readonly<Record<string, string>>;
}

/** Hides credentials, and whatever `redact` covers. `text` and `value` are for people and models, `kept` for decisions. */
export class Masker {
  private readonly secrets = new Set<string>();
  /** Too short to be looked for in text. */
  private readonly short = new Set<string>();
  private compiled: { pattern: RegExp; pieces: string[] } | null = null;

  constructor(private readonly redact: Redact | null = null) {}

  /** Hides this credential from now on, however it is spelled. Of a URL, the host stays. */
  add(secret: string): void {
    secret = secret.trim();
    if (secret && secret.length < SHORTEST_SECRET) this.short.add(secret);
    if (secret.length < SHORTEST_SECRET || this.secrets.has(secret)) return;
    this.secrets.add(secret);
    this.compiled = null;
  }

  /** For text that `redact` has covered already, or that it would damage. */
  readonly credentials = (text: string): string => this.hide(text, () => MASK).replace(EVIDENT, `$1$2${MASK}`);

  readonly text = (text: string): string => this.redacted(this.credentials(text));

  /** JSON-like data with every string masked, keys too, and any token that only its key gives away. */
  value<T>(value: T): T {
    return this.mapData(this.hideByKey(value) as T, this.text);
  }

  /**
   * Data as it is stored for conditions and side effects to read. A credential stays where it may just be a name that
   * happens to be the same: if it is a plain word, or stands in a label of these alerts.
   */
  kept<T>(value: T, alerts: readonly Labelled[]): T {
    if (this.secrets.size === 0 && !this.redact) return value;
    const isInLabel = (found: string): boolean =>
      alerts.some(({ labels }) => Object.values(labels).some((label) => label.includes(found)));
    const replace = (found: string): string => (isPlainWord(found) || isInLabel(found) ? found : MASK);
    return this.mapData(value, (text) => this.redacted(this.hide(text, replace)));
  }

  /** Such as the `access_token` that one step fetches and the next one sends. */
  private hideByKey(value: unknown): unknown {
    if (Array.isArray(value)) return value.map((item) => this.hideByKey(item));
    if (!isRecord(value)) return value;
    return mapValues(value, (item, key) => {
      if (typeof item !== 'string') return this.hideByKey(item);
      return isTokenField(key, item) || (this.short.has(item.trim()) && namesCredential(key)) ? MASK : item;
    });
  }

  private redacted(text: string): string {
    return this.redact ? this.redact(text) : text;
  }

  private mapData<T>(value: T, change: (text: string) => string): T {
    const fields = this.redact?.fields;
    if (fields?.size) value = hideFields(value, fields, false) as T;
    return mapStrings(value, change, change);
  }

  private hide(text: string, replace: (found: string) => string): string {
    if (this.secrets.size === 0 || text.length < SHORTEST_SECRET) return text;
    const { pattern, pieces } = (this.compiled ??= compile(this.secrets));
    // Text that was shortened before it came here may end in the first half of a secret.
    const whole = text.includes('…') || text.includes('...') ? hideCutEnds(text, pieces, replace) : text;
    return whole.replace(pattern, replace);
  }
}

function compile(secrets: Iterable<string>): { pattern: RegExp; pieces: string[] } {
  // The mask comes first, so that masking twice changes nothing. Then the longest, so that each goes whole.
  const forms = [escapeRegExp(MASK)];
  const pieces: string[] = [];
  for (const secret of [...secrets].sort((a, b) => b.length - a.length)) {
    const [origin, rest] = splitAtHost(secret);
    const [first = '', ...others] = piecesOf(rest || secret);
    if (rest) forms.push(`${spelled(first)}(?<=${spelled(origin + first)})${others.length > 0 ? '' : '(?![a-z])'}`);
    for (const piece of rest ? others : [first, ...others]) {
      forms.push(spelled(piece), ...inBase64(piece));
      pieces.push(piece);
    }
  }
  return { pattern: new RegExp(forms.join('|'), 'g'), pieces };
}

function piecesOf(secret: string): string[] {
  const count = Math.ceil(secret.length / LONGEST_PIECE);
  const startOf = (index: number): number => Math.floor((index * secret.length) / count);
  const pieces = Array.from({ length: count }, (_, index) => secret.slice(startOf(index), startOf(index + 1)).trim());
  return pieces.filter(Boolean);
}

function hideCutEnds(text: string, secrets: string[], replace: (found: string) => string): string {
  const parts = text.split(/(…|\.\.\.)/);
  return parts.map((part, index) => (index < parts.length - 1 ? hideCutEnd(part, secrets, replace) : part)).join('');
}

function hideCutEnd(text: string, secrets: string[], replace: (found: string) => string): string {
  for (const secret of secrets) {
    const head = secret.slice(0, SHORTEST_SECRET);
    for (let at = text.indexOf(head, text.length - secret.length); at !== -1; at = text.indexOf(head, at + 1)) {
      if (secret.startsWith(text.slice(at))) return text.slice(0, at) + replace(text.slice(at));
    }
  }
  return text;
}

/** Zero and empty text stay, since a mask in their place would count as true. */
function hideFields(value: unknown, fields: ReadonlySet<string>, isListed: boolean): unknown {
  if (Array.isArray(value)) return value.map((item) => hideFields(item, fields, isListed));
  if (isRecord(value)) return mapValues(value, (item, key) => hideFields(item, fields, isListed || fields.has(key)));
  return isListed && value && (typeof value === 'number' || typeof value === 'string') ? MASK : value;
}
