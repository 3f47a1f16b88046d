import type { Registry } from 'prom-client';
import { z } from 'zod';
import { parseOrRefuse } from '../../base/strict.js';
import type { Messaging } from '../../notify/start.js';
import type { DatabaseHealth } from '../../worker/database-health.js';
import type { Person } from '../../incidents/people.js';
import { Refusal } from '../../incidents/refusal.js';
import type { WorkerDeps } from '../../worker/active-run.js';
import type { Worker } from '../../worker/worker.js';
import type { ReplyName } from './replies/index.js';

export const MARKDOWN = 'text/markdown';

/** The running parts that requests can reach. */
export interface HttpDeps extends WorkerDeps {
  worker: Worker;
  database: DatabaseHealth;
  messaging: Messaging;
  registry: Registry;
}

export interface ParsedRequest<Input> extends HttpDeps {
  person: Person;
  /** The `:id` of the route. */
  id: string;
  /** The query of a GET, or the body of a POST. */
  input: Input;
}

export interface Endpoint<Input = unknown> {
  route: `${'GET' | 'POST'} /api/${string}`;
  summary: string;
  /** The name of a JSON reply, or the type of a text. */
  returns: ReplyName | typeof MARKDOWN;
  /** What the audit log calls a POST. By default the last word of its route. */
  action?: string;
  /** Of a success; 200 unless given. */
  status?: number;
  input: z.ZodType<Input>;
  answer(asked: ParsedRequest<Input>): Promise<unknown>;
}

export function endpoint<Input>(definition: Endpoint<Input>): Endpoint {
  return definition;
}

export const nothing = z.strictObject({});

/** An id or a pipeline's name. It becomes a query's parameter, and PostgreSQL rejects a NUL in text. */
export const name = z.string().regex(/^\P{Cc}*$/u, 'must hold no control characters');

export const paging = {
  limit: z.coerce.number().int().min(1).max(500).default(50),
  cursor: name.optional().describe('The `next` of the page before.'),
};

export function checked<Input>(schema: z.ZodType<Input>, raw: unknown): Input {
  return parseOrRefuse(schema, raw, (causes) => new Refusal('invalid', causes));
}
