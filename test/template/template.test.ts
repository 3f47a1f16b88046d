import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import {
  compileExpression,
  compileTemplate,
  isWholeExpression,
  printValue,
  TemplateError,
  TemplateSyntaxError,
} from '../../src/pipeline/template/index.js';
import { render, VARIABLES } from './render.js';

const read = (path: string) => JSON.parse(readFileSync(new URL(path, import.meta.url), 'utf8'));

function thrownBy(action: () => unknown): unknown {
  try {
    return { returned: action() };
  } catch (error) {
    return error;
  }
}

describe("Jinja2's answers", () => {
  test('to the templates and conditions that people write', () => {
    const { context, templates, conditions } = read('../payloads/jinja-cases.json');
    for (const { template, expected } of templates)
      expect([template, render(template, context)]).toEqual([template, expected]);
    for (const { expression, expected } of conditions) {
      expect([expression, compileExpression(expression).test(context)]).toEqual([expression, expected]);
    }
  });

  test('to the recorded corpus, errors included', () => {
    const { variables, cases } = read('jinja-answers.json');
    const answers = cases.map(([source]: [string]) => {
      const outcome = thrownBy(() => render(source, variables));
      return [
        source,
        outcome instanceof TemplateError ? null : ((outcome as { returned?: string }).returned ?? outcome),
      ];
    });
    expect(answers).toEqual(cases);
  });

  test.each([
    ['{{ tags }} {{ alerts[0] }} {{ (1, 2.0) }}', '["a","b"] {"labels":{"service":"api"}} [1,2.0]'],
    ['{{ true }} {{ "is " ~ false }} {{ [true, none] | join("/") }}', 'true is false true/'],
    ['[{{ labels.owner }}{{ none | upper }}]', '[]'],
    ['[{{ gone.a[0].b }}{{ gone.a[1:] }}{{ gone.a.lower() }}{{ gone | indent }}]', '[]'],
    ['{% for k, v in gone.a.items() %}x{% else %}{{ gone.get("a", "none") }}{% endfor %}', 'none'],
    ['{{ tags | map("upper") }}', '["A","B"]'],
  ])('apart from the documented exceptions: %s', (source, text) => {
    expect(render(source)).toBe(text);
  });

  test('an error names its cause and place, quotes no value, and is not worth a retry', () => {
    const error = thrownBy(() => render('ok {{ 1 }} {% if code > 500 %}{% endif %}', { code: 'secret' }));
    expect(error).toBeInstanceOf(TemplateError);
    expect(error).toMatchObject({
      message: 'cannot compare text with a number, in {{ code > 500 }}',
      isRetryable: false,
    });
  });
});

test("parts keep the author's text apart from data", () => {
  const source =
    '${URL}{{ gone }}{% for t in tags %}/{{ t }}{% endfor %}{% set x %}${A}{% endset %}{{ x }}{{ labels.path | urlencode }}${V:-1}}';
  expect(compileTemplate(source).parts(VARIABLES)).toEqual([
    { text: '${URL}', isData: false },
    { text: '', isData: true },
    { text: '/', isData: false },
    { text: 'a', isData: true },
    { text: '/', isData: false },
    { text: 'b', isData: true },
    { text: '${A}', isData: true },
    { text: 'a/b%20c', isData: true, isUrlEncoded: true },
    { text: '${V:-1}}', isData: false },
  ]);
  expect(compileTemplate('{% filter trim %}${A}{% endfilter %}').parts({})).toEqual([{ text: '${A}', isData: true }]);
  expect(compileTemplate('${A}\n').parts({})).toEqual([{ text: '${A}', isData: false }]);
});

test('references are the variables that the template does not bind, in order', () => {
  const source = `é\r\n{{ steps['a/0'].summary if steps[key].y else labels.get('x') | default(other) }}
    {% for item in range(count) if item is odd %}{{ item.a }}{{ loop.index }}{% set n = n %}{{ n }}{% endfor %}{{ item.0 }}`;
  const at = (text: string, ...path: string[]) => ({ path, offset: source.indexOf(text) });
  expect(compileTemplate(source).references).toEqual([
    at("steps['", 'steps', 'a/0', 'summary'),
    at('steps[key', 'steps'),
    at('key', 'key'),
    at('labels', 'labels'),
    at('other', 'other'),
    at('count', 'count'),
    at('n %}', 'n'),
    at('item.0', 'item', '0'),
  ]);
  expect(compileExpression(' {{ a.b }}').references).toEqual([{ path: ['a', 'b'], offset: 4 }]);
});

