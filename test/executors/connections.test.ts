import { once } from 'node:events';
import { expect, test } from '@jest/globals';
import { WebSocket } from 'undici';
import { WebSocketServer } from 'ws';
import { Network } from '../../src/base/connections.js';
import { webSocketAgent } from '../../src/base/network/fetch-pool.js';

test("a library's WebSocket can be dropped without a closing handshake", async () => {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  await once(server, 'listening');
  const { dispatcher, dropSocket } = webSocketAgent(new Network({}), () => undefined);
  const socket = new WebSocket(`ws://127.0.0.1:${server.address().port}`, { dispatcher });
  const [[peer]] = await Promise.all([once(server, 'connection'), new Promise((resolve) => (socket.onopen = resolve))]);
  dropSocket();
  const [code] = await once(peer, 'close').finally(() => server.close());
  expect(code).toBe(1006);
});

test('a client key that cannot be read is named, with or without a CA of its own', () => {
  const files = { cert: 'not PEM', key: 'not PEM' };
  const cause = /the client certificate and its key cannot be used .* no passphrase/;
  expect(() => new Network({}).withOnlyCa({ ...files, ca: 'any' })).toThrow(cause);
  expect(() => new Network({}).withTls(files).trust.context()).toThrow(cause);
});
