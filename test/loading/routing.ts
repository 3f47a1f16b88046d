import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { matchesAll, parseMatchers } from '../../src/alerts/matchers.js';
import { createRouter } from '../../src/pipeline/route.js';
import { compile, step } from './rig.js';
import { explainRoute } from '../../src/pipeline/explain-route.js';

const pipeline = (name, trigger) => compile([step('a')], { name, trigger });

test.each([
  ['service = checkout', true],
  ['service=~"check"', false],
  ['service=~"check|checkout"', true],
  ['service=~"c.|out"', false],
  ['service=~"CHECKOUT"', false],
  ['service=~"(?i)CHECKOUT"', true],
  ['service!~"\\d+"', true],
  ['{x="", x!="a", x=~".*", x!~".+",}', true],
  ['constructor=""', true],
  ['"k8s name"="a, \\"b\\"", service!=cart', true],
  ['{service="checkout", x="y"}', false],
])('%s is %s', (text, expected) => {
  expect(matchesAll(parseMatchers(text), { service: 'checkout', 'k8s name': 'a, "b"' })).toBe(expected);
});

test.each(['a', 'a=="b"', "a='b'", 'a="b', 'a="b" c="d"', '{a="b"', 'a=~"(?=b)"', 'a=~"(b)\\1"'])(
  '%s is refused',
  (text) => {
    expect(() => parseMatchers(text)).toThrow(SyntaxError);
  },
);

test.each([
  [String.raw`"a"="\xf0\x9f\x99\x82 \U0001f642 \u00e9\t\101"`, '🙂 🙂 é\tA'],
  [String.raw`{a="\t", b.c=""}`, '\t'],
  [String.raw`"a"="\\t"`, '\\t'],
  [String.raw`"a"=~"\bx\d"`, 'x1'],
  // With classic names only, Alertmanager's older parser decides.
  [String.raw`a="\t"`, '\\t'],
  ['a=~x{2}', 'xx'],
])('%s fits %j', (text, a) => {
  expect(matchesAll(parseMatchers(text), { a })).toBe(true);
});

test.each(['a=b}', String.raw`"a"="\xf0\x9f"`, String.raw`"a"="\ud800"`, String.raw`"a"="\U00110000"`])(
  '%s is refused, since it would not fit what it seems to',
  (text) => {
    expect(() => parseMatchers(text)).toThrow(SyntaxError);
  },
);

test('any label and value survive being written as a matcher', () => {
  const text = fc.string({ unit: fc.constantFrom(...'a"\\,{}=~! \n\0é😀'), maxLength: 6 });
  const quote = (raw) => `"${raw.replace(/["\\]/g, '\\$&')}"`;
  const property = fc.property(text, text, (name, value) => {
    const [equal, different] = parseMatchers(`{${quote(name)} = ${quote(value)}, ${quote(name)}!=${quote(value)}}`);
    return equal.test({ [name]: value }) && !different.test({ [name]: value }) && !equal.test({ [name]: `${value}x` });
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
});

test('priority wins, then conditions, then the name, and each loser is told why', () => {
  const pipelines = [
    pipeline('manual', undefined),
    pipeline('low', { priority: -1, match: { code: 503, env: 'prod', team: '' } }),
    pipeline('all', {}),
    pipeline('z', { match: { code: [502, 503] } }),
    pipeline('a', { matchers: ['code=~"5.."'] }),
    pipeline('other', { priority: 9, match: { env: 'dev', team: 'db' } }),
  ];
  const { winner, losers } = explainRoute(pipelines, { code: '503', env: 'prod' });
  expect(winner.name).toBe('a');
  expect(losers.map(({ pipeline, reason }) => `${pipeline.name}: ${reason}`)).toEqual([
    'other: it needs env="dev", but env is "prod"; it needs team="db", but team is missing',
    'z: it matches, but "a" has the same priority and also 1 condition, and its name sorts first',
    'all: it matches, but "a" has more conditions (1 against 0)',
    'low: it matches, but "a" has a higher priority (0 against -1)',
    'manual: it has no trigger, so only a person starts it',
  ]);
});

test('the router agrees with trying every pipeline in turn', () => {
  const name = fc.constantFrom('a', 'b', 'c');
  const matcher = fc.tuple(name, fc.constantFrom('=', '!=', '=~', '!~'), fc.constantFrom('""', 'x', 'y', 'x|y', '.+'));
  const trigger = fc.record({
    priority: fc.nat(1),
    matchers: fc.array(
      matcher.map((parts) => parts.join('')),
      { maxLength: 3 },
    ),
  });
  const alerts = fc.array(fc.dictionary(name, fc.constantFrom('x', 'y', '')), { minLength: 10 });
  const property = fc.property(fc.array(trigger, { maxLength: 8 }), alerts, (triggers, all) => {
    const pipelines = triggers.map((each, index) => pipeline(`p${index}`, each));
    const merit = ({ trigger }) => trigger.priority * 10 + trigger.matchers.length;
    const inTurn = pipelines.toSorted((a, b) => merit(b) - merit(a));
    const route = createRouter(pipelines);
    return all.every(
      (labels) => route(labels) === (inTurn.find(({ trigger }) => matchesAll(trigger.matchers, labels)) ?? null),
    );
  });
  fc.assert(property, { seed: 4, numRuns: 60 });
});
