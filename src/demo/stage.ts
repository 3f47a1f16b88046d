import { randomUUID } from 'node:crypto';
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type App, startApp } from '../app.js';
import { systemClock } from '../base/clock.js';
import { shipped } from '../base/shipped.js';
import { loadConfig } from '../config/load.js';
import { scriptedAgents } from './agents.js';
import type { Shop } from './shop.js';

export interface Stage {
  app: App;
  shop: Shop;
  senderToken: string;
  operatorToken: string;
}

/** The real service, in `dir`, with scripted agents. Its environment is two new tokens and nothing of the user's. */
export async function setStage(dir: string, shop: Shop, port: number): Promise<Stage> {
  const [senderToken, operatorToken] = [randomUUID(), randomUUID()];
  const env = { SENDER_TOKEN: senderToken, OPERATOR_TOKEN: operatorToken };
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
function copyFiles(dir: string, shop: Shop): string {
  const pipelines = shipped('templates/demo/pipelines');
  mkdirSync(join(dir, 'pipelines'));
  for (const name of readdirSync(pipelines)) {
    // As a variable, the address would be masked in the approval.
    const text = readFileSync(join(pipelines, name), 'utf8').replaceAll('${SHOP_URL}', shop.url);
    writeFileSync(join(dir, 'pipelines', name), text);
  }
  const config = join(dir, 'tocsin.yaml');
  copyFileSync(shipped('templates/demo/tocsin.yaml'), config);
  return config;
}
