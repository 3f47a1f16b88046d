import { z } from 'zod';
import type { Person } from '../../incidents/people.js';
import type { HttpDeps } from '../api/endpoint.js';
import type { Html } from './html.js';

/** A signed-in operator's request for a page. */
export interface PageRequest extends HttpDeps {
  /** A page offers only what `may(reader, action)` allows. */
  reader: Person;
  /** The `:id` of the route. */
  id: string;
  /** Not checked yet. */
  query: unknown;
}

export interface Page {
  title: string;
  body: Html;
  /** Little on it can change, so it is asked for again less often. */
  isSettled?: boolean;
  /** Where its live updates come from, if not from its own address. */
  updateFrom?: string | undefined;
}

export const pageNumber = z.coerce.number().int().min(1).max(1_000_000).default(1);
