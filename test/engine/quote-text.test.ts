import { expect, test } from '@jest/globals';
import { squeezed, standsIn } from '../../src/engine/answers/quote-text.js';

test.each([
  ['500 errors', 'saw 1,500 errors', false],
  ['queue holds 12', 'queue holds 12,000', false],
  ['ratio is 1.5', 'ratio is 1.5e-7', false],
  ['40% in an hour', 'change -40% in an hour', false],
  ['change -40% in', '{"note":"change\\t-40% in an hour"}', true],
  ['change −40% in', 'change -40% in an hour', true],
  ['7 restarted', 'db-7 restarted', true],
  ['3 pods are down', '- 3 pods are down', true],
  ['saw 1,500 errors', 'it saw 1,500 errors', true],
  ['status 500', 'status 500, 120 ms', true],
  ['"ports": [80, 443]', '{"ports":[80,443]}', true],
  ['failed at 12:00:01', 'failed at 12:00:01,500', true],
])('whether %j stands in %j is %s', (quote, text, stands) => {
  expect(standsIn(squeezed(quote), squeezed(text))).toBe(stands);
});
