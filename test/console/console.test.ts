import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { html, outsideLink } from '../../src/web/console/html.js';
import { firing, group, resolved } from '../support/alerts.js';
import { startService } from '../support/app.js';
import { OPERATOR_TOKEN, SENDER_TOKEN } from '../support/client.js';
import { until } from '../support/until.js';
import './claims.js';
import { answerOf, CHECKOUT, DEPLOY_TOKEN, outage } from './story.js';

const MARKUP = `"'><img src=x onerror=alert(1)>`;
const MANY = Array.from({ length: 120 }, (_, index) => (index === 77 ? 'ledger' : `service-${index}`));
const DAY_MS = 86_400_000;

function gateway({ config, prompt }) {
  const answer = answerOf(config.agent, prompt, prompt.includes('everything') ? MANY : undefined);
  return prompt.includes(MARKUP) ? { ...answer, summary: MARKUP, services: [MARKUP] } : answer;
}

const POLL = {
  steps: [
    {
      repeat: {
        name: 'poll',
        until: 'repeat_index == 1',
        steps: [
          {
            name: 'look',
            executor: 'gateway',
            executor_config: { agent: 'metrics' },
            prompt_template: 'Look {{ repeat_index }}',
          },
        ],
      },
    },
  ],
};

let service, cookie;

function postSignIn(to, fields, headers = {}) {
  const body = new URLSearchParams({ token: OPERATOR_TOKEN, ...fields });
  return fetch(`${to.app.url}/sign-in`, { method: 'POST', redirect: 'manual', headers, body });
}

const signIn = async (to) => (await postSignIn(to)).headers.get('set-cookie').split(';')[0];
const open = (path, as = cookie, at = service) => at.request('GET', path, { headers: { cookie: as } });
const markupOf = async (path) => (await open(path)).body;
const textOf = async (path) => (await markupOf(path)).replace(/<[^>]*>/g, ' ').replace(/\s+/g, ' ');
const csrfOf = async (as) => /data-csrf="([^"]+)"/.exec((await open('/status', as)).body)[1];

function linkTo(markup, label) {
  const href = new RegExp(`href="\\.([^"#]*)[^"]*"\\s*>\\s*${label}`).exec(markup)?.[1];
  return href?.replaceAll('&amp;', '&');
}

async function approvalOf(incidentId) {
  return until('its approval', async () => (await service.get(`/api/incidents/${incidentId}`)).approvals[0]);
}

beforeAll(async () => {
  service = await startService({
    pipelines: { checkout: CHECKOUT, poll: POLL },
    executors: { gateway },
    env: { DEPLOY_URL: 'http://127.0.0.1:9', DEPLOY_TOKEN },
  });
  cookie = await signIn(service);
});

afterAll(() => service.close());

describe('signing in', () => {
  test.each(['/', '/incidents', '/runs/any', '/approvals/any', '/pipelines/checkout', '/status'])(
    '%s shows a stranger only the sign-in form, which leads back there',
    async (path) => {
      for (const headers of [{}, { cookie: `tocsin_session=${OPERATOR_TOKEN}` }]) {
        const { status, body } = await service.request('GET', path, { headers });
        expect(status).toBe(401);
        expect(body).toContain(`name="next" value=".${path}"`);
        expect(body).not.toContain('data-csrf');
      }
      expect((await postSignIn(service, { next: `.${path}` })).headers.get('location')).toBe(`.${path}`);
    },
  );

  test.each([
    '//evil.example',
    'https://evil.example',
    '/\\evil.example',
    './/evil.example',
    './../x',
    './runs\r\nx: y',
  ])('it never leads on to %j', async (next) =>
    expect((await postSignIn(service, { next })).headers.get('location')).toBe('./'),
  );

  test.each([
    ["a sender's token", { token: SENDER_TOKEN }, {}, 401],
    ['no token', { token: '' }, {}, 401],
    ["another site's form", {}, { 'sec-fetch-site': 'same-site' }, 403],
    ["another site's form, over plain http", {}, { origin: 'http://evil.example' }, 403],
    ['a sandboxed form', {}, { origin: 'null' }, 403],
  ])('it refuses %s', async (_what, fields, headers, status) => {
    const response = await postSignIn(service, fields, headers);
    expect([response.status, response.headers.get('set-cookie')]).toEqual([status, null]);
    expect(await response.text()).toContain('Not signed in');
  });

  test('the cookie is strict, and is not the token, even one pasted with a newline', async () => {
    const set = (await postSignIn(service, { token: `${OPERATOR_TOKEN}\n` })).headers.get('set-cookie');
    expect(set).toMatch(
      /^tocsin_session_\w{8}=[\w-]{43}; Max-Age=604800; Path=\/; Expires=[^;]+; HttpOnly; SameSite=Strict$/,
    );
  });

  test('a session outlives a restart, but not a week or a change of the token; under https it is Secure', async () => {
    const env = { TOKEN: OPERATOR_TOKEN };
    const auth = { senders: [{ name: 'am', token: SENDER_TOKEN }], operators: [{ name: 'ada', token: '${TOKEN}' }] };
    const own = await startService({
      env,
      pipelines: { poll: { steps: [{ name: 'ask', executor: 'human', prompt_template: '?' }] } },
      config: { auth, server: { public_url: 'https://ops.example' } },
    });
    const restart = () => own.stop().then(own.start);
    try {
      expect((await postSignIn(own)).headers.get('set-cookie')).toMatch(/^__Host-tocsin_session_\w{8}=.*; Secure/);
      const old = await signIn(own);
      own.clock.advance(6 * DAY_MS);
      const recent = await signIn(own);
      await restart();
      expect((await open('/', old, own)).status).toBe(200);
      own.clock.advance(DAY_MS);
      expect([(await open('/', old, own)).status, (await open('/', recent, own)).status]).toEqual([401, 200]);
      env.TOKEN = 'another-operator-token';
      await restart();
      expect((await open('/', recent, own)).status).toBe(401);
    } finally {
      await own.close();
    }
  });
});

