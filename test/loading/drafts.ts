import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { MASK, Masker } from '../../src/base/masker.js';
import { compileConfig } from '../../src/pipeline/request/config-template.js';
import { fillDraft, showDraft } from '../../src/pipeline/request/draft.js';
import { compile, http, problemsOf } from './rig.js';

const env = { TOKEN: 'pa$$word-${BASE}-{{ x }}', BASE: 'https://ops.example', EMPTY: '' };
const stored = (draft) => JSON.parse(JSON.stringify(draft));
const pieces = fc.constantFrom(
  '$',
  '{',
  '}',
  '${TOKEN}',
  '{TOKEN}',
  '{{ x }}',
  '.',
  '/',
  '\\',
  '?',
  '#',
  '@',
  '%2e',
  'a',
  ' ',
);
const awkward = fc.array(pieces, { maxLength: 5 }).map((chosen) => chosen.join(''));

function send(url, variables, strict = false) {
  const draft = compileConfig({ url }, { kind: 'request' }).render(variables, { strict });
  return fillDraft(stored(draft), env, new Masker()).url;
}

test('variables stay out of the draft, and are secret once filled in', () => {
  const config = { auth: 'Bearer ${TOKEN}', more: [3, '${EMPTY:-none} $${TOKEN} $$5', { x: '{{ x }}' }] };
  const draft = stored(compileConfig(config).render({ x: 1 }));
  const masker = new Masker();
  expect(JSON.stringify(draft)).not.toContain('word');
  expect(showDraft(draft).auth).toBe('Bearer ${TOKEN}');
  expect(fillDraft(draft, env, masker)).toEqual({
    auth: `Bearer ${env.TOKEN}`,
    more: [3, 'none ${TOKEN} $$5', { x: '1' }],
  });
  expect(masker.text(`got ${env.TOKEN}`)).toBe(`got ${MASK}`);
  expect(() => fillDraft(draft, {}, masker)).toThrow(
    expect.objectContaining({ message: 'the environment variable TOKEN is not set', isRetryable: false }),
  );
});

