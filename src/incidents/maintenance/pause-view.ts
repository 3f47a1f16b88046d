import { isoTime } from '../../base/text.js';
import { countHolds, holdsOfIncident } from '../../store/queries/pauses.js';
import type { Pause } from '../../store/calendar-tables.js';
import type { Incident } from '../../store/tables.js';
import type { Service } from '../service.js';
import { isInForce, isOver } from './pauses.js';

interface PauseView extends Pick<Pause, 'id' | 'pipeline' | 'matchers'> {
  status: 'upcoming' | 'active' | 'ended';
  starts_at: string;
  ends_at: string | null;
  reason: string | null;
  by: string;
}

/** Its matchers are stored as they were typed, since they decide. */
export function shownPause(pause: Pause, { masker }: Pick<Service, 'masker'>): Pause {
  return { ...pause, matchers: pause.matchers.map(masker.text) };
}

export function pauseView(pause: Pause, service: Service): PauseView {
  const { id, pipeline, matchers, starts_at, ends_at, origin } = shownPause(pause, service);
  const now = service.clock.now();
  return {
    id,
    status: isOver(pause, now) ? 'ended' : isInForce(pause, now) ? 'active' : 'upcoming',
    pipeline,
    matchers,
    starts_at: isoTime(starts_at),
    ends_at: isoTime(ends_at),
    ...origin,
  };
}

/** Those in force and to come, the earliest first, each with the number of incidents that it has held. */
export async function listPauses(service: Service): Promise<(PauseView & { incidents: number })[]> {
  const { store, clock, pauses } = service;
  await pauses.refresh(store);
  const present = pauses.all.filter((pause) => !isOver(pause, clock.now()));
  const counts = new Map((await countHolds(store, {})).map(({ pause_id, count }) => [pause_id, count]));
  return present.map((pause) => ({ ...pauseView(pause, service), incidents: counts.get(pause.id) ?? 0 }));
}

/** The pauses in force that have kept something from happening in this incident. */
export async function pausesHolding(service: Service, incident: Incident): Promise<Pause[]> {
  const { store, clock, pauses } = service;
  const inForce = incident.status === 'open' ? pauses.of(incident.pipeline, clock.now()) : [];
  const holds = inForce.length > 0 ? await holdsOfIncident(store, { incident: incident.id }) : [];
  return inForce
    .filter(({ id }) => holds.some(({ pause_id }) => pause_id === id))
    .map((pause) => shownPause(pause, service));
}
