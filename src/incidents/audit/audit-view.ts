import type { Masker } from '../../base/masker.js';
import { isoTime } from '../../base/text.js';
import { mapStrings } from '../../base/values.js';
import { comparable, OPERATOR } from '../../pipeline/people.js';
import type { AuditEntry } from '../../store/audit-entry.js';
import { auditPage } from '../../store/queries/audit.js';
import type { ListPage } from '../../store/queries/lists.js';
import { authorize, chatPerson, type Person } from '../people.js';
import type { Service } from '../service.js';
import { idAt } from './entry.js';

export type AuditView = Omit<AuditEntry, 'at' | 'facts'> & AuditEntry['facts'] & { at: string };

type AuditQuery = Partial<
  Record<'who' | 'action' | 'outcome' | 'pipeline' | 'incident' | 'run' | 'cursor', string | undefined> &
    Record<'since' | 'until', number | undefined>
> & { limit: number };

export async function readAudit(service: Service, reader: Person, query: AuditQuery): Promise<ListPage<AuditView>> {
  await authorize(service, reader, 'read_audit');
  const { who, action, outcome, pipeline, incident, run, since, until, cursor, limit } = query;
  // A database that takes no writes can still be read.
  await Promise.allSettled([service.audit.flush()]);
  const { items, next } = await auditPage(service.store, {
    who: who === undefined ? undefined : idsOfPerson(service, who),
    equal: { action, outcome, pipeline, incident_id: incident, run_id: run },
    from: since === undefined ? undefined : idAt(since),
    before: [cursor, until === undefined ? undefined : idAt(until)].flatMap((id) => id ?? []),
    limit,
  });
  return { items: items.map((entry) => auditView(entry, service.masker)), next };
}

/** An operator is logged under the id that they acted with. Pages name one without the prefix. */
function idsOfPerson({ config }: Service, who: string): string[] {
  return [who, comparable(who), OPERATOR + who].flatMap((id) => chatPerson(config, id).ids);
}

/** Masked again, for what has become known as a secret since. */
function auditView({ at, facts, ...columns }: AuditEntry, { credentials }: Masker): AuditView {
  return { ...columns, at: isoTime(at), ...mapStrings(facts, credentials, credentials) };
}
