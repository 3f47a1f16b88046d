import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Masker } from '../../src/base/masker.js';
import { truncate } from '../../src/base/text.js';
import { addCredentials } from '../../src/pipeline/request/credentials.js';
import { compilePipeline } from '../../src/pipeline/compile/index.js';
import { createMasking } from '../../src/config/masking.js';
import { compileTemplate } from '../../src/pipeline/template/index.js';
import { action, agent, APPROVED, human, sure, tool, World } from './world.js';

function maskerFor(executor_config, env = {}, more = {}) {
  const masker = new Masker();
  const definition = { steps: [{ name: 'a', executor: 'http', executor_config }], ...more };
  addCredentials(masker, compilePipeline(definition), env);
  return masker;
}

const url = 'https://ops.example/a';
const filter = (name) => (text) => compileTemplate(`{{ text | ${name} }}`).render({ text });
const base64 = (text) => Buffer.from(text).toString('base64');

describe('a credential', () => {
  /** Each way to use or name one, as a step's config and the value of `${X}`. */
  const USES = [
    (secret) => [{ url, headers: { Authorization: 'Bearer ${X}' } }, secret],
    (secret) => [{ url, headers: { Authorization: '${X}' } }, `Bearer ${secret}\n`],
    (secret) => [{ url, headers: { 'X-Login': 'Basic ${X}' } }, base64(`bot:${secret}`)],
    (secret) => [{ url, headers: { 'X-Api-Key': '${X}' } }, `${secret}\r\n`],
    (secret) => [{ url, query: { access_token: '${X}' } }, secret],
    (secret) => [{ url, method: 'POST', json: { login: { clientSecret: '${X}' } } }, secret],
    (secret) => [{ url: '${X}/a' }, `https://bot:${encodeURIComponent(secret)}@ops.example`],
    (secret) => [{ url: '${X}' }, `${url}?team=db&sig=${encodeURIComponent(secret)}`],
    (secret) => [{ url: 'https://bot:${X}@ops.example/a' }, encodeURIComponent(secret)],
  ];
  const SPELLINGS = [
    (text) => text,
    encodeURIComponent,
    encodeURI,
    (text) => encodeURIComponent(text).replace(/%../g, (escape) => escape.toLowerCase()),
    (text) => encodeURIComponent(encodeURIComponent(text)),
    (text) => new URLSearchParams({ q: text }).toString(),
    (text) => JSON.stringify(text),
    (text) => JSON.stringify(JSON.stringify(text)),
    (text) => JSON.stringify(text).replaceAll('/', '\\/'),
    (text) => truncate(text, text.length - 2),
    filter('tojson'),
    filter('urlencode'),
    filter('escape'),
  ];
  const signs = fc.string({ unit: fc.constantFrom(...`aZ7-_.~+/=@:;,&?#%$!*'"\\<>()[]{}|é密😀`), maxLength: 6 });
  // The words show through every spelling but Base64, so a test can look for them without knowing the spelling.
  const secrets = fc.tuple(signs, signs).map(([a, b]) => `Zq1head${a}Zq2body${b}Zq3tail`);
  const used = fc.tuple(secrets, fc.constantFrom(...USES)).map(([secret, use]) => {
    const [config, X] = use(secret);
    return { secret, masker: maskerFor(config, { X }) };
  });

  test('is shown in no spelling, however it is used', () => {
    const property = fc.property(used, fc.constantFrom(...SPELLINGS), ({ secret, masker }, spell) => {
      const shown = masker.text(`before ${spell(secret)} after`);
      expect(shown).toMatch(/^before .*\[redacted\].* after$/);
      expect(shown).not.toMatch(/Zq\d/);
      expect(masker.text(shown)).toBe(shown);
      expect(JSON.stringify(masker.kept({ [secret]: [spell(secret)] }, []))).not.toMatch(/Zq\d/);
    });
    fc.assert(property, { seed: 11, numRuns: 400 });
  });

  test('cannot be decoded from Basic authentication, whoever the user is', () => {
    const property = fc.property(used, fc.stringMatching(/^[a-z]{0,7}$/), ({ secret, masker }, user) => {
      const shown = masker.text(base64(`${user}:${secret}`));
      expect(shown).toContain('[redacted]');
      expect(shown.replaceAll('[redacted]', '').length).toBeLessThanOrEqual(base64(`${user}:`).length + 2);
    });
    fc.assert(property, { seed: 12, numRuns: 200 });
  });

  test('as long as a private key goes whole, however it is indented', () => {
    const lines = Array.from({ length: 200 }, (_, line) => base64(`${line} `.repeat(24)).slice(0, 64));
    const masker = maskerFor({ url, query: { a: '${PRIVATE_KEY}' } }, { PRIVATE_KEY: `${lines.join('\n')}\n` });
    for (const text of [lines.join('\n    '), JSON.stringify(lines.join('\n'))]) {
      expect(masker.text(text).replace(/\[redacted\]|\\n|[\s"]/g, '')).toBe('');
    }
  });

  test.each([
    [
      'SLACK_URL',
      'https://hooks.slack.com/services/T0001/B0001/XXXXXXXXXXXXXXXXXXXXXXXX',
      'https://hooks.slack.com/[redacted]',
    ],
    ['TEAMS_WEBHOOK_URL', 'https://acme.example/workflows/run?api-version=1', 'https://acme.example/[redacted]'],
    ['BEAT_URL', 'https://beat.example/0b0e7d0c-52c1-4a39-9d0a-7d1f6d3c2a11', 'https://beat.example/[redacted]'],
    ['GIT_URL', 'https://f00dfeed00112233445566778899@git.example/a', 'https://[redacted]@git.example/a'],
    ['OPS_URL', 'https://bot:pw@ops.example/a?token=abc', 'https://bot:[redacted]@ops.example/a?[redacted]'],
    ['OPS_URL', 'https://ops.example/api/v1/namespaces/shop-eu-west-1/restart', null],
    ['SECRETS_URL', 'https://vault.example:8200', null],
  ])('in the address %s=%s leaves the host', (name, address, shown) => {
    expect(maskerFor({ url: `\${${name}}` }, { [name]: address }).text(address)).toBe(shown ?? address);
  });

  test("is a notification's whole address, whose words stay words", () => {
    const notifications = { escalate: { channel: 'webhook', config: { url: '${PAGER}' } } };
    const masker = maskerFor({ url }, { PAGER: 'https://pager.example/incidents' }, { notifications });
    expect(masker.text('incidents at https://pager.example/incidents')).toBe(
      'incidents at https://pager.example/[redacted]',
    );
  });

  test('may be written out, where a name that says what a request is about may too', () => {
    const json = { secret: 'checkout-login', project: { key: 'PLATFORM' }, dedup_key: '${STAGE}-{{ incident_id }}' };
    const config = { url, method: 'POST', headers: { Authorization: 'Token plain-words' }, json };
    const masker = maskerFor(config, { STAGE: 'production' }, { vars: { api_key: 'a81Kx93LmQ02' } });
    const text = 'checkout-login PLATFORM production';
    expect(masker.text(`plain-words a81Kx93LmQ02 ${text}`)).toBe(`[redacted] [redacted] ${text}`);
  });

  test("that is nobody's setting is known by its place, and still reaches the step that needs it", async () => {
    const token = 'ya29a0AfH6SMBx7Qk2mP9vLp4Rt7';
    const steps = [tool('login'), tool('use', { executor_config: { auth: 'Bearer {{ steps.login.access_token }}' } })];
    const world = new World(steps, { answers: { login: { access_token: token, db: 'pg://app:s3cret@db/app' } } });
    const result = await world.run();
    expect(world.calls[1].config.auth).toBe(`Bearer ${token}`);
    expect(JSON.stringify(result)).not.toMatch(/ya29|s3cret/);
  });
});

test('no decision differs when credentials equal labels, and none of them is shown', async () => {
  const values = ['postgres', 'production', 'payments-db', 'prod-eu-west-1', 'Zk8#p/Qw"2@xL9', 'a1b2c3d4e5f6a7b8c9d0'];
  const value = fc.constantFrom(...values);
  const places = ['labels.env', 'labels.service', 'annotations.owner', 'steps.triage.found', 'steps.probe.found'];
  const place = fc.constantFrom(...places);
  const condition = fc
    .tuple(place, fc.constantFrom('A == B', 'A != B', 'B in A', 'A[:4] == B[:4]', 'A | length > B | length'), value)
    .map(([a, form, b]) => form.replace('A', a).replace('B', `names[${values.indexOf(b)}]`));
  const entry = fc.oneof(
    condition.map((when) => (name) => [human(`${name}-ask`, { when }), action(name)]),
    condition.map((when) => (name) => [
      { if: { name, condition: when, then: [tool(`${name}-a`)], else: [tool(`${name}-b`)] } },
    ]),
    fc
      .tuple(place, value)
      .map(([on, key]) => (name) => [
        { route: { name, on, cases: { [key]: [tool(`${name}-a`)] }, default: [tool(`${name}-b`)] } },
      ]),
    place.map((read) => (name) => [action(name, { executor_config: { target: `{{ ${read} }}` } })]),
    fc.constant((name) => [
      {
        fan_out: {
          ...action(name, { executor_config: { target: '{{ item }}' } }),
          over: 'labels.values() | unique | list',
        },
      },
    ]),
  );

  async function play(entries, [env, service], secrets) {
    const steps = [agent('triage', { prompt_template: '{{ labels }} {{ summary }}' }), tool('probe')];
    steps.push(...entries.flatMap((make, index) => make(`s${index}`)));
    const world = new World(
      { vars: { names: values }, steps },
      {
        labels: { env, service },
        answers: { triage: sure(0.9, { found: service }), probe: { found: env } },
        decide: Object.fromEntries(entries.map((_, index) => [`s${index}-ask`, APPROVED])),
      },
    );
    const { masker, redactAlert } = createMasking({ secrets, redact: { labels: [], patterns: [] } });
    world.masker = masker;
    world.input.alerts = world.input.alerts.map((alert) => redactAlert({ ...alert, annotations: { owner: service } }));
    const result = await world.run();
    const requests = [...world.asked.values()];
    return {
      decided: [
        result.status,
        result.step_statuses,
        world.calls.map(({ step, config }) => [step, config]),
        world.claims.map(({ whileFiring }) => whileFiring),
      ],
      shown: [
        result,
        await world.progress(),
        world.calls.map(({ prompt }) => prompt),
        requests.map(({ previews }) => previews),
      ],
    };
  }

  const entries = fc.array(entry, { minLength: 1, maxLength: 4 });
  const property = fc.asyncProperty(entries, fc.tuple(value, value), async (chosen, labels) => {
    const [plain, masked] = [await play(chosen, labels, []), await play(chosen, labels, labels)];
    expect(plain.decided[0]).toBe('completed');
    expect(masked.decided).toEqual(plain.decided);
    for (const secret of labels)
      expect(JSON.stringify(masked.shown)).not.toContain(JSON.stringify(secret).slice(1, -1));
  });
  await fc.assert(property, { seed: 13, numRuns: 80 });
});
