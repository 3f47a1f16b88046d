import { randomUUID } from 'node:crypto';
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type App, startApp } from '../../app.js';
import { systemClock } from '../../base/clock.js';
import { shipped } from '../../base/shipped.js';
import { loadConfig } from '../../config/load.js';
import { scriptedAgents } from './agents.js';
import type { Shop } from './shop.js';

export interface DemoService {
  app: App;
  shop: Shop;
  senderToken: string;
  operatorToken: string;
}

/** Starts the real service in `dir`, with scripted agents and none of the user's environment. */
export async function startDemoService(dir: string, shop: Shop, port: number): Promise<DemoService> {
  const [senderToken, operatorToken] = [randomUUID(), randomUUID()];
  const env = { SENDER_TOKEN: senderToken, OPERATOR_TOKEN: operatorToken, SHOP_URL: shop.url };
  const config = loadConfig({ path: copyFiles(dir, shop), env });
  const executors = new Map([['gateway', scriptedAgents(systemClock)]]);
  const startOn = (port: number): Promise<App> =>
    startApp({ config: { ...config, server: { ...config.server, port } }, env, executors });
  const app = await startOn(port).catch((error: unknown) => {
    if (((error as Error).cause as NodeJS.ErrnoException | undefined)?.code !== 'EADDRINUSE') throw error;
    return startOn(0);
  });
  return { app, shop, senderToken, operatorToken };
}

/** Returns the path of the config. */
function copyFiles(dir: string, { url }: Shop): string {
  cpSync(shipped('templates/demo'), dir, { recursive: true });
  const kubeconfig = {
    clusters: [{ name: 'demo', cluster: { server: url, 'insecure-skip-tls-verify': true } }],
    users: [{ name: 'demo', user: {} }],
    contexts: [{ name: 'demo', context: { cluster: 'demo', user: 'demo' } }],
    'current-context': 'demo',
  };
  writeFileSync(join(dir, 'kubeconfig'), JSON.stringify(kubeconfig));
  return join(dir, 'tocsin.yaml');
}
