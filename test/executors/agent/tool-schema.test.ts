import { expect, test } from '@jest/globals';
import { portableSchema } from '../../../src/executors/agent/providers/tool-schema.js';

test('a length that llama.cpp cannot turn into a grammar is given in words, and a short one stays', () => {
  const { properties } = portableSchema({
    properties: {
      selector: { type: 'string', description: 'Labels.', minLength: 1, maxLength: 2000 },
      pods: { type: 'array', maxItems: 5000, items: { type: 'string', maxLength: 63 } },
    },
  });
  expect(properties).toEqual({
    selector: { type: 'string', description: 'Labels. {"maxLength":2000}', minLength: 1 },
    pods: { type: 'array', description: '{"maxItems":5000}', items: { type: 'string', maxLength: 63 } },
  });
});
