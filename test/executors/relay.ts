import { once } from 'node:events';
import { WebSocket, WebSocketServer } from 'ws';

/** The network between tocsin and a gateway on loopback. A test can watch it, and cut it while both ends stay up. */
export async function startRelay(target, dialOptions = {}) {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0, verifyClient: () => !relay.isDown });
  await once(server, 'listening');
  const relay = {
    url: `ws://127.0.0.1:${server.address().port}`,
    isDown: false,
    requests: [],
    requestsFor: (method) => relay.requests.filter((request) => request.method === method),
    cut: () => server.clients.forEach((socket) => socket.terminate()),
    close() {
      relay.cut();
      return new Promise((resolve) => server.close(resolve));
    },
  };
  server.on('connection', (near) => {
    const far = new WebSocket(target, dialOptions);
    near.on('message', (data) => relay.requests.push(JSON.parse(data)));
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on('message', (data) => to.send(data, { binary: false }));
      from.on('error', () => to.terminate()).on('close', () => to.close());
    }
  });
  return relay;
}
