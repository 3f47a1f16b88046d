// The entries that have no transaction to commit with. Anyone can cause a refusal, so those are rationed.
import { HOUR_MS } from '../../base/clock.js';
import { keyOf } from '../../base/hash.js';
import { messageOf } from '../../base/text.js';
import type { AuditEntry } from '../../store/audit-entry.js';
import { dropRefusals, refusalAfter, saveAuditEntry } from '../../store/queries/audit.js';
import type { Service } from '../service.js';
import { type Draft, entryOf } from './entry.js';

/** Entries an hour on each replica. Past these, refusals are only counted. Strangers cannot use up people's share. */
export const REFUSALS_AN_HOUR = { strangers: 20, person: 60, people: 600 };
const MOST_REFUSALS_KEPT = 100_000;
/** While the database is down. */
const MOST_UNSAVED = 10_000;

export class AuditLog {
  private hourBegan = -Infinity;
  /** This hour's, by what makes two alike. */
  private readonly refusals = new Map<string, AuditEntry>();
  /** How many of those each person has. */
  private readonly shares = new Map<string | null, number>();
  private readonly unsaved = new Set<AuditEntry>();
  private saving: Promise<unknown> = Promise.resolve();
  private mayHoldTooMany = false;

  constructor(private readonly deps: Pick<Service, 'store' | 'clock' | 'masker' | 'log'>) {}

  /** Never rejects: what cannot be stored now waits for `flush`, as the count of a repeated refusal does. */
  async keep(draft: Draft): Promise<void> {
    const isRationed = draft.outcome === 'refused' || draft.outcome === 'unknown';
    const entry = isRationed ? this.countRefusal(draft) : entryOf(this.deps, draft);
    if (this.unsaved.size < MOST_UNSAVED) this.unsaved.add(entry);
    // In an outage, the reply should not wait for the database a second time.
    if (entry.count > 1 || draft.outcome === 'unknown') return;
    await this.flush().catch((error: unknown) => {
      this.deps.log.warn(`an audit entry waits to be stored: ${messageOf(error)}`, { action: entry.action });
    });
  }

  /** One at a time, so that a lower count cannot overwrite a higher one. */
  flush(): Promise<void> {
    const saving = this.saving.then(() => this.save());
    this.saving = Promise.allSettled([saving]);
    return saving;
  }

  private async save(): Promise<void> {
    if (this.unsaved.size === 0) return;
    const { store } = this.deps;
    const entries = [...this.unsaved];
    this.unsaved.clear();
    try {
      await store.write(async (tx) => {
        for (const entry of entries) await saveAuditEntry(tx, entry);
        const oldest = this.mayHoldTooMany && (await refusalAfter(tx, { newest: MOST_REFUSALS_KEPT }));
        if (oldest) await dropRefusals(tx, { upTo: oldest.id });
      });
      this.mayHoldTooMany = false;
    } catch (error) {
      for (const entry of entries) this.unsaved.add(entry);
      throw error;
    }
  }

  private countRefusal(draft: Draft): AuditEntry {
    const now = this.deps.clock.monotonic();
    if (now - this.hourBegan >= HOUR_MS) {
      this.hourBegan = now;
      this.refusals.clear();
      this.shares.clear();
      this.mayHoldTooMany = true;
    }
    const kept = this.refusals.has(keyOf(draft)) ? draft : this.rationed(draft);
    const key = keyOf(kept);
    const earlier = this.refusals.get(key);
    if (earlier) {
      earlier.count++;
      return earlier;
    }
    const entry = entryOf(this.deps, kept);
    this.refusals.set(key, entry);
    this.shares.set(kept.who, (this.shares.get(kept.who) ?? 0) + 1);
    return entry;
  }

  /** The draft, or the one entry that stands for all that are past the limit. */
  private rationed(draft: Draft): Draft {
    const { who, via } = draft;
    const own = this.shares.get(who) ?? 0;
    const isCrowded = who !== null && this.refusals.size - (this.shares.get(null) ?? 0) >= REFUSALS_AN_HOUR.people;
    if (!isCrowded && own < (who === null ? REFUSALS_AN_HOUR.strangers : REFUSALS_AN_HOUR.person)) return draft;
    const reason = 'there were too many refusals in this hour to list each one';
    return { who: isCrowded ? null : who, via, action: 'other', outcome: 'refused', reason };
  }
}
