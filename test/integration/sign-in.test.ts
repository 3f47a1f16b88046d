// The built server and Chromium, with a real OpenID Connect provider on another site.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request as forward } from 'node:http';
import { afterAll, afterEach, beforeAll, expect, jest, test } from '@jest/globals';
import { launchChromium, PHONE } from '../console/browser.js';
import { OPERATOR_TOKEN, SENDER_TOKEN } from '../support/client.js';
import { createAuthority, startProxy } from '../support/company-network.js';
import { CLIENT_SECRET, startProvider } from '../support/oidc.js';
import { createSite } from '../support/site.js';
import { runCommand, startTocsin } from '../support/tocsin.js';

const accounts = {
  ana: { email: 'Ana@example.com', email_verified: true, groups: ['sre'] },
  manager: { email: 'manager@example.com', email_verified: true, groups: ['staff'] },
  visitor: { email: 'visitor@example.com', email_verified: true, groups: ['<b>sales</b>'] },
};
const executor_config = { approvers: ['group:sre', 'group:staff', 'operator:lead'], min_approvals: 2 };
const pipelines = { pair: { steps: [{ name: 'sign-off', executor: 'human', prompt_template: '?', executor_config }] } };

jest.setTimeout(90_000);

let browser, front, provider, tocsin, home, context;
let errors = [];

