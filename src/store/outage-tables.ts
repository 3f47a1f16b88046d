// The tables of `correlate`. Whatever changes them locks an incident first, and then its outage.
import type { Labels } from '../alerts/alert.js';
import type { NewMessage } from './queries/outbox.js';
import type { Flag } from './tables.js';

export interface Outage {
  /** That of its first incident. */
  id: string;
  /** A hash of its labels. Null once a later outage has the same. */
  key: string | null;
  /** Those of `correlate.by` that its incidents have. */
  labels: Labels;
  joins_until: number;
  size: number;
  open_count: number;
  /** When its last incident closed. Null while any is open. */
  closed_at: number | null;
  /** Raised each time that an incident joins it, or needs a new acknowledgement. */
  revision: number;
  /** The revision at which it last fired again after all of it had closed. */
  reopened_revision: number;
  /** From 1. Each round has a `page_key` of its own. */
  page_round: number;
  /** For each chat room, the incident whose card stands for the outage there, and how that one spells the room. */
  cards: { room: string; incident: string; channel: string }[];
  calls: Call[];
}

/** Someone was mentioned, or a room disturbed, for an incident of this rank. */
export interface Call {
  who: string;
  incident: string;
  rank: number;
  at: number;
}

/** In the order in which a short list takes them. */
export const MEMBER_STATES = { unacknowledged: 0, acknowledged: 1, closed_badly: 2, closed: 3 } as const;

/** An incident's place in its outage. It repeats what lists are ordered by, so that none reads the whole outage. */
export interface Member {
  incident_id: string;
  outage_id: string;
  /** When its first alert began to fire. */
  began_at: number;
  state: (typeof MEMBER_STATES)[keyof typeof MEMBER_STATES];
  rank: number;
  /** A hash of its room and its `mention`. */
  team: string;
  /** The outage's, when it last needed a new acknowledgement. */
  revision: number;
  /** The incident whose card and thread it uses. Null while it has none, as when `quiet`. */
  card: string | null;
}

/** One team's incidents have been sent to one pager under one key. */
export interface Page {
  outage_id: string;
  page_key: string;
  /** The pipeline, if that has webhooks of its own. Empty for the config's. */
  pager: string;
  team: string;
  /** Of the most severe. */
  rank: number;
  paged_at: number;
  acknowledged: Flag;
}

/** An `acknowledged` or `resolved` webhook that would end a page which other incidents still need. */
export interface HeldWebhook {
  outage_id: string;
  /** Those that wait for the same thing are released together. */
  waits_for: string;
  /** Those that say the same have one key, and are sent once. */
  key: string;
  message: NewMessage;
}

export interface OutageTables {
  outages: Outage;
  outage_members: Member;
  outage_pages: Page;
  held_webhooks: HeldWebhook;
}
