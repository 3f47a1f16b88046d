// What an incident shares with the rest of its outage in the chat channel: a card, its thread, and the mentions.
import type { Line } from '../../base/lines.js';
import { canBeAcknowledged } from '../../incidents/attention.js';
import { isAnswered as wasAnswered } from '../../incidents/outages/answered.js';
import { roomOf } from '../../incidents/outages/membership.js';
import { type MessageKind, needsPerson, priorityOf } from '../../store/message.js';
import type { Outage } from '../../store/outage-tables.js';
import { findIncident } from '../../store/queries/incidents.js';
import { earliestMembers, findMember, moveToCard, saveMember, updateOutage } from '../../store/queries/outages.js';
import { touchCard, touchRequests } from '../../store/queries/outbox.js';
import type { Tx } from '../../store/store.js';
import type { Incident } from '../../store/tables.js';
import { authoredMentions, withoutMentionsOf } from '../text/authored-mentions.js';
import { MOST_NAMED, stillOpenLines } from '../text/outages.js';
import { type Cover, ROOM, sortCalls } from './calls.js';

const ALREADY_CALLED = 'Another incident of this outage has already called people, so they are not mentioned again.';
/** A request for approval always calls. It may be settled before anyone sees it, so it stands in for no other call. */
const ONCE: MessageKind[] = ['escalation', 'failure', 'abort', 'ending', 'unmatched'];

export interface Reply {
  lines: Line[];
  mention: string[];
  broadcast: boolean;
  /** It calls nobody, and the call that it rests on has been acknowledged or silenced, or is over. */
  isAnswered?: boolean;
}

export class SharedThread {
  constructor(
    private readonly tx: Tx,
    private readonly incident: Incident,
    /** Locked, and kept as it is stored. */
    private readonly outage: Outage,
  ) {}

  /** The incident whose card shows this one: itself, if it is the first in its room, or is not to be shown yet. */
  async card(opens: boolean): Promise<string> {
    const { tx, incident } = this;
    const member = await findMember(tx, { incident: incident.id });
    if (!member || member.card !== null || !opens) return member?.card ?? incident.id;
    const card = this.outage.cards.find(({ room }) => room === roomOf(incident))?.incident ?? incident.id;
    if (card === incident.id) await this.claimRoom();
    await saveMember(tx, { ...member, card });
    return card;
  }

  /** As the card's holder spells it. Two spellings would be two lanes, and both could post the card. */
  get channel(): string | undefined {
    return this.outage.cards.find(({ room }) => room === roomOf(this.incident))?.channel;
  }

  /** Retention has taken the incident that held the card, just before this one reopened. */
  async replaceCard(gone: string): Promise<void> {
    await moveToCard(this.tx, { from: gone, to: this.incident.id });
    await this.claimRoom();
  }

  /** Has whatever lists the outage's incidents edited by `due`, behind all that is urgent. */
  async updateLists(due: number): Promise<void> {
    const { tx, outage, incident } = this;
    const priority = priorityOf('reply', incident.rank);
    for (const card of outage.cards) await touchCard(tx, { incident: card.incident, due, priority });
    // Past this, each join would edit a growing number of requests. They link to the console, which is up to date.
    if (outage.size > MOST_NAMED + 1) return;
    const members = await earliestMembers(tx, { outage: outage.id, limit: outage.size });
    const incidents = members.map(({ incident_id }) => incident_id).filter((id) => id !== incident.id);
    await touchRequests(tx, { incidents, due, priority });
  }

  /** The reply without those whom the outage has called. If that is everyone, it stays in the thread. */
  async once(kind: MessageKind, reply: Reply, now: number, cover: Cover | null): Promise<Reply> {
    if (!ONCE.includes(kind) || this.incident.audience.mode === 'shadow') return reply;
    const people = [...reply.mention, ...authoredMentions(reply.lines), ...(reply.broadcast ? [ROOM] : [])];
    const { covered, calls } = sortCalls(this.outage, this.incident, { kind, people, now, cover });
    const isAnswered = await this.isAnyAnswered(covered.values());
    if (isAnswered && cover?.untilAnswered) return this.once(kind, reply, now, null);
    const callsSomeone = people.some((person) => !covered.has(person));
    if (callsSomeone) await this.update({ calls });
    if (covered.size === 0) return reply;
    return {
      isAnswered: isAnswered && !callsSomeone,
      lines: [
        ...withoutMentionsOf([...covered.keys()], reply.lines),
        ...(needsPerson(kind) && !callsSomeone ? [[ALREADY_CALLED]] : []),
      ],
      mention: reply.mention.filter((person) => !covered.has(person)),
      broadcast: reply.broadcast && callsSomeone,
    };
  }

  /** Without these, the end of one incident reads as the end of the outage. */
  stillOpen(kind: MessageKind): Line[] {
    return kind === 'resolved' ? stillOpenLines(this.outage) : [];
  }

  private async isAnyAnswered(callers: Iterable<string>): Promise<boolean> {
    for (const id of new Set(callers)) {
      const caller = await findIncident(this.tx, { id });
      if (!caller || !canBeAcknowledged(caller) || wasAnswered(caller)) return true;
    }
    return false;
  }

  private claimRoom(): Promise<void> {
    const own = { room: roomOf(this.incident), incident: this.incident.id, channel: this.incident.audience.channel };
    return this.update({ cards: [...this.outage.cards.filter(({ room }) => room !== own.room), own] });
  }

  private update(patch: Partial<Outage>): Promise<void> {
    Object.assign(this.outage, patch);
    return updateOutage(this.tx, this.outage.id, patch);
  }
}
