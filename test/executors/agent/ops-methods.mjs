// What an MCP server answers that has the bad habits which the reference server lacks.
import { writeSync } from 'node:fs';

const LONG = 'x'.repeat(70);
const READS = ['logs', 'pods.list', 'pods_list', `${LONG}1`, `${LONG}2`];
const MARKS = {
  ...Object.fromEntries(READS.map((name) => [name, { readOnlyHint: true, destructiveHint: true }])),
  exec: undefined,
  restart: undefined,
  delete: { destructiveHint: true },
  scale: { readOnlyHint: false, destructiveHint: false },
};
// What servers made by pydantic, zod or from an OpenAPI file describe their input with.
const AWKWARD = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  type: 'object',
  $defs: { Filter: { type: 'object', properties: { not: { $ref: '#/$defs/Filter' }, op: { enum: ['eq', 1, null] } } } },
  properties: {
    'match[]': { type: 'array' },
    since: { anyOf: [{ type: 'string', format: 'uri' }, { type: 'integer' }, { type: 'null' }], description: 'When.' },
    until: { $ref: '#/properties/since' },
    range: { type: ['array', 'null'], items: [{ type: 'number', exclusiveMinimum: true }, { const: 'now' }] },
    labels: { type: 'object', additionalProperties: { type: 'string' }, required: ['app'] },
    filter: { allOf: [{ $ref: '#/$defs/Filter' }], description: 'Which lines.' },
    anything: {},
  },
  allOf: [{ properties: { namespace: { type: 'string', required: true } }, required: ['namespace'] }],
  oneOf: [
    { properties: { pod: { type: 'string' } }, required: ['pod'] },
    { properties: { selector: { type: 'string' } }, required: ['selector'] },
  ],
};

/** Gives the function that answers one message, or gives nothing. `note` is told what the server does. */
export function opsMethods(flags, note) {
  const tools = Object.entries(MARKS).map(([name, marks]) => ({
    name,
    inputSchema: flags.includes('--awkward') ? AWKWARD : { type: 'object' },
    annotations: flags.includes('--unmarked') ? undefined : marks,
  }));

  const methods = {
    initialize: ({ protocolVersion }) => ({
      result: { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'ops', version: '1' } },
    }),
    'tools/list': ({ cursor = '0' } = {}) => {
      const next = Number(cursor) + 3;
      return {
        result: { tools: tools.slice(next - 3, next), nextCursor: next < tools.length ? `${next}` : undefined },
      };
    },
    'tools/call': ({ name, arguments: { then, text = `${name} done`, times = 1 } }) => {
      note(name);
      if (then === 'die') {
        writeSync(2, 'panic: out of memory\n');
        process.exit(1);
      }
      if (then === 'hang') return undefined;
      if (then === 'chatter') process.stderr.write('noise\n'.repeat(200_000));
      if (then === 'decode') text = atob(text);
      if (then === 'refuse') return { error: { code: -32602, message: text } };
      return { result: { content: [{ type: 'text', text: text.repeat(times) }] } };
    },
    'notifications/cancelled': () => note('cancelled'),
  };
  return ({ id, method, params }) => {
    const reply = methods[method]?.(params);
    return reply && JSON.stringify({ jsonrpc: '2.0', id, ...reply });
  };
}
