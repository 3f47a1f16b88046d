import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import { systemClock } from '../../../src/base/clock.js';
import { Network } from '../../../src/base/connections.js';
import { silentLog } from '../../../src/base/log.js';
import { Masker } from '../../../src/base/masker.js';
import { McpServer } from '../../../src/executors/agent/mcp-server.js';
import { failureOf } from '../contract.js';

/** Its tool `refuse` replies with an error, and any other ends its event stream with no reply. */
async function respond(request, response) {
  if (request.method !== 'POST') return response.writeHead(405).end();
  const { id, method, params } = await json(request);
  const reply = (fields) =>
    response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(JSON.stringify({ jsonrpc: '2.0', id, ...fields }));
  if (id === undefined) return response.writeHead(202).end();
  if (method === 'initialize') {
    const serverInfo = { name: 'ops', version: '1' };
    return reply({ result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } });
  }
  if (params.name === 'refuse') return reply({ error: { code: -32000, message: 'not today' } });
  response.writeHead(200, { 'content-type': 'text/event-stream' }).end();
}

test("a server's error is a tool's result, but a stream that ends with no reply is an unknown outcome", async () => {
  const http = createServer(respond);
  await once(http.listen(0, '127.0.0.1'), 'listening');
  const server = new McpServer(
    { name: 'ops', url: `http://127.0.0.1:${http.address().port}/mcp`, headers: {} },
    { clock: systemClock, log: silentLog, masker: new Masker(), network: new Network({}) },
  );
  const call = (tool) => server.call(tool, {}, new AbortController().signal);
  try {
    expect(await call('refuse')).toMatchObject({ isError: true });
    expect(await failureOf(call('restart'))).toMatchObject({
      message: expect.stringContaining('lost before the reply came'),
      failure: { notSent: false },
    });
  } finally {
    await server.close();
    http.close().closeAllConnections();
  }
});
