import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Masker } from '../../../src/base/masker.js';
import { createRedactor } from '../../../src/config/redact.js';

const redactor = createRedactor({
  labels: ['user', 'app.io/owner'],
  patterns: ['\\b\\d{16}\\b', 'Bearer \\S+', '"pin": ?"\\d+"', '[a-z]{3}acted', 'q*'],
});

describe('redacting text', () => {
  test.each([
    ['user=ada@example.com, pod=a', 'user=[redacted], pod=a'],
    ['up{user="Ada \\"A\\" L", job="x"}', 'up{user="[redacted]", job="x"}'],
    ['up{user=~"ada|bob"} or up{user != "cy"}', 'up{user=~"[redacted]"} or up{user != "[redacted]"}'],
    ['/find?user=ada%40x&page=2', '/find?user=[redacted]&page=2'],
    ['labels:\n  app.io/owner: ada\n  appxio/owner: bob', 'labels:\n  app.io/owner: [redacted]\n  appxio/owner: bob'],
    ['labels:\n  user: Ada Lovelace\n  pod: a', 'labels:\n  user: [redacted]\n  pod: a'],
    ['map[pod:a user:ada]', 'map[pod:a user:[redacted]]'],
    [' - user = ada', ' - user = [redacted]'],
    ["{'user': 'ada'}", "{'user': '[redacted]'}"],
    ['got {"user": 42, "n": 1}', 'got {"user": "[redacted]", "n": 1}'],
    ['got {"user": ["ada", "bob"], "n": 1}', 'got {"user": ["[redacted]", "[redacted]"], "n": 1}'],
    ['got {"log": "a\\nuser=\\"ada l\\" x"}', 'got {"log": "a\\nuser=\\"[redacted]\\" x"}'],
    ['got {"log": "{\\"user\\":\\"ada\\"}"}', 'got {"log": "{\\"user\\":\\"[redacted]\\"}"}'],
    ['got {"a": "user=", "b": "c"}', 'got {"a": "user=", "b": "c"}'],
    ['superuser=root user="" user= pod=a', 'superuser=root user="" user= pod=a'],
    ['😀 4111111111111111 Bearer a[redacted]b.', '😀 [redacted] [redacted]'],
    ['{ "h": "Bearer abc", "card": 4111111111111111 }', '{ "h": "[redacted]", "card": "[redacted]" }'],
    [
      '{"user":{"ids":[1,"a"]},"id":9007199254740993123}',
      '{"user":{"ids":["[redacted]","[redacted]"]},"id":9007199254740993123}',
    ],
    ['{"pin": "1234"}', '{"pin": "[redacted]"}'],
  ])('%j', (text, masked) => {
    expect(redactor.text(text)).toBe(masked);
    expect(redactor.text(masked)).toBe(masked);
  });

  const pieces = [
    'user',
    '=',
    ':',
    ' ',
    '"',
    "'",
    '\\',
    '\n',
    'ada',
    'Bearer ',
    '[redacted]',
    ',',
    '{',
    '}',
    '[',
    ']',
    '7',
  ];
  const awkward = fc.array(fc.constantFrom(...pieces), { maxLength: 14 }).map((parts) => parts.join(''));

  test('masking twice changes nothing, and JSON stays JSON', () => {
    const property = fc.property(awkward, awkward, (text, key) => {
      expect(redactor.text(redactor.text(text))).toBe(redactor.text(text));
      const masked = JSON.parse(redactor.text(JSON.stringify({ [key]: [text], user: `x${text}` })));
      expect(masked.user).toBe('[redacted]');
    });
    fc.assert(property, { seed: 5, numRuns: 300 });
  });

  test('a structured output loses what stands under a listed name', () => {
    const output = { confidence: 0.9, rows: [{ user: 'ada' }, { user: [7], note: 'user=bob' }] };
    expect(new Masker(redactor.text).value(output)).toEqual({
      confidence: 0.9,
      rows: [{ user: '[redacted]' }, { user: ['[redacted]'], note: 'user=[redacted]' }],
    });
  });

  test('costs nothing when nothing is listed', () => {
    expect(createRedactor({ labels: [], patterns: [] }).text).toBeNull();
  });
});

describe('redacting an alert', () => {
  const alertOf = (user, rest) => ({
    fingerprint: 'f1',
    starts_at: '2027-01-01T00:00:00Z',
    labels: { user, severity: 'critical', ['__proto__']: `for ${user}` },
    annotations: {},
    values: {},
    links: {},
    ...rest,
  });

  test('a listed value goes wherever it stands, and a link that holds it is dropped', () => {
    const user = "Ada O'Neil@x";
    const masked = redactor.alert(
      alertOf(user, {
        annotations: { summary: `${user} is locked out`, more: 'See /u/Ada+O%27Neil%40x', 'app.io/owner': 'team-b' },
        values: { [`logins ${user}`]: 3 },
        links: {
          source: 'https://prom.example/graph?g0.expr=up%7Bu%3D%22Ada+O%27Neil%40x%22%7D',
          panel: 'https://grafana.example/d/1?var-team=team-b',
          runbook: 'https://wiki.example/logins',
        },
      }),
    );
    expect(masked).toEqual(
      alertOf('[redacted]', {
        annotations: { summary: '[redacted] is locked out', more: 'See /u/[redacted]', 'app.io/owner': '[redacted]' },
        values: { 'logins [redacted]': 3 },
        links: { runbook: 'https://wiki.example/logins' },
      }),
    );
    expect(redactor.alert(masked)).toEqual(masked);
  });

  test.each([
    ['al', 'al: critical, also %22al%22', '[redacted]: critical, also %22[redacted]%22'],
    ['张三', '用户张三登录失败', '用户[redacted]登录失败'],
  ])('the short value %s goes only where it is a word', (user, summary, expected) => {
    expect(redactor.alert(alertOf(user, { annotations: { summary } })).annotations.summary).toBe(expected);
  });
});
