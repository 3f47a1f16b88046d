// JSON Schemas for editors, made from the zod schemas. `npm run schema` writes them to schema/.
import { z } from 'zod';
import { mapValues } from '../base/values.js';
import { configSchema } from '../config/schema.js';
import { executorSchemas, webhook } from '../pipeline/executor-schemas.js';
import {
  entrySchemas,
  oneStepFanOutSchema,
  pipelineSchema,
  sharedFileSchema,
  stepSchema,
  useSchema,
} from '../pipeline/schema.js';
import { testFileSchema, turnSchema, verdictSchema } from './test/schema.js';

type JsonSchema = z.core.JSONSchema.JSONSchema;

const VARIABLE: JsonSchema = { type: 'string', pattern: String.raw`\$\{` };
const PARAMETER: JsonSchema = { type: 'string', pattern: String.raw`\{\{` };
const TURN: JsonSchema = { $ref: '#/definitions/turn' };
const ANCHOR_HOLDERS = { patternProperties: { '^x-': { description: 'A place for YAML anchors.' } } };

/** By file name. */
export function jsonSchemas(): Record<string, JsonSchema> {
  const $schema = 'http://json-schema.org/draft-07/schema#';
  const definitions = { webhook: convert(webhook) };
  return {
    'pipeline.schema.json': {
      $schema,
      title: 'tocsin pipeline',
      ...convert(pipelineSchema),
      ...ANCHOR_HOLDERS,
      definitions: { ...definitions, entry: entry([]), executor: executor([]) },
    },
    'steps.schema.json': {
      $schema,
      title: 'tocsin shared steps',
      ...convert(sharedFileSchema),
      ...ANCHOR_HOLDERS,
      definitions: { entry: entry([PARAMETER]), executor: executor([PARAMETER]) },
    },
    'config.schema.json': {
      $schema,
      title: 'tocsin config',
      ...convert(configSchema, [VARIABLE]),
      ...ANCHOR_HOLDERS,
      definitions,
    },
    'test.schema.json': {
      $schema,
      title: 'tocsin pipeline tests',
      ...convert(testFileSchema),
      ...ANCHOR_HOLDERS,
      definitions: {
        turn: { if: { type: 'string' }, then: convert(verdictSchema), else: convert(turnSchema) },
        turns: { if: { type: 'array' }, then: { items: TURN, minItems: 1 }, else: TURN },
      },
    },
  };
}

/** `if` and `then`, unlike `oneOf`, let an editor blame the one key that is wrong. */
function entry(standIns: JsonSchema[]): JsonSchema {
  const step = withExecutor(convert(stepSchema, standIns));
  const fan_out = {
    description: entrySchemas.fan_out.description,
    if: { required: ['steps'] },
    then: convert(entrySchemas.fan_out, standIns),
    else: withExecutor(convert(oneStepFanOutSchema, standIns)),
  };
  const blocks = { ...mapValues(entrySchemas, (schema) => convert(schema, standIns)), fan_out };
  const { name = {}, when = {}, weight = {} } = step.properties ?? {};
  return {
    type: 'object',
    if: { anyOf: Object.keys(blocks).map((kind) => ({ required: [kind] })) },
    then: { properties: { name, when, weight, ...mapValues(blocks, () => ({})) }, additionalProperties: false },
    else: { if: { required: ['use'] }, then: convert(useSchema, standIns), else: step },
    properties: blocks,
  };
}

function withExecutor(step: JsonSchema): JsonSchema {
  const allOf = [{ $ref: '#/definitions/executor' }];
  return { ...step, allOf: [...allOf, { properties: { verifier: { allOf } } }] };
}

function executor(standIns: JsonSchema[]): JsonSchema {
  return {
    properties: { executor: { examples: Object.keys(executorSchemas) } },
    allOf: Object.entries(executorSchemas).map(([name, schema]) => ({
      if: { properties: { executor: { const: name } }, required: ['executor'] },
      then: { properties: { executor_config: convert(schema, standIns) } },
    })),
  };
}

/** Widened to the commonest spellings that the loader takes: a number for text, and one value for a list. */
function convert(schema: z.ZodType, standIns: JsonSchema[] = []): JsonSchema {
  const { $schema, ...converted } = z.toJSONSchema(schema, {
    target: 'draft-7',
    io: 'input',
    unrepresentable: 'any',
    override({ jsonSchema: json }) {
      if (json.maximum === Number.MAX_SAFE_INTEGER) delete json.maximum;
      if (json.type === 'string' && !json.enum && !json.pattern && !json.format) {
        Object.assign(json, { type: ['string', 'number', 'boolean'] });
      } else if (json.type === 'array') {
        const item = json.items as JsonSchema;
        if (item.type ?? item.anyOf) widen(json, item.type === 'object' ? [] : [item]);
      } else if (json.type && json.type !== 'object' && !Array.isArray(json.type)) widen(json, standIns);
      else if (json.type === 'object' && standIns.includes(PARAMETER)) json.type = ['object', 'string'] as never;
    },
  });
  return converted;
}

function widen(json: JsonSchema, others: JsonSchema[]): void {
  if (others.length === 0) return;
  const { description, default: fallback, ...rules } = json;
  for (const key of Object.keys(json)) Reflect.deleteProperty(json, key);
  Object.assign(json, { description, default: fallback, anyOf: [rules, ...others] });
}
