import { expect, test } from '@jest/globals';
import { compileExpression, compileTemplate, TemplateSyntaxError } from '../../src/pipeline/template/index.js';
import { render } from './render.js';

const labels = { pod: 'cart-7d9f8b-x2k4q', namespace: 'kube-system', instance: 'db1:9100' };

test.each([
  [`labels.pod | regex_replace('-[a-z0-9]+-[a-z0-9]{5}$', '')`, 'cart'],
  [String.raw`labels.instance | regex_replace('(?P<host>.+):(\d+)', '\\2 on \\g<host> $1')`, '9100 on db1 $1'],
  [`'aXbx' | regex_replace('x', '-', ignorecase=true, count=1)`, 'a-bx'],
  [`'a😀' | regex_replace('x*', '-')`, '-a-😀-'],
  [`['a1', 'b2'] | map('regex_replace', '[0-9]') | join`, 'ab'],
  [`labels.namespace | regex_match('.*-system')`, 'true'],
  [`labels.namespace | regex_match('kube')`, 'true'],
  [`labels.namespace | regex_match('system')`, 'false'],
  [`labels.missing | regex_match('.+')`, 'false'],
  [String.raw`labels.instance | regex_search('\d{2,}')`, '9100'],
  [`labels.instance | regex_search('z') is none`, 'true'],
  [`('a' * 5000 ~ '!') | regex_match('(a+)+$')`, 'false'],
])('%s', (source, expected) => {
  expect(render(`{{ ${source} }}`, { labels })).toBe(expected);
});

test.each([
  [`regex_match('(?=a)')`, /not an RE2/],
  [String.raw`regex_search('\bword')`, /backspace/],
  [String.raw`regex_search('(a)b', '\\1')`, /takes no group/],
  [String.raw`regex_replace('(a)', '\1')`, /write \\\\1/],
  [String.raw`regex_replace('(a)', '\\2')`, /group that the pattern lacks/],
])('%s is refused at load', (call, message) => {
  expect(() => compileTemplate(`{{ a | ${call} }}`)).toThrow(TemplateSyntaxError);
  expect(() => compileTemplate(`{{ a | ${call} }}`)).toThrow(message);
});

test('a bad pattern from data fails without being quoted, and a mask decides nothing', () => {
  expect(() => render(`{{ 'a' | regex_match(b) }}`, { b: 'hunter2(' })).toThrow(/^(?!.*hunter2).*not an RE2/);
  expect(() => compileExpression(`a | regex_match('prod')`).test({ a: '[redacted]' })).toThrow(/masked/);
});

test('many matches in a long text are replaced, unless each could cost a reading of the rest', () => {
  expect(render(`{{ ('word 12 ' * 8000) | regex_replace('[0-9]+', '') | length }}`)).toBe('48000');
  expect(() => render(`{{ ('a ' * 100000) | regex_replace('a+b|a', '') }}`)).toThrow(/limit on work/);
});
