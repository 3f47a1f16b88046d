import { Router } from 'express';
import type { HttpDeps } from './api/endpoint.js';
import { sendJson } from './wire.js';

/** Anyone may ask, so the cause is left to the status and the log. */
const UNREADY = { down: 'alerts cannot be stored', damaged: 'the database is damaged' };

export function health({ database }: HttpDeps, stopping: AbortSignal): Router {
  return Router()
    .get('/healthz', (_request, response) => sendJson(response, 200, { status: 'ok' }))
    .get('/readyz', async (_request, response) => {
      if (stopping.aborted) return sendJson(response, 503, { error: 'shutting down' });
      const { state } = await database.check();
      if (state === 'ok') sendJson(response, 200, { status: 'ready' });
      else sendJson(response, 503, { error: UNREADY[state] });
    });
}
