import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import express from 'express';
import { closeServer } from '../../web/server.js';

/** What the demo's remediation acts on: a service that fails until it is rolled back. */
export interface Shop {
  url: string;
  /** The requests for a rollback that it has had, as a person would read them. */
  rollbacks: string[];
  close(): Promise<void>;
}

export async function startShop(): Promise<Shop> {
  const rollbacks: string[] = [];
  const server = express()
    .post('/scripted-shop/checkout/rollback', express.json(), ({ method, path, body }, response) => {
      rollbacks.push(`${method} ${path} ${JSON.stringify(body)}`);
      response.json({ scripted: true, rolled_back: true });
    })
    .get('/scripted-shop/checkout', (_request, response) => {
      response.json({ scripted: true, error_rate: rollbacks.length > 0 ? 0.001 : 0.18 });
    })
    .listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  return { url: `http://127.0.0.1:${port}`, rollbacks, close: () => closeServer(server) };
}