beforeAll(async () => {
  front = createServer((request, response) => {
    const { method, headers, url } = request;
    if (!url.startsWith('/ops/tocsin/')) return void response.writeHead(404).end();
    const onward = forward(tocsin.url + url.slice('/ops/tocsin'.length), { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(onward.on('error', () => response.destroy()));
  });
  await once(front.listen(0, '127.0.0.1'), 'listening');
  home = `http://127.0.0.1:${front.address().port}/ops/tocsin`;
  [browser, provider] = await Promise.all([
    launchChromium(),
    startProvider({ publicUrl: home, accounts, host: 'localhost' }),
  ]);
  const auth = {
    senders: [{ name: 'prometheus', token: SENDER_TOKEN }],
    operators: [
      { name: 'oncall', token: OPERATOR_TOKEN },
      { name: 'lead', token: 'the-leads-token', role: 'responder', email: 'lead@example.com' },
    ],
    oidc: { ...provider.settings, roles: { responder: ['sre'], viewer: ['staff'] } },
  };
  tocsin = await startTocsin({ config: { server: { public_url: home }, auth }, pipelines });
}, 60_000);

afterEach(async () => {
  await context?.close();
  expect(errors).toEqual([]);
});

afterAll(() => {
  front.close().closeAllConnections();
  return Promise.all([browser, tocsin, provider].map((each) => each?.close()));
});

async function newPage(options = {}) {
  await context?.close();
  context = await browser.newContext(options);
  context.setDefaultTimeout(20_000);
  errors = [];
  return (await context.newPage()).on('pageerror', (error) => errors.push(error.message));
}

async function signInAs(login, url, options) {
  const page = await newPage(options);
  await page.goto(url);
  await page.getByRole('link', { name: 'Sign in with localhost' }).click();
  await page.locator('[name=login]').fill(login);
  await page.keyboard.press('Enter');
  return page;
}

const shows = (page, selector, text) => page.locator(selector).filter({ hasText: text }).first().waitFor();
const buttons = (page) => page.locator('main button').allInnerTexts();

test('from a link to an approval, a viewer looks, and an approver signs in and votes once', async () => {
  await tocsin.post('/api/runs', { pipeline: 'pair' });
  const [{ id }] = await tocsin.pendingApprovals();
  const link = `${home}/approvals/${id}`;

  const manager = await signInAs('manager', link, { viewport: PHONE });
  await shows(manager, '#decide', 'viewers only read');
  expect(await buttons(manager)).toEqual([]);

  const ana = await signInAs('ana', link);
  await shows(ana, '.who', 'ana@example.com');
  expect(ana.url()).toBe(link);
  await ana.getByRole('button', { name: 'Approve' }).click();
  await shows(ana, '#decide', 'You have approved it');
  expect(await buttons(ana)).toEqual(['Reject']);

  await ana.goto(`${link}#token=the-leads-token`);
  await shows(ana, '.who', 'lead');
  expect(ana.url()).toBe(link);
  await ana.getByRole('button', { name: 'Approve' }).click();
  await shows(ana, '#verdict', 'Approved by ana@example.com, lead');
  await ana.getByRole('button', { name: 'Sign out' }).click();
  await ana.getByLabel('Operator token').waitFor();
  expect(tocsin.output()).not.toContain(CLIENT_SECRET);
});

test('someone with no role is told why, also when they began at another address than the public one', async () => {
  const page = await signInAs('visitor', tocsin.url.replace('127.0.0.1', 'localhost'));
  await shows(page, '[role=alert]', 'no role: your groups are <b>sales</b>');
  await page.getByLabel('Operator token').fill(OPERATOR_TOKEN);
  await page.keyboard.press('Enter');
  await shows(page, '.who', 'oncall');
  expect(page.url()).toBe(`${home}/`);
});

test('a link with a wrong token says so to someone who is signed in', async () => {
  const page = await newPage();
  await page.goto(`${home}/#token=${OPERATOR_TOKEN}`);
  await shows(page, '.who', 'oncall');
  await page.goto(`${home}/runs#token=mistyped`);
  await shows(page, '[role=alert]', "not an operator's token");
  await page.waitForLoadState('networkidle');
  expect(await page.locator('#bar').count()).toBe(0);
});

test('two instances on one host do not sign each other out', async () => {
  const other = await startTocsin();
  try {
    const page = await newPage();
    for (const url of [`${home}/#token=the-leads-token`, `${other.url}/#token=${OPERATOR_TOKEN}`]) {
      await page.goto(url);
      await page.locator('#bar').waitFor();
    }
    await page.getByRole('button', { name: 'Sign out' }).click();
    await page.getByLabel('Operator token').waitFor();
    await page.goto(`${home}/`);
    await shows(page, '.who', 'lead');
  } finally {
    await other.close();
  }
});

test('doctor tries the issuer and the client secret', async () => {
  const site = createSite();
  const doctor = async (from, to) => {
    site.write('config/tocsin.yaml', readFileSync(tocsin.site.configFile, 'utf8').replace(from, to));
    const { stdout } = await runCommand(['doctor', '--config', site.configFile, '--json']);
    return JSON.parse(stdout).checks.filter(({ check }) => check === 'sign-in');
  };
  const finding = (status, detail) => [expect.objectContaining({ status, detail: expect.stringContaining(detail) })];
  try {
    expect(await doctor('', '')).toEqual(finding('ok', `groups; register ${home}/oidc/callback`));
    expect(await doctor(CLIENT_SECRET, 'a-wrong-secret')).toEqual(finding('failed', 'invalid_client'));
    expect(await doctor('localhost', '127.0.0.1')).toEqual(finding('failed', 'calls itself http://localhost'));
  } finally {
    site.remove();
  }
});

test('the provider is reached through the proxy, and trusted by tls.ca_file', async () => {
  const authority = createAuthority();
  const issuer = 'https://login.corp.test';
  const inside = await startProvider({ publicUrl: home, accounts, issuer });
  const proxy = await startProxy(authority, { 'login.corp.test': inside.url });
  const auth = { oidc: inside.settings };
  const begin = async (tls) => {
    const own = await startTocsin({ config: { server: { public_url: home }, auth, tls }, env: proxy.env });
    const response = await fetch(`${own.url}/oidc/sign-in`, { redirect: 'manual' });
    return Promise.resolve(response.headers.get('location') ?? response.text()).finally(own.close);
  };
  try {
    expect(await begin({})).toContain('tls.ca_file');
    expect(await begin({ ca_file: authority.caFile })).toMatch(/^https:\/\/login.corp.test\/auth\?.*S256/);
    expect(proxy.asked).toContain('CONNECT login.corp.test:443');
  } finally {
    await Promise.all([proxy.close(), inside.close(), authority.close()]);
  }
});