describe('acting', () => {
  const post = (path, headers, body) => service.request('POST', path, { headers, body });

  test("it takes the cookie and that session's CSRF token, and the cookie does not open /api", async () => {
    const [{ id }] = await service.send(outage('Guarded'));
    const route = `/api/approvals/${(await approvalOf(id)).id}`;
    const [mine, others] = [await csrfOf(cookie), await csrfOf(await signIn(service))];
    const ballot = { decision: 'reject', comment: 'not now' };
    for (const [path, headers, status] of [
      [`/console${route}`, { cookie }, 403],
      [`/console${route}`, { cookie, 'x-csrf-token': others }, 403],
      [`/console${route}`, { 'x-csrf-token': mine }, 401],
      [route, { cookie, 'x-csrf-token': mine }, 401],
      [`/console${route}`, { cookie, 'x-csrf-token': mine }, 200],
      [`/console${route}`, { cookie, 'x-csrf-token': mine }, 409],
    ]) {
      expect((await post(path, headers, ballot)).status).toBe(status);
    }
    expect((await service.get(route)).decision).toEqual({
      status: 'rejected',
      by: 'operator:oncall',
      comment: 'not now',
    });
  });

  test('signing out kills a copy of the cookie too', async () => {
    const copy = await signIn(service);
    expect((await post('/console/sign-out', { cookie: copy })).status).toBe(403);
    await post('/console/sign-out', { cookie: copy, 'x-csrf-token': await csrfOf(copy) });
    expect([(await open('/', copy)).status, (await open('/')).status]).toEqual([401, 200]);
  });
});

