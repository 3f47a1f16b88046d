import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/**
 * Something to remediate. `answer(request)` gives `{status, body}` or a promise of it; `requests` has what arrived,
 * as `{method, url, headers, body}`.
 */
export async function startTarget(answer = (_request) => ({})) {
  const target = { answer, requests: [] };
  const server = createServer(async (incoming, response) => {
    const { method, url, headers } = incoming;
    const request = { method, url, headers, body: await text(incoming).catch(() => null) };
    target.requests.push(request);
    const { status = 200, body = { ok: true } } = await target.answer(request);
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(target, {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  });
}
