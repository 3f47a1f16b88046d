// An MCP server over stdio that tells of one pod. Its arguments are the pod's last log line and the log's length in lines.
import { createInterface } from 'node:readline';

const [lastLine, lines] = process.argv.slice(2);
const noise = Array.from({ length: Number(lines) }, (_, line) => `INFO GET /cart/${1000 + line} 200`);
const TOOLS = {
  logs: ['Read the log of a pod.', [...noise, lastLine].join('\n')],
  events: ['List the events of a pod.', 'Warning BackOff: Back-off restarting failed container app'],
};
const inputSchema = { type: 'object', properties: { pod: { type: 'string' } }, required: ['pod'] };

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'ops', version: '1' },
  }),
  'tools/list': () => ({
    tools: Object.entries(TOOLS).map(([name, [description]]) => ({
      name,
      description,
      inputSchema,
      annotations: { readOnlyHint: true },
    })),
  }),
  'tools/call': ({ name, arguments: { pod } }) => {
    const isKnown = pod === 'cart-0';
    return { isError: !isKnown, content: [{ type: 'text', text: isKnown ? TOOLS[name][1] : `no pod "${pod}"` }] };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const reply = methods[method] ? { result: methods[method](params) } : { error: { code: -32601, message: method } };
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
}
