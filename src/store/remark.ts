import type { Cost } from '../engine/cost/cost.js';
import type { Work } from '../engine/executor.js';

/** Something that a person has written about an incident. */
export interface Remark {
  id: string;
  incident_id: string;
  /** The same in each delivery of it. Of a hint, the id of its run. */
  key: string;
  /** `refused` is a question that was turned away. It is kept so that a repeated delivery gets no second reply. */
  kind: 'question' | 'refused' | 'note' | 'hint';
  created_at: number;
  /** `inThread`: it was written in the chat channel, and is answered there. */
  said: { by: string; text: string; inThread?: boolean };
  /** How often the agent has been set to work on a question. */
  attempts: number;
  /** Null while a question waits, and for the other kinds. */
  answer: Answer | null;
}

/** It has the agent's `text`, or else the `problem` that kept it from answering. */
export interface Answer extends Pick<Work, 'model' | 'usage' | 'toolCalls' | 'cutShort'> {
  at: number;
  text?: string;
  problem?: string;
  cost?: Cost;
}