test('data never turns into a variable, however it is put together', () => {
  const template = compileConfig({ text: '${{ a }}{{ b }}{TOKEN}${BASE}' });
  const property = fc.property(awkward, awkward, (a, b) => {
    const filled = fillDraft(stored(template.render({ a, b })), env, new Masker());
    return filled.text === `$${a}${b}{TOKEN}${env.BASE}`;
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('an over list expands no variables', () => {
  const draft = compileConfig(['${TOKEN}', '$${x}', '{{ x }}'], { kind: 'list' }).render({ x: '$' });
  expect(showDraft(draft)).toEqual(['${TOKEN}', '$${x}', '$']);
});

test.each([
  ['${BASE}/a/{{ x }}?q={{ x }}', 'b/c d&é', 'https://ops.example/a/b%2Fc%20d%26%C3%A9?q=b%2Fc%20d%26%C3%A9'],
  ['${BASE}/{{ x | urlencode }}', '../a b', 'https://ops.example/..%2Fa%20b'],
  ['${BASE}?q={{ x }}', '..', 'https://ops.example?q=..'],
  ['${BASE}/a/{{ x }}', '', 'https://ops.example/a/'],
  ['${BASE}', '', 'https://ops.example'],
])('%s with %j', (url, x, expected) => {
  expect(send(url, { x })).toBe(expected);
});

test.each([
  ['${BASE}{{ x }}', '.evil.example', false, 'neither may come from alert or agent data'],
  ['${EMPTY}/a', '', false, 'must start with http://'],
  ['${BASE}/a/{{ x }}/b', '..', false, `path is ".."`],
  ['${BASE}/a/{{ x }}..{{ x }}', '', false, `path is ".."`],
  ['${BASE}/a/{{ x }}', '', true, 'path is empty'],
  ['${BASE}/a/{{ x }}', ['db', 'cart'], true, 'path is a list'],
  ['${BASE}/a/{{ x }}', [], true, 'path is a list'],
  ['${BASE}/a/{{ x }}/restart', { name: 'db' }, true, 'path is a map'],
  ['${BASE}/a/{{ y }}', '', true, 'y is missing'],
  ['${BASE}/a/{{ x }}', `db-${MASK}`, true, 'was masked'],
  ['${BASE}/a/{{ x | urlencode }}', MASK, true, 'was masked'],
])('%s with %j is refused', (url, x, strict, message) => {
  expect(() => send(url, { x }, strict)).toThrow(message);
});

test('a side effect may have a list in its query, and in its path by tojson', () => {
  expect(send('${BASE}/{{ x | tojson }}?q={{ x }}', { x: [1] }, true)).toBe('https://ops.example/%5B1%5D?q=%5B1%5D');
});

test('data in a URL is refused or stays in its segment', () => {
  const property = fc.property(awkward, awkward, (a, b) => {
    const attempt = () => send('${BASE}/in/{{ a }}{{ b | urlencode }}/end', { a, b });
    if ([a, b].some((value) => /^\.\.?$/.test(value))) return expect(attempt).toThrow('would address something else');
    const { href, pathname } = new URL(attempt());
    expect(href).toBe(env.BASE + pathname);
    expect(pathname.split('/').map(decodeURIComponent)).toEqual(['', 'in', a + b, 'end']);
  });
  fc.assert(property, { seed: 2, numRuns: 300 });
});

const origins = { base: 'https://ops.example/v1', region: 'eu', port: 8443, home: 'https://h/${TOKEN}' };
const vars = { ...origins, team: 'a/b', list: [1, '${TOKEN}'] };
const data = { ...vars, labels: { x: '../y', quoted: '"${TOKEN}"' } };

function sendStep(config) {
  const [step] = compile([http('a', config)], { vars }).steps;
  return fillDraft(stored(step.config.render(data, { strict: true })), env, new Masker());
}

test.each([
  ['{{ base }}/{{ team }}/{{ labels.x }}', 'https://ops.example/v1/a%2Fb/..%2Fy'],
  ['https://{{ region | upper }}.example:{{ port }}', 'https://EU.example:8443'],
  ['${BASE}:{{ port }}/{{ team }}', 'https://ops.example:8443/a%2Fb'],
  ['{{ home }}', 'https://h/${TOKEN}'],
])('vars may spell the origin of %s, and are encoded after it', (url, sent) => {
  expect(sendStep({ url }).url).toBe(sent);
});

test.each([
  [http('a', { url: 'https://{{ region }}{{ labels.x }}/' })],
  [http('a', { url: '{{ labels.x or base }}/' })],
  [http('a', { url: '{{ region }}/x' })],
  [{ loop: { over: 'alerts', as: 'base', steps: [http('a', { url: '{{ base }}/' })] } }],
])('data cannot hide behind vars in an origin: %j', (entry) => {
  expect(problemsOf(() => compile([entry], { vars }))).toEqual([expect.stringContaining('neither may come from')]);
});

test('in a body, only one whole tojson is sent as a value', () => {
  const json = {
    replicas: '{{ (port + 1) | tojson }}',
    all: [' {{ list | tojson }}\n'],
    label: '{{ labels.quoted | tojson }}',
    text: ['{{ port }}', 'n={{ port | tojson }}', '{{ list | tojson | string }}', '{{ port if port else 0 | tojson }}'],
  };
  const sent = sendStep({ url: 'http://a/', json, headers: { n: '{{ port | tojson }}' } });
  expect(sent.headers).toEqual({ n: '8443' });
  expect(sent.json).toEqual({
    replicas: 8444,
    all: [[1, '${TOKEN}']],
    label: '"${TOKEN}"',
    text: ['8443', 'n=8443', '[1, "${TOKEN}"]', '8443'],
  });
});

test('an integer that a body could not hold exactly is not rounded', () => {
  const json = { id: "{{ '12345678901234567890' | int | tojson }}" };
  expect(() => sendStep({ url: 'http://a/', json })).toThrow('json.id cannot be sent as JSON');
});
