import type { Service } from './service.js';

/** The body gives `alertmanager.url` as its origin. With several senders, each cluster's may go by the same name. */
export function namesItsAddress({ config }: Service, externalUrl: string | undefined): boolean {
  const { url } = config.alertmanager;
  if (!url || !externalUrl || (config.auth?.senders.length ?? 1) > 1) return false;
  const [ours, theirs] = [url, externalUrl].map((text) => URL.parse(text.replace(/\/*$/, '/')));
  return ours?.origin === theirs?.origin && ours?.pathname === theirs?.pathname;
}
