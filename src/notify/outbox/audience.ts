// Whom a message disturbs. `tocsin test` follows these rules too.
import { type MessageKind, needsPerson, type Urgency } from '../../store/message.js';
import type { Incident } from '../../store/tables.js';
import { type Composed, reachesSomeone } from '../text/compose.js';

export function urgencyOf(kind: MessageKind): Urgency {
  return kind === 'approval' ? kind : needsPerson(kind) ? 'escalation' : 'card';
}

/** A `quiet` incident gets no card, and so no thread, until it needs a person. */
export function opensThread({ audience, no_run }: Readonly<Incident>, urgency: Urgency): boolean {
  return (
    !audience.quiet || (no_run !== null && no_run !== 'paused') || urgency === 'approval' || urgency === 'escalation'
  );
}

/** It pages or names somebody. One that is only posted, or only logged, may never be read. */
export function callsSomeone(message: Composed, incident: Incident, hasChat: boolean): boolean {
  if (!needsPerson(message.kind) || (message.channel === 'chat' && !hasChat)) return false;
  return reachesSomeone(message) || (message.channel === 'chat' && mentionFor(message, incident).length > 0);
}

export function mentionFor({ kind, mention }: Pick<Composed, 'kind' | 'mention'>, { audience }: Incident): string[] {
  return needsPerson(kind) && audience.mode !== 'shadow' ? (mention ?? audience.mention) : [];
}
