// Some data must stay as it came, since a later step may send it on. What looks like a credential in it is
// remembered instead, and masked in whatever is shown afterwards.
import { isName, isPlainWord, SHORTEST_SECRET } from './credentials.js';
import { hideLookalikes, hideLookalikesIn } from './lookalikes.js';
import { isMasked, MASK, Masker } from './masker.js';
import { mapStrings } from './values.js';

/** A reply can list any number, and each that is looked for in every spelling slows the masking of every text. */
const SEARCHED_CHARS = 12_800;
const LEAST_COUNTED_CHARS = 128;
const WORD = /[\w-]{8,}/g;

/** Such as `postgres` or `cart-db-login`, which elsewhere may be the very thing that an action is about. */
function mayBeAName(text: string, isPassword: boolean): boolean {
  return isPlainWord(text) || (!isPassword && isName(text) && /[-./ ]/.test(text));
}

export class SeenCredentials {
  private readonly values = new Set<string>();
  /** Finds them without the name that gave them away. */
  private readonly anywhere = new Masker();
  private room = SEARCHED_CHARS;
  /** Those that are masked wherever they stand. Once `anywhere` is full, only as they are spelled. */
  private readonly distinct = new Set<string>();
  private isFull = false;

  get isEmpty(): boolean {
    return this.values.size === 0;
  }

  /** Rises when there is more to mask in what has been masked already. */
  get revision(): number {
    return this.distinct.size;
  }

  has(text: string): boolean {
    return this.values.has(text);
  }

  read(data: unknown): void {
    hideLookalikesIn(data, this.note);
  }

  readonly text = (text: string): string =>
    this.isEmpty ? text : this.hideDistinct(hideLookalikes(text, this.maskIfSeen));

  value<T>(data: T): T {
    return this.isEmpty ? data : this.again(hideLookalikesIn(data, this.maskIfSeen));
  }

  /** Brings what `value` gave at an earlier `revision` up to date, at a small part of its cost. */
  again<T>(data: T): T {
    return mapStrings(data, this.hideDistinct, this.hideDistinct);
  }

  private readonly hideDistinct = (text: string): string => {
    const maskIfDistinct = (word: string): string => (this.distinct.has(word) ? MASK : word);
    const hidden = this.anywhere.credentials(text);
    return this.isFull ? maskIfDistinct(hidden).replace(WORD, maskIfDistinct) : hidden;
  };

  /** What a pipeline's author wrote may look like a credential too, and approvers need to read it. */
  private readonly maskIfSeen = (found: string): string => (this.has(found) ? MASK : found);

  private readonly note = (found: string, isPassword: boolean = false): string => {
    if (found === MASK) return MASK;
    this.values.add(found);
    const bare = found.replace(/^(?:Bearer|Basic|Token) /, '');
    if (this.distinct.has(bare) || bare.length < SHORTEST_SECRET || mayBeAName(bare, isPassword) || isMasked(bare))
      return MASK;
    this.distinct.add(bare);
    const size = Math.max(bare.length, LEAST_COUNTED_CHARS);
    if (size <= this.room) {
      this.room -= size;
      this.anywhere.add(bare);
    } else this.isFull = true;
    return MASK;
  };
}
