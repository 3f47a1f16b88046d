// What Slack keeps in the outbox: its lanes' names, and the JSON that the store holds without reading.
import type { Message } from '../../../store/tables.js';

export const EDIT_LANE = 'edits';
/** Followed by the Slack channel. */
export const POST_LANE = 'slack:';

export interface Place {
  channel: string;
  ts: string;
}

/** A post that Slack may have taken. */
export interface Sending {
  /** Travels in the post's metadata. */
  id: string;
  at: number;
  channel: string;
  thread_ts: string | null;
  digest: boolean;
  announcement?: boolean;
  messages: Pick<Message, 'incident_id' | 'seq' | 'revision'>[];
}

export function placeOf(message: Message | undefined): Place | null {
  return (message?.place ?? null) as Place | null;
}
