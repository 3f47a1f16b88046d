import type { ErrorRequestHandler } from 'express';
import { BadBody } from '../alerts/body.js';
import { messageOf } from '../base/text.js';
import { Refusal } from '../incidents/refusal.js';
import type { Service } from '../incidents/service.js';
import { StoreUnavailable } from '../store/store.js';
import { Unauthorized } from './auth.js';
import { sendJson } from './wire.js';

const REFUSALS: Record<Refusal['kind'], number> = {
  invalid: 400,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  upstream: 502,
};

/** The status and the words for whatever a request threw. */
export function explain(error: unknown): { status: number; message: string } {
  const message = messageOf(error);
  if (error instanceof Refusal) return { status: REFUSALS[error.kind], message };
  if (error instanceof BadBody) return { status: 400, message };
  if (error instanceof Unauthorized) return { status: 401, message };
  // Never 429: Alertmanager retries at once only after a 5xx.
  if (error instanceof StoreUnavailable) return { status: 503, message: `cannot store right now: ${message}` };
  // Express and its body parser mark the client's faults.
  const { status, limit } = Object(error) as { status?: unknown; limit?: number };
  if (status === 413) return { status, message: `the body is larger than the limit of ${String(limit)} bytes` };
  if (typeof status === 'number' && status >= 400 && status < 500) return { status, message };
  return { status: 500, message: 'tocsin has a bug; its log has the details' };
}

export function answerError({ log, masker }: Service): ErrorRequestHandler {
  return (error, request, response, next) => {
    if (response.headersSent) return next(error);
    const { status, message } = explain(error);
    const fields = { method: request.method, path: request.path, status };
    if (status === 500) log.error(messageOf(error), { ...fields, stack: (error as Error).stack });
    // A sender shows the error to nobody, so this log line may be the only sign that its alerts are being lost.
    else if (status > 500 || request.path === '/webhook') log.warn(`refused a request: ${message}`, fields);
    if (status === 401) response.setHeader('www-authenticate', 'Bearer realm="tocsin"');
    sendJson(response, status, { error: masker.text(message) });
  };
}
