import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import express, { type Request } from 'express';
import { closeServer } from '../../web/server.js';
import { BROKEN_FOR_MS, clusterObjects, CRASH_LOG } from './cluster.js';

const DEPLOYMENT = '/apis/apps/v1/namespaces/shop/deployments/checkout';

/** Plays the API server and the Prometheus of a shop whose checkout fails until it is rolled back. */
export interface Shop {
  url: string;
  /** When checkout began to fail, and when it was rolled back, in milliseconds since the epoch. */
  brokeAt: number;
  rolledBackAt: number | null;
  close(): Promise<void>;
}

export async function startShop(now: () => number): Promise<Shop> {
  const objects = clusterObjects(now());
  const times = { brokeAt: now() - BROKEN_FOR_MS, rolledBackAt: null as number | null };
  const sampleAt = (seconds: number): [number, string] => {
    const isBroken = seconds * 1000 >= times.brokeAt && seconds * 1000 < (times.rolledBackAt ?? Infinity);
    const ripple = 1 + Math.sin(seconds / 40) / 25 + Math.sin(seconds / 170) / 30;
    return [seconds, ((isBroken ? 0.18 : 0.002) * ripple).toFixed(4)];
  };
  const samplesFor = ({ query: { start, end, step } }: Request): object => {
    if (start === undefined) return { value: sampleAt(now() / 1000) };
    const length = Math.floor((Number(end) - Number(start)) / Number(step)) + 1;
    return { values: Array.from({ length }, (_, at) => sampleAt(Number(start) + at * Number(step))) };
  };

  const server = express()
    .get(['/api/v1/query', '/api/v1/query_range'], (request, response) => {
      response.json({
        status: 'success',
        data: { result: [{ metric: { service: 'checkout' }, ...samplesFor(request) }] },
      });
    })
    .patch(DEPLOYMENT, (_request, response) => {
      times.rolledBackAt = now();
      response.json({});
    })
    .get(DEPLOYMENT, (_request, response) => void response.json(objects.deployments?.[0]))
    .get('/api/v1/namespaces/shop/pods/:pod/log', (_request, response) => void response.send(CRASH_LOG))
    .get('/apis/apps/v1/namespaces/shop/:resource/:name', (_request, response) => void response.sendStatus(404))
    .get('/*path', ({ path }, response) => void response.json({ items: objects[path.split('/').at(-1) ?? ''] ?? [] }))
    .listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  return Object.assign(times, { url: `http://127.0.0.1:${port}`, close: () => closeServer(server) });
}
