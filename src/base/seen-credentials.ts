// Some data must stay as it came, since a later step may send it on. What looks like a credential in it is
// remembered instead, and masked in whatever is shown afterwards.
import { isName, isPlainWord, SHORTEST_SECRET } from './credentials.js';
import { hideLookalikes, hideLookalikesIn } from './lookalikes.js';
import { isMasked, MASK, Masker } from './masker.js';
import { mapStrings } from './values.js';

/** A reply can list any number, and each that is looked for in every spelling slows the masking of every text. */
const SEARCHED_CHARS = 12_800;
const LEAST_COUNTED_CHARS = 128;

/** Such as `postgres` or `cart-db-login`, which elsewhere may be the very thing that an action is about. */
function mayBeAName(text: string): boolean {
  return isPlainWord(text) || (isName(text) && /[-./ ]/.test(text));
}

export class SeenCredentials {
  private readonly values = new Set<string>();
  /** Finds them without the name that gave them away. */
  private readonly anywhere = new Masker();
  private room = SEARCHED_CHARS;

  get isEmpty(): boolean {
    return this.values.size === 0;
  }

  has(text: string): boolean {
    return this.values.has(text);
  }

  read(data: unknown): void {
    hideLookalikesIn(data, this.note);
  }

  readonly text = (text: string): string =>
    this.isEmpty ? text : this.anywhere.credentials(hideLookalikes(text, this.maskIfSeen));

  value<T>(data: T): T {
    if (this.isEmpty) return data;
    const { credentials } = this.anywhere;
    return mapStrings(hideLookalikesIn(data, this.maskIfSeen), credentials, credentials);
  }

  /** What a pipeline's author wrote may look like a credential too, and approvers need to read it. */
  private readonly maskIfSeen = (found: string): string => (this.has(found) ? MASK : found);

  private readonly note = (found: string): string => {
    if (found === MASK || this.has(found)) return MASK;
    this.values.add(found);
    const bare = found.replace(/^(?:Bearer|Basic|Token) /, '');
    const size = Math.max(bare.length, LEAST_COUNTED_CHARS);
    if (size <= this.room && bare.length >= SHORTEST_SECRET && !mayBeAName(bare) && !isMasked(bare)) {
      this.room -= size;
      this.anywhere.add(bare);
    }
    return MASK;
  };
}
