import type { RequestHandler } from 'express';
import { readBody } from '../alerts/body.js';
import { ingestBody } from '../incidents/intake/index.js';
import type { Service } from '../incidents/service.js';
import type { Auth } from './auth.js';
import { explain } from './errors.js';
import { bodyReader, sendJson } from './wire.js';

export function webhook(service: Service, auth: Auth): RequestHandler {
  const { clock, watcher } = service;
  const read = bodyReader(service.config.server.max_body_bytes);
  return async (request, response) => {
    const [began, now] = [clock.monotonic(), clock.now()];
    let status = 202;
    try {
      const senderOf = auth.sender(request.headers, now);
      const bytes = await read(request, response);
      sendJson(response, status, { incidents: await ingestBody(service, senderOf(bytes), readBody(bytes, now)) });
    } catch (error) {
      status = explain(error).status;
      throw error;
    } finally {
      watcher.webhookAnswered(status, (clock.monotonic() - began) / 1000);
    }
  };
}
