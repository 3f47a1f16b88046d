// An outage calls each person once. These are the times when it calls again.
import type { Config } from '../../config/types.js';
import type { IncidentEvent } from '../../incidents/events.js';
import { callRank } from '../../incidents/outages/answered.js';
import { roomOf } from '../../incidents/outages/membership.js';
import { type MessageKind, needsPerson } from '../../store/message.js';
import type { Outage } from '../../store/outage-tables.js';
import type { Incident } from '../../store/tables.js';

/** Whoever was called longer ago than this may have stopped looking. */
const CALL_LASTS_MS = 3_600_000;
/** Templates can name any number of people. Past this, the earliest are forgotten, and so may be named again. */
const MOST_CALLS = 200;

/** `acted`: a run that sent a side effect has ended. `unattended`: nobody has acknowledged it in time, or its page failed. */
export type Occasion = 'acted' | 'unattended' | 'usual';

export function occasionOf(event: IncidentEvent): Occasion {
  if (['unattended', 'critical_unattended', 'untriaged'].includes(event.kind)) return 'unattended';
  return event.kind === 'run_ended' && event.report.sideEffects.length > 0 ? 'acted' : 'usual';
}

/** For how long another incident's call makes this one needless. */
export interface Cover {
  ms: number;
  /** And only until that call is acknowledged, silenced or over. */
  untilAnswered: boolean;
}

/** Null if no other call will do. */
export function coverFor({ correlate }: Config, kind: MessageKind, occasion: Occasion): Cover | null {
  if (kind === 'approval' || (occasion === 'acted' && needsPerson(kind))) return null;
  if (occasion !== 'unattended') return { ms: CALL_LASTS_MS, untilAnswered: false };
  // The timers of an outage's incidents run out within its window of each other, and call once between them.
  // Each runs out only once, so it cannot rest on a call that people have already dealt with.
  return { ms: (correlate?.within_seconds ?? 0) * 1000, untilAnswered: true };
}

/** Stands for everyone who sees a message at the top level of the room. */
export const ROOM = 'room';

/** Which of `people` another incident, no less severe, has called, each with its id; and the outage's calls with the rest added. */
export function sortCalls(
  outage: Outage,
  incident: Incident,
  { kind, people, now, cover }: { kind: MessageKind; people: string[]; now: number; cover: Cover | null },
): { covered: Map<string, string>; calls: Outage['calls'] } {
  const rank = callRank(incident);
  const covered = new Map<string, string>();
  const calls = new Map(outage.calls.map((call) => [call.who, call]));

  for (const person of new Set(people)) {
    const name = person.replace(/^@/, '');
    // `here` is other people in each room, and a mention in passing is no call for help.
    const who = [needsPerson(kind) ? '' : kind, name, /^[a-z]/.test(name) ? roomOf(incident) : ''].join(':');
    const earlier = calls.get(who);
    const stands = earlier && cover && Math.abs(now - earlier.at) <= cover.ms && outage.open_count > 0;
    if (stands && earlier.incident !== incident.id && earlier.rank <= rank) covered.set(person, earlier.incident);
    else calls.set(who, { who, incident: incident.id, rank, at: now });
  }
  return { covered, calls: [...calls.values()].slice(-MOST_CALLS) };
}
