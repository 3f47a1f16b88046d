import { isRecord, mapStrings, mapValues } from './values.js';

export const MASK = '[redacted]';

// A shorter value would match ordinary words and numbers.
const SHORTEST_SECRET = 8;

export interface Redact {
  (text: string): string;
  /** In structured data, what stands under one of these keys is hidden whole. */
  fields?: ReadonlySet<string>;
}

/** Hides secrets, and whatever else `redact` covers, in text that is about to be stored, shown or sent to a model. */
export class Masker {
  private secrets: string[] = [];

  constructor(private readonly redact: Redact | null = null) {}

  /** Hides this value from now on, also as it is spelled inside a URL or a JSON string. */
  add(secret: string): void {
    if (secret.length < SHORTEST_SECRET || this.secrets.includes(secret)) return;
    const spellings = [secret, encodeURIComponent(secret.toWellFormed()), JSON.stringify(secret).slice(1, -1)];
    // Longest first, so that a secret which contains another goes whole.
    this.secrets = [...new Set([...this.secrets, ...spellings])].sort((a, b) => b.length - a.length);
  }

  readonly text = (text: string): string => {
    for (const secret of this.secrets) if (text.includes(secret)) text = text.replaceAll(secret, MASK);
    return this.redact ? this.redact(text) : text;
  };

  /** JSON-like data with every string masked, keys too. */
  value<T>(value: T): T {
    const fields = this.redact?.fields;
    if (fields?.size) value = hideFields(value, fields, false) as T;
    return this.secrets.length > 0 || this.redact ? mapStrings(value, this.text, this.text) : value;
  }
}

function hideFields(value: unknown, fields: ReadonlySet<string>, isListed: boolean): unknown {
  if (Array.isArray(value)) return value.map((item) => hideFields(item, fields, isListed));
  if (isRecord(value)) return mapValues(value, (item, key) => hideFields(item, fields, isListed || fields.has(key)));
  return isListed && (typeof value === 'number' || (typeof value === 'string' && value)) ? MASK : value;
}
