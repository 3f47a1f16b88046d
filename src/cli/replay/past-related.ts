import { sleep } from '../../base/clock.js';
import type { VirtualClock } from '../../base/virtual-clock.js';
import { RELATED } from '../../engine/entries/read-related.js';
import type { Host } from '../../engine/host.js';
import type { RecordedEvent } from '../../engine/recording.js';
import type { RelatedIncident } from '../../engine/related.js';

/** Each time that the run found `related` changed. */
export function changesOfRelated(events: readonly RecordedEvent[]): RecordedEvent<RelatedIncident[]>[] {
  return events.filter(({ what }) => what === RELATED) as RecordedEvent<RelatedIncident[]>[];
}

/** Gives an entry what it read in the run. Any other gets the latest that the run knew by then. */
export function pastRelated(events: readonly RecordedEvent[], clock: VirtualClock): NonNullable<Host['related']> {
  const changes = changesOfRelated(events);
  let givenAt = 0;
  return async (path, rounds) => {
    const own = changes.find((each) => each.step === path && each.rounds === rounds.join('.'));
    if (own && own.at > clock.now()) await sleep(clock, own.at - clock.now());
    const change = own ?? changes.findLast(({ at }) => at > givenAt && at <= clock.now());
    givenAt = change?.at ?? givenAt;
    return change?.value;
  };
}
