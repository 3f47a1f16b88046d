// A firing body can arrive after the resolve that followed it, and a real second outage can carry the old start.
import type { ListedAlert } from '../../alerts/listed-alert.js';
import { lastResolves, saveResolves } from '../../store/queries/resolves.js';
import type { Tx } from '../../store/store.js';
import type { StoredAlert, Tables } from '../../store/tables.js';

type Resolve = Tables['resolves'];
type Known = Pick<StoredAlert, 'status' | 'latest_start' | 'doubted_at'>;

/** A sender's replicas each send a notification, and the copies arrive within this of each other. */
const CONFIRM_AFTER_MS = 60_000;

/** Alertmanager takes the end for the start of an alert that is posted with only an end. While it fires, that lies ahead. */
export function hasNoOwnStart({ firing, startsAt, endsAt }: ListedAlert): boolean {
  return !firing && startsAt !== null && startsAt === endsAt;
}

/** Stores the body's resolves, and gives the earlier ones of its alerts, where those can matter. */
export async function recordResolves(
  tx: Tx,
  arrivals: { key: string; listed: ListedAlert }[],
  known: ReadonlyMap<string, Known>,
  now: number,
): Promise<Map<string, Resolve>> {
  const isSure = (row: Known | undefined): boolean => row?.status === 'firing' && row.doubted_at === null;
  const keys = arrivals
    .filter(({ key, listed }) => !isSure(known.get(key)) || hasNoOwnStart(listed))
    .map(({ key }) => key);
  const earlier = keys.length > 0 ? await lastResolves(tx, { keys }) : [];
  const ended = arrivals.filter(({ listed }) => !listed.firing).map(({ key, listed }) => resolveOf(key, listed, now));
  await saveResolves(tx, ended);
  return new Map(earlier.map((row) => [row.key, row]));
}

/** A sender lists a resolve once, so a body that lists it again is another replica's copy or a retry. */
export function repeatsResolve(
  { firing, startsAt }: ListedAlert,
  known: Known | undefined,
  resolve: Resolve | undefined,
): boolean {
  if (firing || (known && known.status !== 'resolved')) return false;
  return resolve ? (startsAt ?? 0) <= resolve.ended_at : known !== undefined;
}

/** A resolve cannot have ended in the future, but it ended after it began, even where this clock has not got there. */
function resolveOf(key: string, { startsAt, endsAt }: ListedAlert, now: number): Resolve {
  return { key, ended_at: Math.max((startsAt ?? 0) + 1, Math.min(endsAt ?? now, now)), seen_at: now };
}

/** The `doubted_at` of an alert that a body lists as firing. `known` is its row, if an incident has held it. */
export function doubtOf(
  { startsAt }: ListedAlert,
  known: Known | undefined,
  resolve: Resolve | undefined,
  now: number,
): number | null {
  const since = known?.doubted_at ?? null;
  if (since !== null && now - since > CONFIRM_AFTER_MS) return null;
  if (startsAt === null) return since ?? (resolve && now - resolve.seen_at <= CONFIRM_AFTER_MS ? now : null);
  const wasResolved = since !== null || known?.status === 'resolved';
  const oldStart = wasResolved && startsAt <= (known?.latest_start ?? 0);
  return oldStart || (resolve && startsAt < resolve.ended_at) ? (since ?? now) : null;
}

/** The `latest_start` of an alert known to fire since this resolve, so that another copy of the resolve is stale. */
export function startAfter(resolve: Resolve | undefined, latestStart: number | null): number | null {
  return resolve ? Math.max(latestStart ?? 0, resolve.ended_at + 1) : latestStart;
}
