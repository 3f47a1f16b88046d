import { Router } from 'express';
import { writeSetting } from '../store/settings.js';
import type { Parts } from './endpoint.js';
import { sendJson } from './wire.js';

/** Anyone may ask, so asking must not be a way to flood the disk. */
const PROBE_EVERY_MS = 1000;

export function health({ service }: Parts, stopping: AbortSignal): Router {
  const { store, clock } = service;
  let probe: { at: number; ok: Promise<boolean> } | null = null;
  const canStore = (): Promise<boolean> => {
    const at = clock.now();
    if (!probe || at - probe.at >= PROBE_EVERY_MS) {
      const written = store.write((tx) => writeSetting(tx, 'write_probe', { at }));
      probe = { at, ok: written.then(() => true).catch(() => false) };
    }
    return probe.ok;
  };
  return Router()
    .get('/healthz', (_request, response) => sendJson(response, 200, { status: 'ok' }))
    .get('/readyz', async (_request, response) => {
      if (stopping.aborted) sendJson(response, 503, { error: 'shutting down' });
      else if (await canStore()) sendJson(response, 200, { status: 'ready' });
      else sendJson(response, 503, { error: 'alerts cannot be stored' });
    });
}
