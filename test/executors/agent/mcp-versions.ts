import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import { useTool } from '../../support/provider.js';
import { use } from '../../support/use.js';
import { createHandler } from './modern-server.mjs';
import { inTurn, startAgent } from './rig.js';

const overStdio = () => ({
  command: process.execPath,
  args: [`${process.cwd()}/test/executors/agent/modern-server.mjs`, '--stdio'],
});

async function overHttp() {
  const handler = createHandler();
  const server = createServer(async (incoming, outgoing) => {
    const { method, headers } = incoming;
    const body = method === 'POST' ? await text(incoming) : undefined;
    const reply = await handler.fetch(new Request('http://127.0.0.1/mcp', { method, headers, body }));
    outgoing.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  await use({ close: () => server.close().closeAllConnections() });
  return { url: `http://127.0.0.1:${server.address().port}/mcp` };
}

test.each([
  ['stdio', overStdio],
  ['HTTP', overHttp],
])('calls share a server that speaks only 2026-07-28 over %s, and get its structured content', async (_, start) => {
  const { ask } = await startAgent({
    agent: { tools: ['new/pods'] },
    mcp_servers: { new: await start() },
    script: inTurn(useTool('new__pods', { region: 'eu' })),
  });
  for (const { toolCalls } of await Promise.all([ask(), ask()])) {
    expect(toolCalls).toMatchObject([{ result: '1 pod\n{"pods":["api-eu"]}', is_error: false }]);
  }
});
