// Each way in passes people's requests through `audited`, so a new action is logged without code of its own.
import { messageOf } from '../../base/text.js';
import { saveAuditEntry } from '../../store/queries/audit.js';
import { StoreUnavailable, type Store, type Tx } from '../../store/store.js';
import { Refusal } from '../refusal.js';
import type { Service } from '../service.js';
import { aboutSubject, type Draft, entryOf } from './entry.js';

export interface AuditedRequest extends Pick<Draft, 'who' | 'via' | 'action' | 'details'> {
  /** The id of the incident, run or approval that it is about. */
  subject?: string | undefined;
  /** If it writes nothing it has done nothing, as when a click only opens a dialog. */
  onlyIfItWrites?: boolean;
}

const drafts = new WeakMap<Service, Draft>();
const logged = new WeakSet<object>();

/**
 * Hands `work` a service whose first transaction also stores the entry, so that the action and its entry commit
 * together. A transaction that returns a `Refusal` is not the action. Whatever `work` throws is logged afterwards.
 */
export async function audited<T>(
  service: Service,
  { subject, onlyIfItWrites, ...request }: AuditedRequest,
  work: (service: Service) => Promise<T>,
): Promise<T> {
  const draft: Draft = { ...request, outcome: 'done' };
  /** The outcome that the log has so far. */
  let stored = null as Draft['outcome'] | null;
  let isOver = false;
  const save = async (tx: Tx): Promise<void> => {
    const { outcome } = draft;
    if (isOver || outcome === stored) return;
    await saveAuditEntry(tx, entryOf(service, draft));
    tx.afterCommit(() => (stored = outcome));
  };
  const scoped = { ...service, store: endingWritesWith(service.store, save) };
  drafts.set(scoped, draft);
  try {
    if (subject) amendAudit(scoped, await aboutSubject(service.store, subject));
    const result = await work(scoped);
    // It changed something that is not in the database.
    if (stored !== draft.outcome && !onlyIfItWrites) await service.audit.keep(draft);
    return result;
  } catch (error) {
    // An error after the commit, as in making the reply, does not undo the action.
    if (error instanceof Refusal || stored !== 'done') {
      await service.audit.keep({ ...draft, outcome: outcomeOf(error, stored), reason: messageOf(error) });
    }
    if (error instanceof Error) logged.add(error);
    throw error;
  } finally {
    isOver = true;
  }
}

/** Adds to the entry what only the use case knows. A new `outcome` makes a further entry, with the next transaction. */
export function amendAudit(service: Service, { details, ...patch }: Partial<Draft>): void {
  const draft = drafts.get(service);
  if (draft) Object.assign(draft, patch, { details: { ...draft.details, ...details } });
}

export function isAudited(error: unknown): boolean {
  return error instanceof Error && logged.has(error);
}

function outcomeOf(error: unknown, stored: Draft['outcome'] | null): Draft['outcome'] {
  // The commit may have gone through before the connection was lost.
  if (error instanceof StoreUnavailable) return 'unknown';
  if (stored === 'begun') return 'failed';
  return error instanceof Refusal || stored === null ? 'refused' : 'failed';
}

function endingWritesWith(store: Store, last: (tx: Tx) => Promise<void>): Store {
  return {
    dialect: store.dialect,
    get damage() {
      return store.damage;
    },
    execute: (sql, parameters) => store.execute(sql, parameters),
    close: () => store.close(),
    write: (work) =>
      store.write(async (tx) => {
        const result = await work(tx);
        if (!(result instanceof Refusal)) await last(tx);
        return result;
      }),
  };
}
