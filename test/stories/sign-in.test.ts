import { createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { afterEach, describe, expect, test } from '@jest/globals';
import { parse, stringify } from 'yaml';
import { keyOf } from '../../src/base/hash.js';
import { startService } from '../support/app.js';
import { OPERATOR_TOKEN, SENDER_TOKEN } from '../support/client.js';
import { CLIENT_SECRET, startProvider, visitor } from '../support/oidc.js';
import { startSlack } from '../support/slack.js';
import { until } from '../support/until.js';
import { closeAfterEach, use } from '../support/use.js';

const PUBLIC_URL = 'http://tocsin.test/ops';
const HOUR_MS = 3_600_000;
const verified = (email, ...groups) => ({ email, email_verified: true, groups });
const ACCOUNTS = {
  ana: verified('Ana@Example.com', 'staff', 'sre'),
  'ana-at-github': verified('ana@example.com', 'sre'),
  ben: verified('ben@example.com', 'sre'),
  root: verified('root@example.com', 'platform', 'staff'),
  manager: verified('manager@example.com', 'staff', 'deciders'),
  contractor: verified('Contractor@example.com'),
  visitor: verified('visitor@example.com', 'sales'),
  pretender: { email: 'contractor@example.com', email_verified: false, groups: ['contractor@example.com'] },
  unverified: { email: 'ana@example.com', email_verified: false, groups: ['sre'] },
};
const ROLES = { admin: ['platform'], responder: ['sre', 'CONTRACTOR@example.com'], viewer: ['staff'] };
const needing = (executor_config) => ({
  steps: [{ name: 'sign-off', executor: 'human', prompt_template: 'Go on?', executor_config }],
});
const pipelines = {
  anyone: needing({}),
  ana: needing({ approvers: ['ANA@example.com'] }),
  token: needing({ approvers: ['operator:ana', 'U0ANA'] }),
  deciders: needing({ approvers: ['group:deciders', 'group:sre'] }),
  mixed: needing({ approvers: ['Sam@example.com', 'group:sre', 'U0ANA', 'U0BEN'], min_approvals: 2 }),
  pair: needing({ approvers: ['group:sre', 'operator:ana', 'operator:oncall', 'operator:cy'], min_approvals: 2 }),
};

let provider, service;
closeAfterEach();
afterEach(() => Promise.all([service.close(), provider.close()]));

async function start({ oidc, config, ...options } = {}) {
  provider = await startProvider({ publicUrl: PUBLIC_URL, accounts: ACCOUNTS, ...options });
  const auth = {
    senders: [{ name: 'prometheus', token: SENDER_TOKEN }],
    operators: [
      { name: 'oncall', token: OPERATOR_TOKEN },
      { name: 'ana', token: 'token-of-ana', slack_user: 'U0ANA', email: 'ana@EXAMPLE.com' },
      { name: 'cy', token: 'token-of-cy' },
    ],
    oidc: { ...provider.settings, roles: ROLES, ...oidc },
  };
  service = await startService({ pipelines, config: { server: { public_url: `${PUBLIC_URL}/` }, auth, ...config } });
}

const browser = () => visitor(PUBLIC_URL, () => service.app.url);

async function as(login) {
  const person = browser();
  expect((await person.signIn(login)).status).toBe(303);
  return person;
}

async function restartWith(change) {
  const config = parse(readFileSync(service.site.configFile, 'utf8'));
  change(config.auth);
  service.site.write('config/tocsin.yaml', stringify(config));
  await service.stop();
  await service.start();
}

async function asking(pipeline) {
  const { body: run } = await service.post('/api/runs', { pipeline });
  const { id } = await until('its approval', async () =>
    (await service.all('approvals')).find(({ run_id }) => run_id === run.id),
  );
  return `/api/approvals/${id}`;
}

const APPROVE = { decision: 'approve' };
const pageOf = async (person, route) => (await person.visit(route.replace('/api', ''))).words;

describe('who is let in', () => {
  test.each([false, true])('groups and verified emails give roles (claims in the ID token: %s)', async (fatTokens) => {
    await start({ fatTokens });
    expect(provider.requests).toEqual([]);
    const roleOf = async (login) => /title="Role: (\w+)"/.exec((await (await as(login)).visit('/')).markup)[1];
    const roles = [await roleOf('manager'), await roleOf('ana'), await roleOf('contractor'), await roleOf('root')];
    expect(roles).toEqual(['viewer', 'responder', 'responder', 'admin']);
    expect(provider.requests.includes('/me')).toBe(!fatTokens);

    for (const [login, reason] of [
      ['visitor', 'gives visitor@example.com no role: your groups are sales'],
      ['pretender', 'it vouches for no email of yours'],
      ['nobody', 'access_denied'],
    ]) {
      const stranger = browser();
      expect((await stranger.signIn(login)).words).toContain(reason);
      expect((await stranger.visit('/')).status).toBe(401);
    }
    const signIns = (await service.get('/api/audit')).items.filter(({ action }) => action === 'sign_in');
    expect(signIns.map(({ who, outcome }) => `${who} ${outcome}`)).toEqual(
      expect.arrayContaining(['ana@example.com done', 'visitor@example.com refused']),
    );
  });

  test('with no roles nobody is, and with no tokens in the config the generated ones stay', async () => {
    provider = await startProvider({ publicUrl: PUBLIC_URL, accounts: ACCOUNTS });
    const config = { server: { public_url: PUBLIC_URL }, database: {}, auth: { oidc: provider.settings } };
    service = await startService({ config });
    expect((await browser().signIn('root')).status).toBe(403);
    expect((await browser().signInWithToken(readFileSync(service.app.tokenFiles.operator, 'utf8'))).status).toBe(303);
  });

  test('an answer counts once, in the browser that asked, on any replica, and leads only to the console', async () => {
    await start();
    const [ana, other] = [browser(), browser()];
    const [first, secondTab] = [await ana.logIn('ana', './runs?status=failed'), await ana.logIn('ana', '//elsewhere')];
    await other.logIn('ben');
    for (const stranger of [browser(), other]) expect((await stranger.visit(first)).status).toBe(403);
    const [mine, theirs] = [first, secondTab].map((url) => new URL(url).searchParams.get('code'));
    expect((await ana.visit(secondTab.replace(theirs, mine))).words).toContain('invalid_grant');

    await restartWith(() => undefined);
    expect((await ana.visit(secondTab)).location).toBe(`${PUBLIC_URL}/`);
    expect((await ana.visit(first)).location).toBe(`${PUBLIC_URL}/runs?status=failed`);
    expect((await ana.visit(first)).words).toContain('invalid_grant');
  });

  test('while the provider is down, tokens and open sessions work, and the page says why', async () => {
    await start();
    const ana = await as('ana');
    provider.down = ['/'];
    await restartWith(() => undefined);
    const { status, words } = await browser().visit('/oidc/sign-in');
    expect([status, words]).toEqual([502, expect.stringMatching(/failed \(.*503.*Operator token/)]);
    expect((await browser().signInWithToken(OPERATOR_TOKEN)).status).toBe(303);
    expect((await ana.visit('/')).status).toBe(200);
    provider.down = ['/me'];
    expect((await browser().signIn('ben')).words).toContain('its userinfo could not be read');
    provider.down = [];
    await as('ben');
  });

  test('a wrong client secret is named as the cause, and is not shown', async () => {
    await start({ oidc: { client_secret: `not ${CLIENT_SECRET}` } });
    const { words } = await browser().signIn('ana');
    expect(words).toContain('invalid_client');
    expect(service.app.service.masker.text(`not ${CLIENT_SECRET}`)).not.toContain(CLIENT_SECRET);
  });

  test('a provider that takes only basic authentication gets that', async () => {
    await start({ clientAuthMethods: ['client_secret_basic'] });
    await as('ana');
  });
});

describe('sessions', () => {
  test("they follow the config's roles, and end after 12 hours or with the client secret", async () => {
    await start();
    const [root, ben] = [await as('root'), await as('ben')];
    expect((await root.act('/api/reload')).status).toBe(200);
    await restartWith(({ oidc }) => (oidc.roles = { viewer: ['staff'] }));
    expect([(await root.act('/api/reload')).status, (await ben.visit('/')).status]).toEqual([403, 401]);
    service.clock.advance(11.5 * HOUR_MS);
    const manager = await as('manager');
    expect((await root.visit('/')).status).toBe(200);
    service.clock.advance(HOUR_MS / 2);
    expect([(await root.visit('/')).status, (await manager.visit('/')).status]).toEqual([401, 200]);
    await restartWith(({ oidc }) => (oidc.client_secret = 'another secret'));
    expect((await manager.visit('/')).status).toBe(401);
  });

  test('one that an earlier version opened goes on, and can be ended', async () => {
    await start();
    const [oncall, secret] = [browser(), 'the-secret-in-the-cookie'];
    const proof = createHmac('sha256', OPERATOR_TOKEN).update(secret).digest('base64url');
    const row = `'${keyOf(secret)}', '${proof}', ${service.clock.now() + HOUR_MS}`;
    await service.app.service.store.write((tx) =>
      tx.execute(`insert into sessions (key, proof, expires_at) values (${row})`, []),
    );
    oncall.cookies.set('tocsin_session', secret);
    await as('ana');
    await restartWith(() => undefined);
    expect((await oncall.act('/sign-out')).status).toBe(200);
    expect((await oncall.visit('/')).status).toBe(401);
  });

  test('a token that is put back does not revive its sessions, even if nobody came meanwhile', async () => {
    await start();
    const [oncall, cy] = [browser(), browser()];
    await oncall.signInWithToken(OPERATOR_TOKEN);
    await cy.signInWithToken('token-of-cy');
    await restartWith(({ operators }) => (operators[0].token = 'a-new-token'));
    await restartWith(({ operators }) => (operators[0].token = OPERATOR_TOKEN));
    expect([(await oncall.visit('/')).status, (await cy.visit('/')).status]).toEqual([401, 200]);
  });
});

describe('approving', () => {
  test('it takes being named, by verified email or group, and more than a viewer', async () => {
    await start();
    for (const [pipeline, refused, allowed] of [
      ['anyone', ['root', 'ana']],
      ['token', ['ana']],
      ['ana', ['root', 'unverified'], 'ana'],
      ['deciders', ['manager', 'root'], 'unverified'],
    ]) {
      const route = await asking(pipeline);
      for (const login of refused) {
        const person = await as(login);
        expect(await pageOf(person, route)).not.toContain(' Reject ');
        expect([pipeline, login, (await person.act(route, APPROVE)).status]).toEqual([pipeline, login, 403]);
      }
      if (!allowed) continue;
      const { body } = await (await as(allowed)).act(route, APPROVE);
      expect(body.decision.by).toEqual([allowed === 'ana' ? 'ana@example.com' : 'oidc:ana@example.com']);
    }
    expect((await service.post(await asking('ana'), APPROVE, 'token-of-ana')).body.status).toBe('approved');
  });

  test('a second identity is no second person', async () => {
    await start();
    const [route, ana] = [await asking('pair'), await as('ana')];
    expect(await pageOf(ana, route)).toContain('Approve Reject');
    expect((await ana.act(route, APPROVE)).body.status).toBe('pending');
    expect(await pageOf(ana, route)).toMatch(/You have approved it(?!.* Approve )/);
    for (const login of ['ana-at-github', 'unverified']) {
      expect((await (await as(login)).act(route, APPROVE)).status).toBe(409);
    }
    expect((await service.post(route, APPROVE, 'token-of-ana')).status).toBe(409);
    expect((await (await as('ben')).act(route, APPROVE)).body.status).toBe('approved');
  });

  test('votes that may be of one person count once, and keep no real quorum from forming', async () => {
    await start();
    const [unknown, known, ben] = [await asking('pair'), await asking('pair'), await as('ben')];
    await ben.act(unknown, APPROVE);
    expect((await service.post(unknown, APPROVE)).body.status).toBe('pending');
    expect(await pageOf(ben, unknown)).toMatch(/1 of 2 approvals so far.*cannot tell/);
    expect((await service.post(unknown, APPROVE, 'token-of-cy')).body.status).toBe('approved');

    await ben.act(known, APPROVE);
    expect((await service.post(known, APPROVE, 'token-of-ana')).body.status).toBe('approved');
  });

  test('Slack says who decides in the console, and its votes count only where they are of another person', async () => {
    const slack = await use(startSlack());
    await start({ config: { slack: slack.httpConfig } });
    slack.eventsUrl = `${service.app.url}/slack/events`;
    const route = await asking('mixed');
    const request = await service.eventually('the request', () => slack.find('Decide in the console'));
    expect(request.body).toContain('(for Sam@example.com, group:sre)');

    await (await as('ana')).act(route, APPROVE);
    expect(await slack.click(request, 'Approve', 'U0ANA')).toContain('you have already approved it');
    expect(await slack.click(request, 'Approve', 'U0EVE')).toContain('you are not an approver');
    expect(await slack.click(request, 'Approve', 'U0BEN')).toMatch(/1 of the 2 that it needs.*cannot tell/);
    expect((await (await as('ben')).act(route, APPROVE)).body.status).toBe('approved');
  });

  test('a link that the config gains applies to the votes already stored', async () => {
    await start();
    const route = await asking('pair');
    await service.post(route, APPROVE, 'token-of-cy');
    await restartWith(({ operators }) => (operators[2].email = 'ben@example.com'));
    expect((await (await as('ben')).act(route, APPROVE)).status).toBe(409);
    expect((await (await as('ana')).act(route, APPROVE)).body.status).toBe('approved');
  });
});
