// What the providers refuse, by their references and by the errors that their users have published.
import { SIGNATURE } from './provider-protocols.js';

const GEMINI_KEYS = /^(type|format|description|nullable|enum|properties|required|items|anyOf|minLength)$/;
const BEDROCK_KEYS = /^(system|messages|toolConfig|inferenceConfig|guardrailConfig|additionalModel\w+|serviceTier)$/;

/** A schema and every schema inside it. */
function within(schema) {
  const inner = [...Object.values(schema.properties ?? {}), schema.items, schema.anyOf, schema.oneOf, schema.allOf];
  return [schema, ...inner.flat().filter(Boolean).flatMap(within)];
}

const anySchema = ({ schemas }, test) => schemas.flatMap(within).some(test);
const marks = ({ blocks }) => blocks.filter(({ cache_control }) => cache_control).length;

const ALL = {
  'a tool name is invalid or not unique': ({ tools }) =>
    tools.some((name, at) => !/^[a-zA-Z0-9_-]{1,64}$/.test(name) || tools.indexOf(name) !== at),
  'a tool call has no result': ({ asked, results }) => asked !== results.length,
  'input_schema must be an object, and does not support oneOf, allOf, or anyOf at the top level': ({ schemas }) =>
    schemas.some(({ type, anyOf, oneOf, allOf }) => type !== 'object' || anyOf || oneOf || allOf),
};

const CLAUDE = {
  'A maximum of 4 blocks with cache_control may be provided': (request) => marks(request) > 4,
  "input_schema.properties: Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'": ({ schemas }) =>
    schemas.flatMap(({ properties = {} }) => Object.keys(properties)).some((key) => !/^[\w.-]{1,64}$/.test(key)),
  'JSON schema is invalid. It must match JSON Schema draft 2020-12': (request) =>
    anySchema(request, (each) => Array.isArray(each.items) || [each.required, each.exclusiveMinimum].includes(true)),
};

const OPENAI = {
  'Invalid schema for function: array schema missing items': (request) =>
    anySchema(request, ({ type, items }) => type === 'array' && !items),
  'Unsupported parameter': ({ body }) => body.input && (body.max_tokens ?? body.reasoning_effort),
};

const RESPONSES = {
  ...OPENAI,
  'Items are not persisted for Zero Data Retention organizations': ({ body }) =>
    body.store !== false || body.input.some(({ type }) => type === 'item_reference'),
  'Encrypted content is not supported with this model.': ({ model, body }) => model.includes('plain') && body.include,
  "Item of type 'function_call' was provided without its required 'reasoning' item": ({ model, asked, body }) =>
    asked > 0 && !model.includes('plain') && !body.input.some((item) => item.encrypted_content === SIGNATURE),
};

const RULES = {
  anthropic: { ...CLAUDE, 'max_tokens: Field required': ({ body }) => !body.max_tokens },
  openai_compatible: {
    ...OPENAI,
    // As Groq, Cerebras and Mistral answer.
    "for 'role:tool' a property is unsupported": ({ body }) =>
      body.messages.some(
        (each) => each.role === 'tool' && !Object.keys(each).every((key) => /^(role|content|tool_call_id)$/.test(key)),
      ),
    'Missing required query parameter api-version': ({ url }) =>
      url.includes('/deployments/') && !/[?&]api-version=\d{4}-\d\d-\d\d(-preview)?(&|$)/.test(url),
  },
  openai: RESPONSES,
  azure: { ...RESPONSES, 'API version not supported': ({ url }) => /api-version=\d/.test(url) },
  google: {
    'Function call is missing a thought_signature in functionCall parts': ({ body }) =>
      body.contents
        .map(({ parts }) => parts.find((part) => part.functionCall))
        .some((call) => call && call.thoughtSignature !== SIGNATURE),
    'Invalid JSON payload received. Unknown name': (request) =>
      'temperature' in request.body ||
      anySchema(request, (each) => !Object.keys(each).every((key) => GEMINI_KEYS.test(key))),
    "only 'enum' and 'date-time' are supported for STRING type": (request) =>
      anySchema(request, ({ type, format = 'enum' }) => type === 'string' && !['enum', 'date-time'].includes(format)),
    "schema didn't specify the schema type field, or specified other fields alongside any_of": (request) =>
      anySchema(request, (each) => (each.anyOf ? Object.keys(each).length > 1 : !each.type)),
    'items: missing field': (request) => anySchema(request, ({ type, items }) => type === 'array' && !items),
    'required: property is not defined': (request) =>
      anySchema(request, ({ required = [], properties = {} }) => required.some((name) => !properties[name])),
  },
  bedrock: {
    ...CLAUDE,
    'The toolConfig field must be defined when using toolUse and toolResult content blocks': ({ asked, body }) =>
      asked > 0 && !body.toolConfig,
    'You invoked an unsupported model or your request did not allow prompt caching': (request) =>
      request.model.includes('llama') && marks(request) > 0,
    'A conversation must alternate between user and assistant roles': ({ body }) =>
      body.messages.some(({ role }, at) => role !== (at % 2 ? 'assistant' : 'user')),
    'extraneous key is not permitted': ({ body }) => !Object.keys(body).every((key) => BEDROCK_KEYS.test(key)),
  },
};

/** The provider's message, if it would refuse the request. */
export function faultIn(request) {
  return Object.entries({ ...ALL, ...RULES[request.protocol] }).find(([, isBroken]) => isBroken(request))?.[0];
}
