import type { RequestHandler } from 'express';
import { readBody } from '../alerts/body.js';
import { takeBody } from '../incidents/intake.js';
import type { Service } from '../service/service.js';
import type { Auth } from './auth.js';
import { bodyReader, sendJson } from './wire.js';

export function webhook(service: Service, auth: Auth): RequestHandler {
  const read = bodyReader(service.config.server.max_body_bytes);
  return async (request, response) => {
    const senderOf = auth.sender(request.headers, service.clock.now());
    const bytes = await read(request, response);
    const incidents = await takeBody(service, senderOf(bytes), readBody(bytes, service.clock.now()));
    sendJson(response, 202, { incidents });
  };
}
