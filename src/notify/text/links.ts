import type { Config } from '../../config/types.js';

type ConsolePage = 'incidents' | 'runs' | 'approvals';

export interface TemplateLinks {
  run_url: string;
  incident_url: string;
}

function consoleUrl(base: string, page: ConsolePage, id: string): string {
  return `${base.replace(/\/+$/, '')}/${page}/${id}`;
}

/** The links that a notification's templates see. With no run, both lead to the incident. */
export function templateLinks(base: string, incident: string, run: string | null): TemplateLinks {
  const incident_url = consoleUrl(base, 'incidents', incident);
  return { incident_url, run_url: run ? consoleUrl(base, 'runs', run) : incident_url };
}

/** Null without `server.public_url`: the listening address would lead most readers nowhere. */
export function publicUrl({ server }: Config, page: ConsolePage, id: string): string | null {
  return server.public_url ? consoleUrl(server.public_url, page, id) : null;
}

export function listeningUrl({ host, port }: { host: string; port: number }): string {
  return addressUrl(host === '0.0.0.0' || host === '::' ? 'localhost' : host, port);
}

export function addressUrl(host: string, port: number): string {
  return `http://${host.includes(':') ? `[${host}]` : host}:${port}`;
}
