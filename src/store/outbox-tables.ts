import type { Content, MessageKind } from './message.js';
import type { Flag } from './tables.js';

/** A row of the outbox. */
export interface Message {
  incident_id: string;
  /** Its position in the incident's order. The card is 0. */
  seq: number;
  kind: MessageKind;
  /** The approval that it shows, or the `page_key` that it shares with an outage. */
  subject: string | null;
  /** For people to read: `log`, a chat room, or a webhook's host. */
  destination: string;
  /** The queue that it waits in, named by its channel. Empty if it was never queued. */
  lane: string;
  /** Lower goes first. */
  priority: number;
  status: 'pending' | 'delivered' | 'digested' | 'failed';
  created_at: number;
  /** Set while it waits to be sent or edited. */
  due_at: number | null;
  /** When `undelivered` is sent, if it is still pending then. */
  alarm_at: number | null;
  delivered_at: number | null;
  /** Raised when what it shows changes. */
  revision: number;
  /** Raised by each claim of an edit or a webhook. */
  attempts: number;
  /** A top-level post has already notified everyone in the room of it. */
  announced: Flag;
  /** Where it was posted, in a form that only its channel reads. */
  place: object | null;
  problem: { error: string } | null;
  content: Content;
}

export interface OutboxTables {
  outbox: Message;
  /** `epoch` is raised before and after each post. `sending` is the channel's own record of a post in flight. */
  outbox_lanes: { lane: string; epoch: number; sending: object | null };
}
