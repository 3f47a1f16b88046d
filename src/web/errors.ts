import type { ErrorRequestHandler, Request } from 'express';
import { BadBody } from '../alerts/body.js';
import { messageOf } from '../base/text.js';
import { isAudited } from '../incidents/audit/audited.js';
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

export function wayIn({ originalUrl }: Request): 'api' | 'webhook' | 'console' {
  if (/^\/webhook\b/i.test(originalUrl)) return 'webhook';
  return /^\/(?:api|metrics)\b/i.test(originalUrl) ? 'api' : 'console';
}

export function answerError({ log, masker, audit }: Service): ErrorRequestHandler {
  return async (error, request, response, next) => {
    if (response.headersSent) return next(error);
    const { status, message } = explain(error);
    const fields = { method: request.method, path: request.path, status };
    if (status === 500) log.error(messageOf(error), { ...fields, stack: (error as Error).stack });
    // A sender shows the error to nobody, so this log line may be the only sign that its alerts are being lost.
    else if (status > 500 || request.path === '/webhook') log.warn(`refused a request: ${message}`, fields);
    if ((status === 401 || status === 403) && !isAudited(error)) {
      const details = { request: `${request.method} ${request.path}`, address: request.socket.remoteAddress };
      const via = wayIn(request);
      await audit.keep({ who: null, via, action: 'authenticate', outcome: 'refused', reason: message, details });
    }
    if (status === 401) response.setHeader('www-authenticate', 'Bearer realm="tocsin"');
    sendJson(response, status, { error: masker.text(message) });
  };
}
