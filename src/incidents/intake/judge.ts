import type { ListedAlert } from '../../alerts/listed-alert.js';
import type { StoredAlert, Tables } from '../../store/tables.js';
import { hasNoOwnStart } from './late-bodies.js';

/** What a body says of an alert that an open incident already holds. */
export type Judgement =
  | 'repeat'
  /** It fires again after its resolve, or has begun anew with no resolve sent. */
  | 'fires_anew'
  /** It was missing from earlier bodies, as when silenced. */
  | 'reported_again'
  | 'stopped'
  /** The resolve is of an earlier episode, so the whole body is out of date. */
  | 'stale_resolve';

export function judge(
  known: Pick<StoredAlert, 'status' | 'latest_start'>,
  lastResolve: Tables['resolves'] | undefined,
  listed: ListedAlert,
  rerunAfterMs: number,
): Judgement {
  const { firing, startsAt, endsAt } = listed;
  const latestStart = known.latest_start;
  if (!firing) {
    if (known.status === 'resolved') return 'repeat';
    const notBefore = hasNoOwnStart(listed) ? (lastResolve?.ended_at ?? null) : latestStart;
    return endsAt !== null && notBefore !== null && endsAt < notBefore ? 'stale_resolve' : 'stopped';
  }
  // Replicas of a sender disagree on the start by a little.
  const restarted = startsAt !== null && latestStart !== null && startsAt - latestStart > rerunAfterMs;
  if (restarted || known.status === 'resolved') return 'fires_anew';
  return known.status === 'unreported' ? 'reported_again' : 'repeat';
}
