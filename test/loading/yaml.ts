import { symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { z } from 'zod';
import { LIMITS } from '../../src/base/limits.js';
import { loadPipelines, readPipelineFiles } from '../../src/pipeline/load.js';
import { listSideEffects } from '../../src/pipeline/side-effects.js';
import { parseYaml, read as readValue } from '../../src/base/yaml/index.js';
import { scratch } from '../support/scratch.js';
import { parse, problemsOf } from './rig.js';

const schema = z.strictObject({
  channel: z.string().default('#default'),
  quiet: z.boolean().optional(),
  port: z.int().optional(),
  labels: z.record(z.string(), z.string()).default({}),
  list: z.array(z.string()).default([]),
  any: z.unknown().optional(),
});
function read(text) {
  const root = parseYaml({ path: 'f', text });
  const content = readValue(root, schema);
  root.source.throwIfAnyProblem();
  return content;
}

const STEPS = 'steps: [{ name: a, executor: run }]\n';

describe('as people write and save it', () => {
  test.each([
    ['\uFEFF---\r\nchannel: |\r\n  a\r\n  b\r\n...\r\n', { channel: 'a\nb\n' }],
    ['port: 1\n---\n# the end\n', { port: 1 }],
    ['# nothing yet\n', { channel: '#default' }],
    ['channel: # to be decided\nlabels:\nlist:\n', { channel: '#default', labels: {}, list: [] }],
    ['quiet: Yes\nport: "8080"', { quiet: true, port: 8080 }],
    ['%YAML 1.1\n---\nquiet: off\nlabels: { on: no }', { quiet: false, labels: { on: 'no' } }],
    [
      'labels: { code: 503, v: 1.10, 007: 0x1F, ok: True }',
      { labels: { code: '503', v: '1.10', '007': '0x1F', ok: 'True' } },
    ],
    ['list: one', { list: ['one'] }],
    ['any: [1.5, 12345678901234567890, no]', { any: [1.5, '12345678901234567890', 'no'] }],
    [
      'x-a: &a { p: "1", q: "1" }\nx-b: &b { p: "2", r: "2" }\nlabels: { q: own, <<: [*a, *b] }',
      { labels: { p: '1', q: 'own', r: '2' } },
    ],
    ['x-a: &v one\nx-b: &l [*v]\nx-c: &v two\nlist: *l\nchannel: *v', { list: ['one'], channel: 'two' }],
  ])('%j', (text, expected) => {
    expect(read(text)).toMatchObject(expected);
  });

  test('a label named __proto__ stays a label', () => {
    expect(Object.entries(read('labels: { __proto__: a, constructor: b }').labels)).toEqual([
      ['__proto__', 'a'],
      ['constructor', 'b'],
    ]);
    expect(parse(`trigger: { match: { __proto__: x } }\n${STEPS}`).trigger.matchers[0].test({})).toBe(false);
  });

  test.each([
    ['channel: #ops', 'f:1:10: channel: YAML reads an unquoted "#" as a comment'],
    ['list:\n  - #ops', 'f:2:5: list[0]: YAML reads an unquoted "#"'],
    ['channel: {{ x }}', 'f:1:10: channel: YAML reads an unquoted {{ }}'],
    ['channel: {{ x }} and more', 'put the whole value in quotes'],
    ['labels: { a: ${B} }', 'a ${VAR} must be in quotes'],
    ['channel: “ops”', 'curly'],
    ['channel: !ready', 'as a tag'],
    ['channel: *secret', 'no anchor above'],
    ['channel: "\\d+"', 'backslash'],
    ['channel: Note: this', 'holds ": " in quotes'],
    ['labels:\n\ta: b', 'f:2:1: YAML is indented with spaces'],
    ['channel:\u00A0ops\nport: 1', 'no-break space'],
    ['```yaml\nport: 1\n```', 'Markdown code fence'],
    ['port: 1\nport: 2', 'f:2:1: port: this key is written twice'],
    ['port: 1\n---\nport: 2', 'f:2:1: a second document'],
    ['port: 1,5', 'port: must be a number'],
    ['p\0o\0', 'not UTF-8'],
    ['any: &a [*a]', 'nested more than'],
    [`x-a: &a [1]\nany: [${'*a,'.repeat(LIMITS.yamlAliases + 1)}]`, 'aliases more than'],
    [`any: ${'['.repeat(5000)}${']'.repeat(5000)}`, 'nested more than'],
    [`any: ${'['.repeat(LIMITS.yamlTokens)}`, 'YAML tokens'],
    [`#${' '.repeat(LIMITS.yamlFileBytes)}`, 'larger than'],
  ])('refusal %#', (text, message) => {
    expect(problemsOf(() => read(text))).toEqual([expect.stringContaining(message)]);
  });
});

describe('a pipeline file', () => {
  test('gets all its problems at once, each where it stands', () => {
    const text = [
      'triger: {}',
      'steps:',
      '  - name: first',
      '    executor: run',
      '    on_error: retyr',
      '    prompt_template: |',
      '      Dear agent,',
      '        see {{ lables.x }} and {{ steps.second }}',
      '  - 5',
      '  - { name: second, executor: rnu, when: "\\"é\\" == nope" }',
      '  - { name: third, executor: run, prompt_template: "{{ 1 + }}" }',
    ].join('\r\n');
    expect(problemsOf(() => parse(text))).toEqual([
      'p.yaml:1:1: triger: unknown key; did you mean "trigger"?',
      'p.yaml:5:15: steps[0].on_error: "retyr" is not a valid value; did you mean "retry"?',
      'p.yaml:8:16: steps[0].prompt_template: unknown variable "lables"; did you mean "labels"?',
      expect.stringMatching(/^p.yaml:8:35: .*"second" cannot have run yet/),
      expect.stringMatching(/^p.yaml:9:5: steps\[1\]: must be a step/),
      'p.yaml:10:31: steps[2].executor: unknown executor "rnu"; did you mean "run"?',
      expect.stringMatching(/^p.yaml:10:52: .*unknown variable "nope"/),
      expect.stringMatching(/^p.yaml:11:\d+: steps\[3\].prompt_template: /),
    ]);
  });

  test('keeps route cases as written and in order, and reads `when: no` as false', () => {
    const pipeline = parse(`steps:
      - route:
          on: labels.code
          when: no
          cases:
            503: [{ name: ask, executor: human }]
            200: [{ name: later, executor: run }]
            1.10:
            yes: []`);
    const [route] = pipeline.steps;
    expect([...route.cases.keys()]).toEqual(['503', '200', '1.10', 'yes']);
    expect(route.when.expression.test({})).toBe(false);
    expect(listSideEffects(pipeline).map(({ path }) => path)).toEqual(['later']);
  });

  test('with a bare `trigger:` is ambiguous', () => {
    expect(problemsOf(() => parse(`trigger:\n${STEPS}`))).toEqual([expect.stringContaining('`trigger: {}`')]);
    expect(parse(`trigger: null\n${STEPS}`).trigger).toBeNull();
  });

  test('with endless problems gets a bounded list', () => {
    expect(problemsOf(() => parse(`steps: [${'1,'.repeat(500)}]`))).toHaveLength(LIMITS.problemsPerFile + 1);
  });
});

describe('a folder', () => {
  test("gives each pipeline once, also through a ConfigMap's links", () => {
    const skipped = ['a.test.yaml', 'b.test.yml', '.hidden.yaml', 'a.yaml~', 'a.yaml.bak', 'notes.md'];
    const names = ['..2027_01/mounted.yaml', 'a.yaml', 'team/b.yml', ...skipped];
    const { dir, remove } = scratch(Object.fromEntries(names.map((name) => [name, STEPS])));
    symlinkSync('..2027_01', join(dir, '..data'));
    symlinkSync('..data/mounted.yaml', join(dir, 'mounted.yaml'));
    symlinkSync('..', join(dir, 'team/up'));
    const files = readPipelineFiles(dir);
    expect(files.map(({ path }) => relative(dir, path))).toEqual(['a.yaml', 'mounted.yaml', 'team/b.yml']);
    expect(loadPipelines(files, { executors: ['run'] }).map(({ name }) => name)).toEqual(['a', 'mounted', 'b']);

    symlinkSync('nowhere', join(dir, 'broken.yaml'));
    expect(() => readPipelineFiles(dir)).toThrow('broken.yaml: this file does not exist');
    remove();
    expect(() => readPipelineFiles(dir)).toThrow('this folder does not exist');
  });

  test('reports the problems of all files, and names used twice', () => {
    const files = [
      { path: 'a.yaml', text: `mode: loud\n${STEPS}` },
      { path: 'b.yaml', text: '' },
      { path: 'c.yaml', text: `name: a\n${STEPS}` },
    ];
    expect(problemsOf(() => loadPipelines(files, { executors: ['run'] }))).toEqual([
      expect.stringMatching(/^a.yaml:1:7: mode/),
      expect.stringMatching(/^b.yaml:1:1: a pipeline is a map/),
      'c.yaml:1:7: name: duplicate name: "a" is also the pipeline in a.yaml',
    ]);
  });
});
