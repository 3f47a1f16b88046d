import { createHash, createPublicKey, randomUUID, verify } from 'node:crypto';
import { once } from 'node:events';
import { WebSocketServer } from 'ws';
import { METHODS } from './openclaw-turns.js';

/**
 * A stand-in for an OpenClaw gateway on a free loopback port. test/executors/openclaw-cases.ts holds it and the real
 * one to the same cases.
 *
 * `answer(call)` scripts the model, as in `startGateway`: `call.hold()`, `call.release(answer)`, `call.cancelled`,
 * `await call.tool(name, input, result)`, `call.stopReason = 'length'`, and a thrown `{ status }` for a provider's
 * error. `calls` has one entry each time a turn really runs, and `requests` every frame that came.
 * A client that dials with the `asRemote` options, or any with `pairing: true`, waits for `approve(requestId)`.
 */
export async function startOpenClaw({
  token = undefined,
  answer = undefined,
  agents = undefined,
  pairing = false,
  tickIntervalMs = 30_000,
} = {}) {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0, maxPayload: 25 * 1024 * 1024 });
  await once(server, 'listening');
  const tick = JSON.stringify({ type: 'event', event: 'tick', payload: {} });
  const ticker = setInterval(() => server.clients.forEach((socket) => socket.send(tick)), tickIntervalMs).unref();
  const openclaw = {
    port: server.address().port,
    url: `ws://127.0.0.1:${server.address().port}`,
    token,
    answer,
    agents,
    asRemote: { headers: { 'x-forwarded-for': '192.0.2.10' } },
    calls: [],
    requests: [],
    /** Changes to the next `hello-ok`, or `{ error }` to send in its place. */
    hello: {},
    policy: { maxPayload: server.options.maxPayload, tickIntervalMs },
    bootId: randomUUID(),
    runs: new Map(),
    approved: new Set(),
    requestsFor: (method) => openclaw.requests.filter((request) => request.method === method),
    approve: (requestId) => openclaw.approved.add(requestId),
    sockets: server.clients,
    dropSockets: () => server.clients.forEach((socket) => socket.terminate()),
    /** As after SIGKILL: the turns are cut off and their keys forgotten, but sessions keep their history. */
    restart() {
      openclaw.dropSockets();
      for (const run of openclaw.runs.values()) if (!run.result) run.call?.cancel();
      openclaw.runs.clear();
      openclaw.bootId = randomUUID();
    },
    history: new Set(),
    async close() {
      clearInterval(ticker);
      openclaw.restart();
      await new Promise((resolve) => server.close(resolve));
    },
  };
  server.on('connection', (socket, { headers }) => serve(openclaw, socket, pairing || 'x-forwarded-for' in headers));
  return openclaw;
}

function serve(openclaw, socket, isRemote) {
  const nonce = randomUUID();
  const send = (frame) => socket.send(JSON.stringify(frame));
  let client;
  socket.on('error', () => socket.close());
  socket.on('message', (data) => {
    const request = JSON.parse(data);
    const respond = (response) => send({ type: 'res', id: request.id, ok: !response.error, ...response });
    openclaw.requests.push(request);
    if (client) return METHODS[request.method](openclaw, request, { ...client, send, respond });

    const error = openclaw.hello.error ?? refuseConnect(openclaw, request.params, nonce, isRemote);
    if (error) {
      respond({ error });
      return socket.close(1008);
    }
    const { scopes, device, caps } = request.params;
    client = { scopes, caps, deviceId: device.id };
    const server = { version: 'stand-in', bootId: openclaw.bootId };
    const auth = { role: 'operator', scopes };
    respond({ payload: { type: 'hello-ok', protocol: 4, server, auth, policy: openclaw.policy, ...openclaw.hello } });
  });
  send({ type: 'event', event: 'connect.challenge', payload: { nonce, ts: Date.now() } });
}

function refuseConnect(openclaw, { minProtocol, maxProtocol, client, role, scopes, auth, device }, nonce, isRemote) {
  const invalid = (message, details) => ({ code: 'INVALID_REQUEST', message, details });
  if (minProtocol > 4 || maxProtocol < 4) {
    return invalid('protocol mismatch', { code: 'PROTOCOL_MISMATCH', expectedProtocol: 4 });
  }
  if (client.id !== 'gateway-client') return invalid('invalid connect params');
  if (openclaw.token !== undefined && auth?.token !== openclaw.token) {
    return invalid('unauthorized: gateway token mismatch', { code: 'AUTH_TOKEN_MISMATCH' });
  }
  const key = createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x: device.publicKey } });
  const id = createHash('sha256').update(Buffer.from(device.publicKey, 'base64url')).digest('hex');
  const signed = `v3|${id}|${client.id}|${client.mode}|${role}|${scopes}|${device.signedAt}|${auth?.token ?? ''}|${nonce}|${client.platform}|`;
  if (device.id !== id || !verify(null, Buffer.from(signed), key, Buffer.from(device.signature, 'base64url'))) {
    return invalid('device signature invalid', { code: 'DEVICE_AUTH_SIGNATURE_INVALID' });
  }
  const [write, admin] = ['write', 'admin'].map((access) => `${access}-${id.slice(0, 8)}`);
  const requestId = scopes.includes('operator.admin') ? admin : write;
  if (!isRemote || openclaw.approved.has(requestId) || openclaw.approved.has(admin)) return undefined;
  const reason = openclaw.approved.has(write) ? 'scope-upgrade' : 'not-paired';
  return { code: 'NOT_PAIRED', message: 'pairing required', details: { code: 'PAIRING_REQUIRED', reason, requestId } };
}
