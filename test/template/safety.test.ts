import { describe, expect, test } from '@jest/globals';
import { LIMITS } from '../../src/base/limits.js';
import { compileExpression, compileTemplate } from '../../src/pipeline/template/index.js';
import { render, VARIABLES } from './render.js';

const renderStrictly = (source: string) => compileTemplate(source).render(VARIABLES, { strict: true });

describe('data', () => {
  test('wins over methods and functions', () => {
    const variables = { out: { items: [1], keys: 'k', get: 'g' }, range: '5m', namespace: 'prod' };
    expect(render('{{ out.items }} {{ out.keys }} {{ out.get("get") }} {{ range }} {{ namespace }}', variables)).toBe(
      '[1] k g 5m prod',
    );
  });

  test.each(['constructor', '__proto__', 'toString', 'valueOf', 'length', 'kind', 'entries', 'value', 'fields'])(
    "has none of JavaScript's %s",
    (name) => {
      const values = [
        'labels',
        'tags',
        '"a"',
        '2.0',
        '(1,)',
        '{}',
        'range',
        'range(1)',
        'namespace()',
        'labels.keys()',
      ];
      const source = [name, ...values.map((value) => `${value}.${name}`)]
        .map((one) => `${one} is defined`)
        .join(' or ');
      expect(compileExpression(source).test(VARIABLES)).toBe(false);
    },
  );

  test('may have those names itself', () => {
    const variables = JSON.parse('{"__proto__": "a", "labels": {"__proto__": "b", "constructor": "c"}}');
    expect(render('{{ __proto__ }}{{ labels.__proto__ }}{{ labels.constructor }}', variables)).toBe('abc');
    expect(Object.keys(compileExpression('{"__proto__": {"a": 1}}').evaluate({}) as object)).toEqual(['__proto__']);
  });

  test('is never rendered again', () => {
    expect(render('{% set copy %}{{ text }}{% endset %}{{ copy }}', { text: '{{ 1 + 1 }} ${HOME}' })).toBe(
      '{{ 1 + 1 }} ${HOME}',
    );
  });

  test('is read only where it is named, and never listed or changed', () => {
    const refuse = () => {
      throw new Error('touched');
    };
    const guarded = <T extends object>(target: T) =>
      new Proxy(target, { ownKeys: refuse, set: refuse, defineProperty: refuse });
    const steps = guarded({ a: { list: Object.freeze([2, 1]) } });
    const variables = guarded(Object.create(null, { steps: { get: () => steps }, unused: { get: refuse } }));
    const source =
      '{% set x = steps.a.list %}{{ x | sort }}{{ x | reverse | first }}{{ "a" in steps }}{{ steps.get("b") }}';
    expect(render(source, variables)).toBe('[1,2]1true');
    expect(compileExpression('steps').evaluate(variables) === steps).toBe(true);
  });
});

