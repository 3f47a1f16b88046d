import type { Config } from '../config/types.js';

export type Page = 'incidents' | 'runs' | 'approvals';

export function consoleUrl(base: string, page: Page, id: string): string {
  return `${base.replace(/\/+$/, '')}/${page}/${id}`;
}

/** Null without `server.public_url`: the listening address would lead most readers nowhere. */
export function publicUrl({ server }: Config, page: Page, id: string): string | null {
  return server.public_url ? consoleUrl(server.public_url, page, id) : null;
}

export function listeningUrl({ host, port }: { host: string; port: number }): string {
  if (host === '0.0.0.0' || host === '::') return `http://localhost:${port}`;
  return `http://${host.includes(':') ? `[${host}]` : host}:${port}`;
}
