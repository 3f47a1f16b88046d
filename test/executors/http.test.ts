import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { Network } from '../../src/base/connections.js';
import { LIMITS } from '../../src/base/limits.js';
import { customExecutor } from '../../src/engine/custom-executor.js';
import { createHttpExecutor, sendHttp } from '../../src/executors/http.js';
import { executorContract, failureOf, makeCall } from './contract.js';

/** Unlike `startTarget`, it leaves the whole response to the test, which may stall or break it. */
async function startRawTarget() {
  const target = { requests: [], connections: 0, cancelled: 0, respond: (response, _request) => response.end('ok') };
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    target.requests.push({ method, url, headers, body: await text(request) });
    response.on('close', () => response.writableEnded || target.cancelled++);
    target.respond(response, request);
  });
  server.on('connection', () => target.connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${server.address().port}`;
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  return Object.assign(target, { host, url: `http://${host}`, close });
}

async function againstTarget(executor) {
  const target = await startRawTarget();
  const ways = {
    answer: (response) => response.end('ok'),
    hang: () => undefined,
    refused: (response) => response.writeHead(403).end(),
    failed: (response) => response.writeHead(502).end(),
    dropped: (response) => response.destroy(),
  };
  return {
    executor,
    config: { method: 'POST', url: `${target.url}/restart` },
    behave: (how) => (how === 'unreachable' ? target.close() : (target.respond = ways[how])),
    received: () => target.requests.length,
    cancelled: () => target.cancelled,
    close: target.close,
  };
}

/** A plugin as a user would write it, with `fetch` and plain errors. */
async function restartPlugin({ config, signal }) {
  // fetch would leave its listener on the signal until the next garbage collection.
  const response = await fetch(config.url, { method: config.method, signal: AbortSignal.any([signal]) }).catch(
    (error) => {
      throw Object.assign(new Error(error.message), { notSent: error.cause?.code === 'ECONNREFUSED' });
    },
  );
  if (response.ok) return response.text();
  const marks = response.status < 500 ? { is_retryable: false, notSent: true } : {};
  throw Object.assign(new Error(`the target answered ${response.status}`), marks);
}

const network = new Network({});

executorContract('http', () => againstTarget(createHttpExecutor(network)));
executorContract('custom', () => againstTarget(customExecutor(restartPlugin)));

