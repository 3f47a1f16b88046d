// Makes the rows of the audit log: masked, and of a bounded size.
import { newId } from '../../base/ids.js';
import { brief } from '../../base/lines.js';
import { hideLookalikes } from '../../base/lookalikes.js';
import { truncate } from '../../base/text.js';
import { mapStrings, mapValues } from '../../base/values.js';
import type { AuditEntry } from '../../store/audit-entry.js';
import { findApproval } from '../../store/queries/approvals.js';
import { findIncident } from '../../store/queries/incidents.js';
import { findRun } from '../../store/queries/runs.js';
import type { Db } from '../../store/store.js';
import type { Incident, Run } from '../../store/tables.js';
import type { Service } from '../service.js';

const MOST_FIELDS = 30;
const LONGEST_NAME = 200;
const LONGEST_REASON = 500;
/** Of all the details of an entry. Anyone can cause a refusal, so it gets less room. */
const DETAIL_CHARS = { refused: 1000, other: 16_000 };

type Columns = Pick<AuditEntry, 'pipeline' | 'incident_id' | 'run_id'>;

/** What an entry is about. */
type About = Partial<Columns & Pick<AuditEntry['facts'], 'title' | 'labels'>>;

export interface Draft extends About, Pick<AuditEntry, 'who' | 'action' | 'outcome'> {
  via: AuditEntry['facts']['via'];
  reason?: string | null | undefined;
  details?: Record<string, unknown> | undefined;
}

/** The entries from this time on have ids that sort after it. */
export function idAt(time: number): string {
  return Math.max(0, Math.floor(time)).toString(16).padStart(12, '0');
}

export function entryOf({ clock, masker }: Pick<Service, 'clock' | 'masker'>, draft: Draft): AuditEntry {
  const at = Math.floor(clock.now());
  const { outcome, via, title, labels = {}, reason, details = {} } = draft;
  const room = DETAIL_CHARS[outcome === 'refused' ? outcome : 'other'];
  return {
    id: `${idAt(at)}-${newId()}`,
    at,
    who: draft.who && asColumn(draft.who),
    action: asColumn(masker.credentials(draft.action)),
    outcome,
    pipeline: draft.pipeline ?? null,
    incident_id: draft.incident_id ?? null,
    run_id: draft.run_id ?? null,
    count: 1,
    facts: {
      via,
      title: title ? brief(masker.text(title), LONGEST_NAME) : null,
      labels: fitted(masker.value(labels), DETAIL_CHARS.refused),
      reason: reason ? truncate(masker.evidence(reason), LONGEST_REASON) : null,
      details: fitted(
        mapStrings(masker.value(details), (text) => hideLookalikes(text)),
        room,
      ),
    },
  };
}

/** PostgreSQL rejects a NUL in text. */
function asColumn(text: string): string {
  return truncate(text, LONGEST_NAME).replace(/\p{Cc}/gu, ' ');
}

/** If it is all too long, each value that is over its share becomes the start of its text. */
function fitted<Value>(record: Record<string, Value>, room: number): Record<string, Value | string> {
  if (JSON.stringify(record).length <= room) return record;
  const fields = Object.entries(record).slice(0, MOST_FIELDS);
  const share = Math.floor(room / fields.length);
  return mapValues(Object.fromEntries(fields.map(([name, value]) => [truncate(name, 60), value])), (value) => {
    const text = typeof value === 'string' ? value : JSON.stringify(value ?? null);
    return text.length <= share ? value : truncate(text, share);
  });
}

export function aboutIncident({ id, pipeline, headline }: Incident, run?: Pick<Run, 'id'>): About {
  return { incident_id: id, run_id: run?.id ?? null, pipeline, title: headline.title, labels: headline.labels };
}

/** `id` is that of an incident, a run or an approval. Anything else is only named. */
export async function aboutSubject(db: Db, id: string): Promise<About & Pick<Draft, 'details'>> {
  const approval = await findApproval(db, { id });
  const run = await findRun(db, { id: approval?.run_id ?? id });
  const incident = await findIncident(db, { id: run?.incident_id ?? id });
  if (!incident) return { details: { id } };
  return { ...aboutIncident(incident, run), details: approval && { approval: id, step: approval.request.step } };
}
