import { SEVERITIES } from '../alerts/severity.js';
import type { Draft } from '../pipeline/request/config-template.js';
import type { Notification } from '../pipeline/types.js';
import type { Line } from '../base/lines.js';

export type MessageKind =
  | 'card'
  | 'approval'
  /** What the `approval` entry adds to the thread. */
  | 'note'
  | 'escalation'
  | 'failure'
  | 'abort'
  | 'ending'
  | 'joined'
  | 'reopened'
  | 'still_firing'
  | 'unreported'
  | 'resolved'
  | 'acted'
  /** To a question that was asked in the thread. */
  | 'answer'
  | 'acknowledged'
  | 'unmatched'
  | 'undelivered'
  | 'webhook_failed';

export interface Content {
  channel: Notification['channel'];
  /** The first says what happened; the rest come in order of importance, since a channel may not have room for all. */
  lines: Line[];
  mention?: string[];
  /** Shown at the top level as well as in the thread. */
  broadcast?: boolean;
  /** In shadow mode not even a template's own mentions are live. */
  shadow?: boolean;
  request?: Draft;
  /** Of a run's ending: its verdict can be marked there. */
  run_id?: string | undefined;
  /** Of a webhook. Without one, it is the incident's first. */
  page_key?: string;
  /** Of a card: its graph in words, the channel's id for its image, and how often the channel has refused that. */
  graph?: { text: string; image?: string; refusals?: number };
}

const URGENCIES = ['approval', 'escalation', 'card', 'reply'] as const;
export type Urgency = (typeof URGENCIES)[number];

/** Lower goes first: by urgency, then by the incident's severity. Approvals go in the order they were asked. */
export function priorityOf(urgency: Urgency, rank = 0): number {
  return URGENCIES.indexOf(urgency) * SEVERITIES.length + (urgency === 'approval' ? 0 : rank);
}

export const PRIORITIES = Array.from({ length: URGENCIES.length * SEVERITIES.length }, (_, priority) => priority);

/** These name `mention`, and break a pipeline's `quiet`. */
export function needsPerson(kind: MessageKind): boolean {
  return kind === 'approval' || kind === 'escalation' || kind === 'failure';
}

/** These update a page that is already open, so they go after it and under its key. */
export function followsPage(kind: MessageKind): boolean {
  return kind === 'acknowledged' || kind === 'resolved';
}

/** A request for approval that is still open. A settled one is no longer broadcast. */
export function awaitsDecision({ kind, content }: { kind: MessageKind; content: Content }): boolean {
  return kind === 'approval' && content.broadcast === true;
}
