import { z } from 'zod';
import { PACKAGE } from '../../base/package.js';
import { mapValues } from '../../base/values.js';
import { type Endpoint, MARKDOWN } from './endpoint.js';
import { ENDPOINTS } from './endpoints.js';
import { REPLIES } from './replies/index.js';

/** Replies may gain fields, and the input side of a schema is the one that allows for that. */
function schemaOf(schema: z.ZodType): z.core.JSONSchema.BaseSchema {
  const { $schema, ...json } = z.toJSONSchema(schema, { io: 'input' });
  return json;
}

function reply(description: string, name: Endpoint['returns']): object {
  if (name === MARKDOWN) return { description, content: { [MARKDOWN]: { schema: { type: 'string' } } } };
  return { description, content: { 'application/json': { schema: { $ref: `#/components/schemas/${name}` } } } };
}

function operationOf({ route, summary, input, returns, status = 200 }: Endpoint): object {
  const schema = schemaOf(input);
  const fields = Object.entries(schema.properties ?? {});
  const inQuery = route.startsWith('GET');
  return {
    summary,
    parameters: [
      ...(route.includes(':id') ? [{ name: 'id', in: 'path', required: true, schema: { type: 'string' } }] : []),
      ...(inQuery ? fields.map(([name, field]) => ({ name, in: 'query', schema: field })) : []),
    ],
    ...(!inQuery &&
      fields.length > 0 && { requestBody: { required: true, content: { 'application/json': { schema } } } }),
    responses: { [status]: reply('Done.', returns), default: reply('Refused, with the cause.', 'Error') },
  };
}

const webhook = {
  summary: 'Take alerts from Alertmanager or Grafana',
  security: [{ sender: [] }, { senderBasic: [] }, { signature: [] }],
  requestBody: { required: true, content: { 'application/json': { schema: { type: 'object' } } } },
  responses: {
    202: reply('The alerts are on disk.', 'Receipts'),
    503: reply('They could not be stored: send them again.', 'Error'),
    default: reply('400 for a body that is not understood, 401, or 413.', 'Error'),
  },
};

export function openApi(): object {
  const open = (summary: string): object => ({
    get: { summary, security: [], responses: { 200: { description: 'Yes.' } } },
  });
  const paths: Record<string, object> = {
    '/webhook': { post: webhook, put: webhook },
    '/healthz': open('Is the process alive?'),
    '/readyz': open('Can alerts be stored? 503 if not'),
    '/metrics': open('Prometheus metrics'),
  };
  for (const endpoint of ENDPOINTS) {
    const [method = '', route = ''] = endpoint.route.split(' ');
    const path = route.replace(':id', '{id}');
    paths[path] = { ...paths[path], [method.toLowerCase()]: operationOf(endpoint) };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'tocsin', version: PACKAGE.version },
    security: [{ operator: [] }],
    paths,
    components: {
      schemas: mapValues(REPLIES, schemaOf),
      securitySchemes: {
        operator: { type: 'http', scheme: 'bearer' },
        sender: { type: 'http', scheme: 'bearer' },
        senderBasic: {
          type: 'http',
          scheme: 'basic',
          description: "Any user name, and the sender's token as password.",
        },
        signature: { type: 'apiKey', in: 'header', name: 'X-Grafana-Alerting-Signature' },
      },
    },
  };
}
