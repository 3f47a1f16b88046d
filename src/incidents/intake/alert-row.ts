import type { Alert } from '../../alerts/alert.js';
import type { ListedAlert } from '../../alerts/listed-alert.js';
import { severityRank } from '../../alerts/severity.js';
import type { Change } from '../change-incident.js';
import type { KnownAlert } from '../../store/queries/incidents.js';
import type { Flag, StoredAlert, Tables } from '../../store/tables.js';
import { doubtOf, startAfter } from './late-bodies.js';

export interface Arrival {
  key: string;
  listed: ListedAlert;
  /** As it may be stored; routing reads the listed one. */
  alert: Alert;
  /** The body says that it comes from the Alertmanager at `alertmanager.url`. */
  isHeld: boolean;
}

/** What was stored of an alert before this body. */
export interface History {
  known: KnownAlert | undefined;
  resolve: Tables['resolves'] | undefined;
}

/** The alert's row in this incident, once a body of `group` has listed it. */
export function alertRow(
  { incident, now }: Change,
  group: string,
  { key, listed, alert, isHeld }: Arrival,
  { known, resolve }: History,
  needsRun: boolean,
): StoredAlert {
  const doubted_at = listed.firing ? doubtOf(listed, known, resolve, now) : null;
  const isConfirmed = listed.firing && doubted_at === null && (known?.doubted_at ?? null) !== null;
  const latestStart = Math.max(listed.startsAt ?? 0, known?.latest_start ?? 0) || null;
  const is_news: Flag = needsRun ? 1 : (known?.is_news ?? 0);
  return {
    incident_id: incident.id,
    key,
    is_latest: 1,
    status: listed.firing ? 'firing' : 'resolved',
    doubted_at,
    held_at: isHeld ? now : (known?.held_at ?? null),
    is_foreign: isHeld || needsRun ? 0 : (known?.is_foreign ?? 0),
    listed_by: incident.group_key === group ? null : group,
    latest_start: isConfirmed ? startAfter(resolve, latestStart) : latestStart,
    is_news,
    rank: severityRank(alert.labels.severity),
    alert,
  };
}
