// Prometheus, vmalert and Thanos Ruler post to this path when tocsin is listed as their Alertmanager.
import type { RequestHandler } from 'express';
import { NEEDS_ALERTMANAGER } from '../alerts/body.js';
import type { Service } from '../incidents/service.js';
import { sendJson } from './wire.js';

/** Under any `path_prefix`. */
export const ALERTMANAGER_PATH = /\/api\/v[12]\/alerts\/?$/;

/** They post again at every evaluation of a rule, and need no token to be answered here. */
const LOG_EVERY_MS = 60_000;

export function noAlertmanager({ clock, log }: Service): RequestHandler {
  let loggedAt = -Infinity;
  return (request, response) => {
    if (clock.monotonic() - loggedAt >= LOG_EVERY_MS) {
      loggedAt = clock.monotonic();
      log.error(`alerts are being lost: ${NEEDS_ALERTMANAGER}`, { from: request.socket.remoteAddress });
    }
    // Prometheus logs the status line, and nothing of the body.
    response.statusMessage = NEEDS_ALERTMANAGER;
    sendJson(response, 400, { error: NEEDS_ALERTMANAGER });
  };
}
