import { isPlainWord, isTokenField, namesCredential, SHORTEST_SECRET } from './credentials.js';
import { keyOf } from './hash.js';
import { always, hideLookalikes, MASK } from './lookalikes.js';
import { type Form, formsOf } from './spellings.js';
import { escapeRegExp } from './text.js';
import { isRecord, mapStrings, mapValues } from './values.js';

export { MASK };
const ENCODED_MASK = encodeURIComponent(MASK);

export function isMasked(text: string): boolean {
  return text.includes(MASK) || text.includes(ENCODED_MASK);
}

/** A URL's password and a bearer token are credentials by where they stand, whoever they belong to. */
const CREDENTIAL_BY_POSITION =
  /(:\/\/[^\s/:@"]{0,100}:)(?!\$?\{)[^\s/@"]{1,200}(?=@)|(\bBearer )(?=[\w.~+/-]{0,20}\d)[\w.~+/=-]{20,}/g;

export interface Redact {
  (text: string): string;
  /** In structured data, what stands under one of these keys is hidden whole. */
  fields?: ReadonlySet<string>;
}

type Compiled = Form & { pattern?: RegExp };

interface Search {
  forms: Compiled[];
  /** Finds any form's clue, or an ellipsis. Most text has none, and is then read only once. */
  anyClue: RegExp;
}

const ELLIPSIS = /(…|\.\.\.)/;
/** A pod's token changes every hour, and a month of them would hold up the masking of every text. */
const MOST_ROTATING = 64;

interface Labelled {
  labels: Readonly<Record<string, string>>;
}

/** Hides credentials, and whatever `redact` covers. `text` and `value` are for people and models, `kept` for decisions. */
export class Masker {
  private readonly secrets = new Set<string>();
  /** Of those, the one that was used last comes last. */
  private readonly rotating = new Set<string>();
  /** Too short to be looked for in text. */
  private readonly short = new Set<string>();
  private search: Search | null = null;

  constructor(private readonly redact: Redact | null = null) {}

  /**
   * Hides this credential from now on, however it is spelled. Of a URL, the host stays. One that is `rotating` must be
   * added each time that it is used, since those that have long been out of use are forgotten.
   */
  add(secret: string, kind: 'fixed' | 'rotating' = 'fixed'): void {
    const { secrets, rotating } = this;
    secret = secret.trim();
    if (secret && secret.length < SHORTEST_SECRET) this.short.add(secret);
    if (secret.length < SHORTEST_SECRET) return;
    const isNew = !secrets.has(secret);
    if ((rotating.delete(secret) || isNew) && kind === 'rotating') rotating.add(secret);
    if (!isNew) return;
    secrets.add(secret);
    for (const old of [...rotating].slice(0, -MOST_ROTATING)) {
      rotating.delete(old);
      secrets.delete(old);
    }
    this.search = null;
  }

  /** Changes when a credential is added. Too short to confirm a guess at one. */
  get key(): string {
    return keyOf([...this.secrets].sort()).slice(0, 6);
  }

  /** For text that `redact` has covered already, or that it would damage. */
  readonly credentials = (text: string): string => hideByPosition(this.hide(text, always));

  readonly text = (text: string): string => this.redacted(this.credentials(text));

  /** For what a tool has read from other systems: it also hides whatever looks like a credential. */
  readonly evidence = (text: string): string => hideLookalikes(this.text(text));

  /** JSON-like data with every string masked, keys too, and any token that only its key gives away. */
  value<T>(value: T): T {
    return this.mapData(value, this.field, this.text);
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
    const change = (text: string): string => this.redacted(this.hide(text, replace));
    return this.mapData(value, change, change);
  }

  /** Such as the `access_token` that one step fetches and the next one sends. */
  private readonly field = (text: string, key?: string): string =>
    key !== undefined && (isTokenField(key, text) || (this.short.has(text.trim()) && namesCredential(key)))
      ? MASK
      : this.text(text);

  private redacted(text: string): string {
    return this.redact ? this.redact(text) : text;
  }

  private mapData<T>(value: T, change: Masker['field'], changeKey: Masker['text']): T {
    const fields = this.redact?.fields;
    if (fields?.size) value = hideFields(value, fields, false) as T;
    return mapStrings(value, change, changeKey);
  }

  private hide(text: string, replace: (found: string) => string): string {
    if (this.secrets.size === 0 || text.length < SHORTEST_SECRET) return text;
    const { forms, anyClue } = (this.search ??= searchFor(this.secrets));
    if (!anyClue.test(text)) return text;
    // Text that was shortened before it came here may end in the first half of a secret.
    text = hideCutEnds(text, forms, replace);
    for (const form of forms) {
      if (!text.includes(form.clue)) continue;
      // A mask matches as itself, so that masking twice changes nothing.
      text = text.replace((form.pattern ??= new RegExp(`${escapeRegExp(MASK)}|${form.source()}`, 'g')), replace);
    }
    return text;
  }
}

function searchFor(secrets: ReadonlySet<string>): Search {
  // Longest first, so that a secret which contains another goes whole.
  const forms = [...secrets].sort((a, b) => b.length - a.length).flatMap(formsOf);
  return { forms, anyClue: new RegExp([...new Set(forms.map(({ clue }) => clue)), ELLIPSIS.source].join('|')) };
}

function hideByPosition(text: string): string {
  // Most text has neither, and looking for them is far cheaper than a replacement that finds nothing.
  if (!text.includes('://') && !text.includes('Bearer ')) return text;
  return text.replace(CREDENTIAL_BY_POSITION, `$1$2${MASK}`);
}

function hideCutEnds(text: string, forms: Form[], replace: (found: string) => string): string {
  const parts = text.split(ELLIPSIS);
  return parts.map((part, index) => (index < parts.length - 1 ? hideCutEnd(part, forms, replace) : part)).join('');
}

function hideCutEnd(text: string, forms: Form[], replace: (found: string) => string): string {
  for (const { text: secret } of forms) {
    if (!secret) continue;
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
