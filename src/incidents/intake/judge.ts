import type { ListedAlert } from '../../alerts/listed-alert.js';
import type { StoredAlert } from '../../store/tables.js';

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
  { firing, startsAt, endsAt }: ListedAlert,
  rerunAfterMs: number,
): Judgement {
  const latestStart = known.latest_start;
  if (!firing) {
    if (known.status === 'resolved') return 'repeat';
    return endsAt !== null && latestStart !== null && endsAt < latestStart ? 'stale_resolve' : 'stopped';
  }
  // Replicas of a sender disagree on the start by a little.
  const restarted = startsAt !== null && latestStart !== null && startsAt - latestStart > rerunAfterMs;
  if (restarted || known.status === 'resolved') return 'fires_anew';
  return known.status === 'unreported' ? 'reported_again' : 'repeat';
}
