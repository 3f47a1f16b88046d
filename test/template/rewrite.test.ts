import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import {
  compileExpression,
  compileTemplate,
  TemplateError,
  TemplateSyntaxError,
} from '../../src/pipeline/template/index.js';

const SEEDED = { seed: 20, numRuns: 300 };
const VARIABLES = { a: 7, b: -3, zero: 0, text: 'é😀', list: [1, 2], nil: null };

/** An expression with its value, worked out here, and how tightly it binds. */
interface Term {
  source: string;
  value: number;
  level: number;
}

const OPERATORS: [symbol: string, level: number, work: (a: number, b: number) => number][] = [
  ['or', 1, (a, b) => a || b],
  ['and', 2, (a, b) => a && b],
  ['==', 4, (a, b) => Number(a === b)],
  ['<', 4, (a, b) => Number(a < b)],
  ['+', 5, (a, b) => a + b],
  ['-', 5, (a, b) => a - b],
  ['*', 6, (a, b) => a * b],
  ['//', 6, (a, b) => Math.floor(a / b)],
  ['%', 6, (a, b) => a - b * Math.floor(a / b)],
];

const atLeast = (level: number, term: Term) => (term.level >= level ? term.source : `(${term.source})`);

const { term } = fc.letrec<{ term: Term }>((tie) => ({
  term: fc.oneof(
    { maxDepth: 4, depthSize: 'large' },
    fc
      .constantFrom<[string, number]>(['a', 7], ['b', -3], ['zero', 0], ['2', 2], ['list[-1]', 2], ['True', 1])
      .map(([source, value]) => ({ source, value, level: 9 })),
    {
      weight: 4,
      arbitrary: fc
        .tuple(tie('term'), fc.constantFrom(...OPERATORS), tie('term'))
        .map(([left, [symbol, level, work], right]) => ({
          // Comparisons chain, so one on the left needs brackets too.
          source: `${atLeast(level === 4 ? 5 : level, left)} ${symbol} ${atLeast(level + 1, right)}`,
          value: work(left.value, right.value),
          level,
        }))
        .filter(({ value }) => Number.isSafeInteger(value)),
    },
    tie('term').map((inner) => ({ source: `not ${atLeast(3, inner)}`, value: Number(!inner.value), level: 3 })),
    tie('term').map((inner) => ({ source: `-${atLeast(8, inner)}`, value: -inner.value, level: 8 })),
    tie('term').map((inner) => ({ source: `${atLeast(7, inner)} | abs`, value: Math.abs(inner.value), level: 7 })),
    fc.tuple(tie('term'), tie('term'), tie('term')).map(([yes, cond, no]) => ({
      source: `${atLeast(1, yes)} if ${atLeast(1, cond)} else ${no.source}`,
      value: cond.value ? yes.value : no.value,
      level: 0,
    })),
  ),
}));

test('an expression with no spare brackets keeps the meaning of its tree', () => {
  fc.assert(
    fc.property(term, ({ source, value }) => {
      expect(Number(compileExpression(source).evaluate(VARIABLES, { strict: true }))).toBe(value + 0);
    }),
    SEEDED,
  );
});

test("any data comes out as it went in, apart from the author's text", () => {
  const authored = fc.string({ unit: fc.constantFrom(...'a$}\\"\'`#%\0\u2028😀'), minLength: 1 });
  const data = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('{{ a }}', '{% if %}', '${A}'));
  fc.assert(
    fc.property(authored, fc.array(data), (text, items) => {
      const template = compileTemplate(`{% for item in items %}${text}{{ item }}{% endfor %}`);
      expect(template.render({ items })).toBe(items.map((item) => text + item).join(''));
      expect(template.parts({ items }).filter((part) => part.isData)).toEqual(
        items.map((item) => ({ text: item, isData: true })),
      );
    }),
    SEEDED,
  );
});

test('any jumble renders or fails with a template error, and strict never changes an answer', () => {
  const values = 'a text list nil gone 1 2.0 "x" [] {} (1,)'.split(' ');
  const links = '+ * % ~ < == in and , | . [ ] ( ) if else is }}{{ %} {%'.split(' ');
  const suffixes = [
    '',
    '',
    '|first',
    '|int',
    '|join',
    '|default(1)',
    '|tojson',
    '.x',
    '[0]',
    '[1:]',
    '.get(1)',
    ' is odd',
  ];
  const value = fc.tuple(fc.constantFrom(...values), fc.constantFrom(...suffixes)).map((pair) => pair.join(''));
  const rest = fc.array(fc.tuple(fc.constantFrom(...links), value), { maxLength: 3 });
  const attempt = (source: string, strict: boolean) => {
    try {
      return compileTemplate(source).render(VARIABLES, { strict });
    } catch (error) {
      if (error instanceof TemplateError || (error instanceof TemplateSyntaxError && error.offset < source.length))
        return null;
      throw error;
    }
  };
  fc.assert(
    fc.property(value, rest, (first, others) => {
      const source = `{{ ${[first, ...others.flat()].join(' ')} }}`;
      expect([null, attempt(source, false)]).toContain(attempt(source, true));
    }),
    { ...SEEDED, numRuns: 1000 },
  );
});
