import type { RequestHandler } from 'express';
import { readBody } from '../alerts/body.js';
import { Slots } from '../base/slots.js';
import { ingestBody } from '../incidents/intake/index.js';
import type { Service } from '../incidents/service.js';
import type { Auth } from './auth.js';
import { explain } from './errors.js';
import { bodyReader, sendJson } from './wire.js';

/** Such bodies are taken one at a time, so that the heap holds only one and a small body waits for at most one. */
const LARGE_BYTES = 1024 * 1024;

export function webhook(service: Service, auth: Auth): RequestHandler {
  const { clock, watcher } = service;
  const read = bodyReader(service.config.server.max_body_bytes);
  const largeBodies = new Slots(1);
  return async (request, response) => {
    const [began, now] = [clock.monotonic(), clock.now()];
    let status = 202;
    let release: (() => void) | undefined;
    try {
      const senderOf = auth.sender(request.headers, now);
      const bytes = await read(request, response);
      const sender = senderOf(bytes);
      if (bytes.length > LARGE_BYTES) release = await largeBodies.acquire();
      sendJson(response, status, { incidents: await ingestBody(service, sender, await readBody(bytes, now)) });
    } catch (error) {
      status = explain(error).status;
      throw error;
    } finally {
      release?.();
      watcher.webhookAnswered(status, (clock.monotonic() - began) / 1000);
    }
  };
}
