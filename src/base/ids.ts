import { v7 } from 'uuid';

/** Ids sort by the time they were made, which lists and their cursors rely on. */
export function newId(): string {
  return v7();
}

export const newestFirst = (a: { id: string }, b: { id: string }): number => (a.id < b.id ? 1 : -1);
