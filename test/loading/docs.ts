import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import Ajv from 'ajv';
import fc from 'fast-check';
import { parse, stringify } from 'yaml';
import { loadConfig } from '../../src/config/load.js';
import { jsonSchemas } from '../../src/cli/json-schema.js';
import { parsePipeline } from '../../src/pipeline/compile/index.js';
import { scratch } from '../support/scratch.js';
import { problemsOf } from './rig.js';

const text = (path) => readFileSync(path, 'utf8');
const committed = (name) => JSON.parse(text(`schema/${name}.schema.json`));
const examplesIn = (page) => [...text(page).matchAll(/^```ya?ml\n(.*?)^```/gms)].map(([, block]) => block);
const pages = ['.', 'docs'].flatMap((dir) =>
  readdirSync(dir)
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(dir, name)),
);

const ajv = new Ajv();
const validators = Object.fromEntries(
  ['pipeline', 'steps', 'config'].map((name) => [name, ajv.compile(committed(name))]),
);
const schemaErrors = (name, yaml) => (validators[name](parse(yaml, { merge: true })) ? [] : validators[name].errors);

test('every pipeline in the docs loads, and fits the JSON Schema', () => {
  const examples = pages
    .flatMap((page) => examplesIn(page).map((text, index) => ({ path: `${page}, example ${index + 1}`, text })))
    .filter(({ text }) => /^steps:/m.test(text));
  expect(examples.length).toBeGreaterThan(15);
  const pathOf = ({ text }) => /^# (steps\/\S+)/.exec(text)?.[1];
  const { dir, remove } = scratch(Object.fromEntries(examples.filter(pathOf).map((each) => [pathOf(each), each.text])));
  const load = (example) => problemsOf(() => parsePipeline(example, { stepsDir: join(dir, 'steps') }));
  const using = (example) => ({ ...example, text: `steps: [{ use: ${pathOf(example).slice('steps/'.length)} }]` });
  // One with parameters is loaded by the example that uses it.
  const problems = examples
    .filter(({ text }) => !/^params:/m.test(text))
    .flatMap((each) => load(pathOf(each) ? using(each) : each));
  remove();
  expect(problems).toEqual([]);
  expect(examples.flatMap((example) => schemaErrors(pathOf(example) ? 'steps' : 'pipeline', example.text))).toEqual([]);
});

test('every link in the docs leads to a file, and to a heading if it names one', () => {
  const prose = (page) => text(page).replace(/^```.*?^```/gms, '');
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  const anchors = (page) => [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) => anchorOf(heading));
  const links = pages.flatMap((page) =>
    [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, path, anchor]) => ({
      page,
      target: path ? join(dirname(page), path) : page,
      anchor,
    })),
  );
  expect(links.length).toBeGreaterThan(100);
  const isLive = ({ target, anchor }) => existsSync(target) && (!anchor || anchors(target).includes(anchor));
  expect(links.filter((link) => !isLive(link))).toEqual([]);
  expect(pages.filter((page) => !links.some((link) => link.target === page && link.page === 'README.md'))).toEqual([
    'README.md',
  ]);
});

test("the config reference's examples load, and fit the JSON Schema", () => {
  const { write, remove } = scratch();
  const examples = examplesIn('docs/configuration.md');
  const load = (example) => loadConfig({ path: write('c.yaml', example), env: {}, offline: true });
  expect(examples.map((example) => [...problemsOf(() => load(example)), ...schemaErrors('config', example)])).toEqual([
    [],
    [],
  ]);
  remove();
});

test.each([
  ['pipeline', 'docs/pipelines.md'],
  ['config', 'docs/configuration.md'],
])('the %s reference names every key', (name, page) => {
  const keys = new Set();
  JSON.stringify(committed(name), (key, value) => {
    if (key === 'properties') for (const each of Object.keys(value)) keys.add(each);
    return value;
  });
  const reference = [page, 'docs/notifications.md', 'docs/pipelines.md'].map(text).join('');
  expect([...keys].filter((key) => !new RegExp(`[\`. ]${key}[\`.:, \n]`).test(reference))).toEqual([]);
});

test('the committed JSON Schemas are current (npm run schema)', () => {
  const current = JSON.parse(JSON.stringify(jsonSchemas()));
  const files = ['pipeline', 'steps', 'config', 'test'].map((name) => [`${name}.schema.json`, committed(name)]);
  expect(Object.fromEntries(files)).toEqual(current);
});

test.each([
  ['pipeline', 'steps: [{ name: a, executor: human, promt_template: x }]'],
  ['pipeline', 'steps: [{ name: a, executor: http, executor_config: { url: x, metod: GET } }]'],
  ['pipeline', 'steps: [{ if: { condition: x, then: [{ fan_out: { over: x, executor: a, join: all } }] } }]'],
  ['config', 'server: { prot: 1 }'],
  ['config', 'server: { port: many }'],
])('the %s schema refuses %s', (name, yaml) => {
  expect(schemaErrors(name, yaml)).not.toEqual([]);
});

test('an example with any value put anywhere loads or is refused, and never crashes the loader', () => {
  const { write, remove } = scratch();
  const cases = [
    ...examplesIn('docs/pipelines.md').map((yaml) => ({ yaml, load: (text) => parsePipeline({ path: 'p', text }) })),
    ...examplesIn('docs/configuration.md').map((yaml) => ({
      yaml,
      load: (text) => loadConfig({ path: write('c.yaml', text), env: {} }),
    })),
  ];
  const slots = (value) =>
    Object.entries(typeof value === 'object' ? value : {}).flatMap(([key, item]) => [[value, key], ...slots(item)]);
  const odd = fc.constantFrom(
    undefined,
    null,
    '',
    'human',
    '{{',
    '{{ x }}',
    '${X}',
    -1,
    true,
    [],
    [null],
    [[]],
    {},
    { a: [1] },
  );
  const property = fc.property(fc.constantFrom(...cases), fc.nat(), odd, ({ yaml, load }, pick, value) => {
    const content = parse(yaml, { merge: true });
    const all = slots(content);
    const [holder, key] = all[pick % all.length];
    holder[key] = value;
    for (const problem of problemsOf(() => load(stringify(content)))) expect(problem).toMatch(/^[^:]+:\d+:\d+: \S/);
  });
  fc.assert(property, { seed: 5, numRuns: 150 });
  remove();
});
