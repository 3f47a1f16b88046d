import { expect, test } from '@jest/globals';
import { MaskedError } from '../../src/pipeline/template/errors.js';
import { compileCondition, compileExpression, compileTemplate } from '../../src/pipeline/template/index.js';

const labels = { user: '[redacted]', env: 'live' };
const variables = { labels, alerts: [{ labels }, { labels }], log: 'OOM for [redacted]', seen: { '[redacted]': 1 } };

test.each([
  "labels.user == 'ada'",
  "'ada' != labels.user",
  'labels.user == alerts[0].labels.user',
  "labels.user in ['ada']",
  "'ada' in labels.values()",
  "'ada' in seen",
  "'disk' not in log",
  "'red' in log",
  "labels == {'user': 'ada', 'env': 'live'}",
  'labels.user > 3',
  'labels.user + 1 > 3',
  'labels.user | int > 3',
  'labels.user | length > 3',
  "labels.user | upper == 'ADA'",
  "labels.user | urlencode == 'ada'",
  "labels.user | default('x') == 'ada'",
  "(labels.user ~ '!') == 'ada!'",
  "labels.user[:3] == 'ada'",
  "labels.user[0] == 'a'",
  "labels.user.split('@')[1] == 'example.com'",
  "labels.user.startswith('a')",
  "'ada'.startswith(labels.user)",
  'labels.user is number',
  "{'ada': true}[labels.user]",
  "{'ada': true}.get(labels.user)",
  "alerts | selectattr('labels.user', 'eq', 'ada') | list",
  "alerts | map(attribute='labels.user') | unique | list | length > 1",
  "alerts | groupby('labels.user') | length > 1",
  "'ada' in labels | tojson",
])('%s is neither true nor false', (source) => {
  expect(() => compileCondition(source).test(variables)).toThrow(MaskedError);
});

test.each([
  "labels.env == 'live'",
  'labels.user',
  "labels.user is defined and labels.user is not none and labels.user != ''",
  "'user' in labels",
  "'oom' in log | lower",
  "alerts | selectattr('labels.user') | list | length == 2",
  "labels.env == 'live' or labels.user == 'ada'",
])('%s holds whatever the mask hides', (source) => {
  expect(compileCondition(source).test(variables)).toBe(true);
});

test('a masked value may be carried and printed', () => {
  expect(compileExpression("alerts | map(attribute='labels.user') | list").evaluate(variables)).toHaveLength(2);
  const text = "{{ log[:3] }} {{ labels.user | upper }} {{ alerts | map(attribute='labels.user') | unique | join }}";
  expect(compileTemplate(text).render(variables)).toBe('OOM [REDACTED] [redacted]');
});

test('a template cannot test one either, nor disguise it on its way into a side effect', () => {
  const choice = compileTemplate("{% if labels.user == 'ada' %}yes{% else %}no{% endif %}");
  expect(() => choice.render(variables)).toThrow(MaskedError);
  expect(choice.render(variables, { allowsMasks: true })).toBe('no');
  expect(() => compileTemplate('{{ labels.user | upper }}').render(variables, { strict: true })).toThrow(MaskedError);
});
