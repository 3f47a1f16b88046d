// The protocol's own server library, set to speak nothing older than 2026-07-28. As a program it serves stdio.
import { createMcpHandler, fromJsonSchema, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

function createServer() {
  const server = new McpServer({ name: 'modern', version: '1' });
  const region = { type: 'string', 'x-mcp-header': 'Region' };
  server.registerTool(
    'pods',
    { inputSchema: fromJsonSchema({ type: 'object', properties: { region } }), annotations: { readOnlyHint: true } },
    (input) => ({ content: [{ type: 'text', text: '1 pod' }], structuredContent: { pods: [`api-${input.region}`] } }),
  );
  return server;
}

export const createHandler = () => createMcpHandler(createServer, { legacy: 'reject' });
if (process.argv.includes('--stdio')) serveStdio(createServer, { legacy: 'reject' });