describe('expressions', () => {
  test.each([
    ['tags', ['a', 'b']],
    [' {{- tags | map("upper") -}}\n', ['A', 'B']],
    ['{"a": {"b": (6 / 2, 1)}}', { a: { b: [3, 1] } }],
    ['alerts[:1] | groupby("labels.service")', [['api', [VARIABLES.alerts[0]]]]],
    ['labels.get("pod")', null],
    ['gone.a', undefined],
  ])('%s gives plain data', (source, value) => {
    expect(compileExpression(source).evaluate(VARIABLES)).toEqual(value);
  });

  test.each(['', '{{ a }} and {{ b }}', '{{ a }} > 1', '1 < {{ a }}', 'a }} {{ b', 'a, b'])(
    '"%s" is not one',
    (source) => {
      expect(() => compileExpression(source)).toThrow(TemplateSyntaxError);
    },
  );

  test('a whole expression is one {{ }} alone', () => {
    expect(['{{ a }}', ' {{ "}}" }}\n', '{{ {"a": {"b": 1}} }}'].map(isWholeExpression)).toEqual([true, true, true]);
    expect(['a', '{{ a }}{{ b }}', '{{ a }}.', '{{ a }}{# b #}', '{{ a', ''].filter(isWholeExpression)).toEqual([]);
  });

  test('values print as they do in a template', () => {
    expect(['a', 1.5, true, null, undefined, { a: [1] }].map(printValue)).toEqual([
      'a',
      '1.5',
      'true',
      '',
      '',
      '{"a":[1]}',
    ]);
  });
});

// The caret marks the offset, and is not part of the source.
test.each([
  ['{{ a | ^uper }}', 'unknown filter "uper"; did you mean "upper"?'],
  ['{{ a is ^defind }}', 'did you mean "defined"?'],
  ['{{ a.^startsWith("b") }}', 'did you mean "startswith"?'],
  ['{{ a | map(^"lowr") }}', 'did you mean "lower"?'],
  ['{{ a | selectattr("b", ^"equals", 1) }}', 'unknown test "equals"'],
  ['{{ a | select(^name) }}', 'the name of a test in quotes'],
  ['{% for a in b %}{{ loop.^idx }}{% endfor %}', 'unknown loop variable'],
  ['{{ ^len(a) }}', 'write value | length'],
  ['{{ range.^constructor("a") }}', 'unknown method'],
  ['{{ a[b]^() }}', 'only a function or a method'],
  ['{{ a.^append(1) }}', 'changes data'],
  ['{{ a | ^random }}', 'not supported'],
  ['{{ a | ^replace("b") }}', 'needs the argument "new"'],
  ['{{ a | ^upper(1) }}', 'takes no arguments'],
  ['{{ a | sort(revrse=^true) }}', 'did you mean "reverse"?'],
  ['{% if a | ^select %}{% endif %}', 'add | list'],
  ['{{ a | ^unique | length }}', 'add | list'],
  ['{% set j = a | tojson %}{{ "<" + ^j }}', 'escapes other text'],
  ['{{ ^"%r" % a }}', 'a % format takes'],
  ['{{ ^"{0.a}".format(b) }}', 'not supported'],
  ['{{ ^a.format(b) }}', 'text in quotes'],
  ['{{ ^-2 ** a }}', 'misplaces the sign'],
  ['{% for a in b %}{{ c }}{% endfor %}{% set ^c = 1 %}', 'set it first'],
  ['{% ^include "a" %}', 'the include tag is not supported'],
  ['{% ^macro a() %}{% endmacro %}', 'the macro tag is not supported'],
  ['a\r\n{% ^if a %}b', 'never closed with {% endif %}'],
  ['{% for a in b %}{% if a %}{% ^endfor %}', 'expected {% endif %}'],
  ['{% if a %}{% ^elseif b %}{% endif %}', 'unknown tag'],
  ['a ^{{ b', 'never closed with }}'],
  ['^{# a', 'never closed with #}'],
  ['{{ ^"a }}', 'never closed'],
  ['{{ ^}}', 'expected a value'],
  ['{{ ^.Labels.a }}', 'expected a value'],
  ['{% if a ^= 1 %}{% endif %}', 'compare with "=="'],
  ['{{ a ^&& b }}', 'write "and"'],
  ['{{ a ==^= b }}', 'expected a value'],
  ['{{ ^${A} }}', 'not expanded'],
])('%s is refused at load', (marked, message) => {
  const error = thrownBy(() => compileTemplate(marked.replace('^', '')));
  expect(error).toBeInstanceOf(TemplateSyntaxError);
  expect(error).toMatchObject({ message: expect.stringContaining(message), offset: marked.indexOf('^') });
});