describe('http', () => {
  let target;
  beforeEach(async () => {
    target = await startRawTarget();
  });
  afterEach(() => target.close());
  const send = (config = {}) => sendHttp(network, { url: target.url, ...config }, new AbortController().signal);

  test('keeps an id exact that a number would round, and leaves other numbers alone', async () => {
    const long = '7235129034871203841';
    const quoted = `{"id": ${long}}`;
    target.respond = (response) =>
      response.end(
        `[{"id": ${long}, "eventIds": [7, ${long}], "grid": 1e3, "ns": ${long}}, ${JSON.stringify(quoted)}]`,
      );
    expect((await send()).body).toEqual([{ id: long, eventIds: [7, long], grid: 1000, ns: Number(long) }, quoted]);
  });

  test('sends the method, query, headers and JSON as written', async () => {
    await send({
      method: 'patch',
      url: `${target.url}/pods/a%2Fb?dry=0#part`,
      query: { q: 'up{job="a&b"} + é#', n: 3, tag: ['x', 'y'], 'a b': '\ud800' },
      headers: { Authorization: 'Bearer abc', 'X-Try': 2 },
      json: JSON.parse('{"__proto__": "日本\\u0000", "replicas": 0}'),
    });
    const [{ method, url, headers, body }] = target.requests;
    expect(method).toBe('PATCH');
    expect(url).toBe('/pods/a%2Fb?dry=0&q=up%7Bjob%3D%22a%26b%22%7D%20%2B%20%C3%A9%23&n=3&tag=x&tag=y&a%20b=%EF%BF%BD');
    expect(headers).toMatchObject({ authorization: 'Bearer abc', 'x-try': '2', 'content-type': 'application/json' });
    expect(body).toBe('{"__proto__":"日本\\u0000","replicas":0}');
  });

  test("keeps the user's content type, and makes none up for an empty POST", async () => {
    await send({ method: 'PATCH', headers: { 'Content-Type': 'application/merge-patch+json' }, json: {} });
    await send({ method: 'POST' });
    expect(target.requests.map(({ headers }) => headers['content-type'])).toEqual([
      'application/merge-patch+json',
      undefined,
    ]);
  });

  test.each([
    ['application/json', '{"ok":true}', { ok: true }],
    ['application/json', '\ufeff[1]', [1]],
    ['application/problem+json', '5', 5],
    ['text/plain', ' {"ok":true}', { ok: true }],
    ['text/plain', '1.10', '1.10'],
    ['application/json', '{"cut', '{"cut'],
    ['application/json', '', ''],
  ])('reads a %s reply of %j', async (type, sent, body) => {
    target.respond = (response) => response.writeHead(201, { 'content-type': type }).end(sent);
    expect(await send()).toEqual({ summary: `GET ${target.host} answered 201 Created`, status_code: 201, body });
  });

  test.each([
    [302, false, false],
    [400, false, true],
    [404, false, true],
    [408, true, false],
    [429, true, true],
    [500, true, false],
    [503, true, false],
  ])('status %i: retryable %s, surely not done %s; fine when accepted', async (status, isRetryable, notSent) => {
    target.respond = (response) => response.writeHead(status, { location: '/elsewhere' }).end();
    expect((await failureOf(send())).failure).toMatchObject({ isRetryable, notSent });
    expect((await send({ accept: [status] })).status_code).toBe(status);
    expect(target.requests.map(({ url }) => url)).toEqual(['/', '/']);
  });

  test('passes on Retry-After in seconds or as a date', async () => {
    const waitFor = async (header) => {
      target.respond = (response) => response.writeHead(429, { 'retry-after': header }).end();
      return (await failureOf(send())).failure.retryAfterMs;
    };
    expect(await waitFor('7')).toBe(7000);
    expect(Math.round((await waitFor(new Date(Date.now() + 3_600_000).toUTCString())) / 60_000)).toBe(60);
    expect(await waitFor('Wed, 21 Oct 2015 07:28:00 GMT')).toBe(0);
    expect(await waitFor('-1')).toBeUndefined();
  });

  test.each([
    [{ url: 'ftp://127.0.0.1/x' }, /http:\/\/ or https:\/\//],
    [{ url: '/rollback/checkout' }, /whole URL/],
    [{ method: 'GET /x' }, /not an HTTP method/],
    [{ headers: { 'X-Pod': 'a\r\nX-Admin: yes' } }, /"X-Pod" holds a line break/],
    [{ headers: { 'X-Pod': '日本' } }, /"X-Pod" holds/],
    [{ headers: { 'X Pod': 'a' } }, /"X Pod" holds/],
  ])('refuses to send %j', async (config, cause) => {
    const error = await failureOf(send(config));
    expect(error.message).toMatch(cause);
    expect(error.failure).toEqual({ isRetryable: false, notSent: true });
    expect(target.connections).toBe(0);
  });

  test('a failed TLS handshake sent nothing', async () => {
    const error = await failureOf(send({ method: 'POST', url: `https://${target.host}` }));
    expect(error.failure).toMatchObject({ isRetryable: true, notSent: true });
  });

  test('bounds a reply by its size once unpacked', async () => {
    const serve = (status, size) => (response) =>
      response.writeHead(status, { 'content-encoding': 'gzip' }).end(gzipSync(Buffer.alloc(size, 'a')));
    target.respond = serve(200, LIMITS.httpReplyBytes);
    expect((await send()).body.length).toBe(LIMITS.httpReplyBytes);
    target.respond = serve(200, LIMITS.httpReplyBytes + 1);
    expect(await failureOf(send())).toMatchObject({
      message: expect.stringContaining(`larger than ${LIMITS.httpReplyBytes} bytes`),
      failure: { isRetryable: false, notSent: false },
    });
    target.respond = serve(429, LIMITS.httpReplyBytes + 1);
    expect((await failureOf(send())).failure).toMatchObject({ isRetryable: true, notSent: true });
  });

  test('a reply that breaks off is an error, not a short body', async () => {
    target.respond = (response) =>
      response.writeHead(200, { 'content-length': 99 }).write('{', () => response.destroy());
    expect(await failureOf(send())).toMatchObject({
      message: expect.stringContaining('could not be read'),
      failure: { isRetryable: true, notSent: false },
    });
  });

  test('a reply that trickles is cut off by the signal', async () => {
    const controller = new AbortController();
    target.respond = (response) => response.write('{', () => setTimeout(() => controller.abort(), 20));
    expect((await failureOf(sendHttp(network, { url: target.url }, controller.signal))).failure.notSent).toBe(false);
  });

  test('a stale pooled connection costs a read nothing, and a side effect never meets one', async () => {
    const used = new Set();
    target.respond = (response, { socket }) =>
      used.has(socket) ? socket.destroy() : used.add(socket) && response.end();
    await send();
    await send({ method: 'POST' });
    await createHttpExecutor(network).call(makeCall({ config: { url: target.url }, sideEffect: true }));
    expect(target.requests).toHaveLength(3);
    expect((await send()).status_code).toBe(200);
    expect([target.requests.length, target.connections]).toEqual([5, 4]);
  });

  test("no message shows the URL's secrets, even when the server quotes them", async () => {
    const url = `http://bot:hunter2-hunter2@${target.host}/webhook/s3cr3t-p4th?sig=s1gn4ture`;
    const messages = [(await send({ url })).summary];
    target.respond = (response, request) =>
      response.writeHead(404).end(`No hook at ${request.url} (s3cr3t-p4th) for ${request.headers.authorization}`);
    messages.push((await failureOf(send({ url }))).message);
    await target.close();
    messages.push((await failureOf(send({ url }))).message);
    expect(messages[1]).toContain('404 Not Found: No hook at');
    expect(target.requests[0].headers.authorization).toBe(`Basic ${btoa('bot:hunter2-hunter2')}`);
    expect(messages.join()).not.toMatch(/hunter2|s3cr3t|s1gn4ture|Ym90O/);
  });
});