describe('pages', () => {
  test('they allow nothing inline, foreign or framed, and are never stored', async () => {
    for (const { headers, body } of [await open('/'), await open('/', '')]) {
      expect(headers.get('content-security-policy')).toMatch(
        /^default-src 'none'; script-src 'self'; style-src 'self';.*frame-ancestors 'none'$/,
      );
      expect(headers.get('cache-control')).toBe('no-store');
      for (const [, asset] of body.matchAll(/(?:<link[^>]* href|src)="\.?([^"]*)"/g)) {
        expect((await open(asset, '')).status).toBe(200);
      }
    }
  });

  test('text from alerts, agents and addresses stays text, and secrets stay out', async () => {
    const labels = { alertname: MARKUP, team: 'payments', service: 'checkout', [MARKUP]: 'a\0b' };
    const [{ id, run_id }] = await service.send(
      group('markup', [firing(labels, { annotations: { summary: MARKUP } })]),
    );
    const { id: approval } = await approvalOf(id);
    const quoted = encodeURIComponent(MARKUP);
    const own = [`/incidents/${id}`, `/runs/${run_id}`, `/runs/${run_id}?step=per-service/0`, `/approvals/${approval}`];
    for (const path of [
      '/',
      '/incidents',
      '/runs',
      '/approvals',
      ...own,
      `/runs/${quoted}`,
      `/runs?pipeline=${quoted}`,
    ]) {
      const markup = await markupOf(path);
      expect(markup).toContain('&quot;&#39;&gt;&lt;img src=x onerror=alert(1)&gt;');
      expect(markup).not.toMatch(new RegExp(`<img src=x|\0|${DEPLOY_TOKEN}`));
    }
  });

  test('a link is http(s) or no link, and text cannot be reordered to read as something else', () => {
    expect(outsideLink(' javascript:alert(1)', 'Runbook').markup).toBe('Runbook');
    expect(outsideLink('https://wiki.example@evil.example/', 'Runbook').markup).toContain('Runbook (evil.example)');
    expect(html`${'db-\u202e21'} ${'שלום'} ${0}`.markup).toBe('db-\\u202e21 שלום 0');
  });

  test('a bad address says what is wrong', async () => {
    const paths = [
      '/runs/none',
      '/pipelines/none',
      '/runs?status=odd',
      '/runs/%00',
      '/runs/%zz',
      '/pipelines/poll?runs=1e9',
    ];
    expect(await Promise.all(paths.map(async (path) => (await open(path)).status))).toEqual([
      404, 404, 400, 400, 400, 400,
    ]);
    expect(await textOf('/runs/none')).toContain('There is no run none.');
  });

  test("an escalated run names the weak service among many, against its group's threshold", async () => {
    const [{ id, run_id }] = await service.send(outage('Wide', '12% of everything fails'));
    await service.ended(run_id);
    expect(await textOf(`/runs/${run_id}`)).toMatch(
      /escalated At per-service : confidence 0.41 is below 0.7 ledger 0.41 &lt; 0.7 Write latency .* Verifier, 0.41: The latency/,
    );
    const seen = [];
    for (let path = linkTo(await markupOf(`/runs/${run_id}`), 'See all 120'); path;) {
      const markup = await markupOf(path);
      seen.push(...[...markup.matchAll(/class="name">\s*<b>([^<]*)/g)].map(([, name]) => name));
      path = linkTo(markup, 'Next');
    }
    expect(seen).toEqual(['ledger', ...MANY.filter((name) => name !== 'ledger')]);
    expect(await textOf(`/incidents/${id}`)).toContain('Escalated: Wide');
    expect(await textOf('/pipelines/checkout?runs=1')).toMatch(
      /The latest 1 run,.* escalated 1 .* per-service 1 of 1 below 0.7,/,
    );

    const untaken = async () => /Nobody has taken these(.*)Other open/.exec(await textOf('/'))?.[1] ?? '';
    expect(await untaken()).toContain('Wide');
    await service.post(`/api/incidents/${id}/acknowledge`);
    await service.send(group('stray', [firing({ alertname: 'Stray' })]));
    expect(await untaken()).toContain(' open Stray ');
    expect(await untaken()).not.toContain('Wide');
    await service.send(group('stray', [resolved({ alertname: 'Stray' })]));
    expect(await untaken()).not.toMatch(/Stray|Wide/);
  });

  test('the front page keeps a severe escalation in view under any number of later ones', async () => {
    const own = await startService({ pipelines: { up: { trigger: {}, steps: [{ end: { status: 'escalated' } }] } } });
    try {
      const send = (alertname, severity) => own.send(group(alertname, [firing({ alertname, severity })]));
      await send('Forgotten', 'critical');
      await Promise.all(Array.from({ length: 12 }, (_, n) => send(`Later${n}`, 'info')));
      await until('the escalations', async () => (await own.all('runs', 'status=escalated')).length === 13);
      const { body } = await open('/', await signIn(own), own);
      expect(body).toMatch(/Nobody has taken these.*Forgotten.*Later.*Other open/s);
    } finally {
      await own.close();
    }
  });

  test('each round of a repeat has its own page', async () => {
    const { body: run } = await service.post('/api/runs', { pipeline: 'poll' });
    await service.ended(run.id);
    expect(await textOf(`/runs/${run.id}`)).toMatch(/poll repeat .* look round 1 .* look round 2/);
    expect(await textOf(`/runs/${run.id}?step=look&round=1`)).toContain('Prompt Look 1');
  });

  test("lists and an incident's alerts page through everything once, and keep their filter", async () => {
    const through = async (path, next, pattern) => {
      const markup = await markupOf(path);
      const onward = linkTo(markup, next);
      return [...markup.match(pattern), ...(onward ? await through(onward, next, pattern) : [])];
    };
    const alerts = Array.from({ length: 55 }, (_, n) => firing({ alertname: 'Paged', n: `${n}` }));
    const [{ id }] = await service.send(group('many', alerts));
    expect((await through(`/incidents/${id}`, 'Next', /(?<=tag plain">)n=\d+/g)).sort()).toEqual(
      alerts.map((_, n) => `n=${n}`).sort(),
    );

    await Promise.all(alerts.map((_, n) => service.send(group(`one-${n}`, [firing({ alertname: `Single${n}` })]))));
    const expected = (await service.all('incidents', 'status=open')).map((incident) => incident.id);
    expect(await through('/incidents?status=open', 'Older', /(?<=<li id=")[^"]+/g)).toEqual(expected);
  });

  test('a broken pipeline file shows on the front page, and its problems on the status page', async () => {
    service.site.writePipeline('broken', 'stepz: []');
    await service.post('/api/reload');
    expect(await textOf('/')).toContain('Pipelines: The files do not load');
    expect(await textOf('/status')).toMatch(/broken\.yaml:1.*stepz/);
  });
});