describe('strict', () => {
  test.each([
    '{{ labels.pod }}',
    '{{ labels.pod.name }}',
    '{{ labels.pod | lower | default("a") }}',
    '{{ labels.pod.lower() }}',
    '{{ labels.pod[:3] }}',
    '{{ "a" ~ labels.pod }}',
    '{{ "%s" % labels.pod }}',
    '{{ "%s" | format(labels.pod) }}',
    '{{ "a" | replace("a", labels.pod) }}',
    '{{ labels.pod != "a" }}',
    '{{ labels.pod is not none }}',
    '{{ "a" not in labels.pod }}',
    '{{ labels.pod in tags }}',
    '{{ labels.pod or "a" }}',
    '{{ not labels.pod }}',
    '{{ [labels.pod] | length }}',
    '{{ labels[labels.pod] | default("a") }}',
    '{{ labels.node | default(labels.pod) }}',
    '{% if labels.pod %}{% endif %}',
    '{% for x in labels.pod %}{% endfor %}',
    '{% for x in tags if labels.pod %}{% endfor %}',
    '{% set pod = labels.pod %}{{ pod }}',
    '{% set text %}{{ labels.pod }}{% endset %}',
    '{{ alerts | map(attribute="labels.pod") | list }}',
    '{{ alerts | rejectattr("labels.pod", "eq", "a") | list }}',
    '{{ alerts | join(attribute="labels.pod") }}',
    '{{ alerts | sort(attribute="labels.pod") }}',
  ])('names the missing value in %s', (source) => {
    expect(() => render(source)).not.toThrow();
    expect(() => renderStrictly(source)).toThrow(/^[^,]*labels\.pod[^,]* is missing/);
  });

  test.each([
    '{{ labels.owner }}',
    '{{ labels.owner | default("a") }}',
    '{{ labels.get("pod") }}',
    '{{ labels.get("pod") == "api" }}',
    '{{ labels.get("replicas") | int }}',
    '{{ (labels.owner and 1) | int }}',
    '{{ {"pod": labels.get("pod")} | tojson }}',
    '{{ "a" ~ labels.owner }}',
    '{{ labels.values() | join }}',
    '{{ labels.values() | map("int") | list }}',
    '{{ labels | urlencode }}',
    '{{ [] | first }}',
  ])('lets nothing stand in for a target in %s', (source) => {
    expect(() => renderStrictly(source)).toThrow(/missing/);
  });

  test.each([
    ['{{ gone.a.b | default("x") }}', 'x'],
    ['{{ labels.service | default(gone) }}', 'api'],
    ['{{ labels.owner | default("x", true) }}', 'x'],
    ['{{ labels.get("pod", "x") }}', 'x'],
    ['{{ gone.a is defined and gone.a > 1 }}', 'false'],
    ['{{ labels.pod if "pod" in labels else "x" }}', 'x'],
    ['{{ labels.get("pod") | default("x") }}', 'x'],
    ['{% set pod = labels.pod %}{{ pod | default("x") }}', 'x'],
    ['{{ "x" if labels.owner }}', ''],
    ['{{ alerts | selectattr("labels.service", "defined") | join(attribute="labels.service") }}', 'api'],
    ['{{ alerts | map(attribute="labels.service", default="x") | join }}', 'apix'],
  ])('allows %s', (source, text) => {
    expect(renderStrictly(source)).toBe(text);
  });

  test('holds for expressions, and for one call only', () => {
    const strict = { strict: true };
    expect(() => compileExpression('labels.env == "dev"').test(VARIABLES, strict)).toThrow('labels.env is missing');
    expect(() => compileExpression('labels.owner').evaluate(VARIABLES, strict)).toThrow('labels.owner');
    expect(compileExpression('labels.owner').test(VARIABLES, strict)).toBe(false);
    expect(compileExpression('labels.env == "dev"').test(VARIABLES)).toBe(false);
  });
});

describe('limits', () => {
  test.each([
    '{{ "x" * 10**9 }}',
    '{{ [1] * 10**9 }}',
    '{{ range(10**9) }}',
    '{{ 9 ** (9 ** 9) }}',
    '{{ "a" | indent(10**9) }}',
    '{{ "a" | center(10**9) }}',
    '{{ "%999999999d" % 1 }}',
    '{{ ("a" * 10000) | replace("a", "b" * 10000) }}',
    '{% set a = "a" * 10**6 %}{% for i in range(9) %}{{ a }}{% endfor %}',
    '{% set n = namespace(a="a") %}{% for i in range(99) %}{% set n.a = n.a ~ n.a %}{% endfor %}',
    '{% set a = [0] * 10**5 %}{% for i in a %}{% for j in a %}{% endfor %}{% endfor %}',
  ])('stop %s', (source) => {
    expect(() => render(source)).toThrow(/limit/);
  });

  test('leave room for the largest group of alerts', () => {
    const alerts = Array.from({ length: LIMITS.alertsPerBody }, () => VARIABLES.alerts[0]);
    expect(render('{% for a in alerts %}{{ a.labels.service }} {% endfor %}', { alerts })).toHaveLength(
      4 * alerts.length,
    );
  });

  test.each(['(', '[', '-', 'not ', 'a + ', 'a < ', 'a.', 'a if ', 'a if a else '])(
    'refuse "%s" without end',
    (piece) => {
      expect(() => compileExpression(`${piece.repeat(2000)}a`)).toThrow('levels deep');
    },
  );

  test('refuse deep or endless tags, and allow them up to the limit', () => {
    const nested = (levels: number) => `${'{% for a in [1] %}'.repeat(levels)}x${'{% endfor %}'.repeat(levels)}`;
    expect(render(nested(LIMITS.templateDepth - 2))).toBe('x');
    expect(() => compileTemplate(nested(1000))).toThrow('levels deep');
    expect(() => compileTemplate('{{ a }}'.repeat(LIMITS.templateTokens))).toThrow('limit');
  });
});
