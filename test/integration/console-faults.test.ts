// The console in Chromium, beside neighbours that fail and files that break.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { launchChromium, PHONE } from '../console/browser.js';
import { firing, group } from '../support/alerts.js';
import { OPERATOR_TOKEN, SENDER_TOKEN } from '../support/client.js';
import { freePort } from '../support/programs.js';
import { startProvider } from '../support/provider.js';
import { startSlack } from '../support/slack.js';
import { startTarget } from '../support/target.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';

const asking = (executor, agent) => ({ name: 'look', executor, executor_config: { agent }, prompt_template: 'Why?' });
const nested = (depth, steps) =>
  depth ? nested(depth - 1, [{ if: { name: `in-${depth}`, condition: 'true', then: steps } }]) : steps;

let browser, slack, provider, target, tocsin, page;

beforeAll(async () => {
  [browser, slack, target] = await Promise.all([launchChromium(), startSlack(), startTarget()]);
  provider = await startProvider(() => ({ status: 401, message: 'invalid x-api-key' }));
  const restart = {
    name: 'restart',
    executor: 'http',
    executor_config: { method: 'POST', url: `${target.url}/{{ labels.service }}` },
  };
  const signOff = {
    name: 'sign-off',
    executor: 'human',
    executor_config: { min_approvals: 2 },
    prompt_template: 'Go?',
  };
  tocsin = await startTocsin({
    config: {
      slack: slack.httpConfig,
      auth: {
        senders: [{ name: 'prometheus', token: SENDER_TOKEN }],
        operators: [{ name: 'oncall', token: OPERATOR_TOKEN, slack_user: 'U0ONCALL' }],
      },
      approvals: { approvers: ['U0ANA', 'operator:oncall'] },
      executors: { gateway: { url: `ws://127.0.0.1:${await freePort()}` }, openclaw: { url: '${OPENCLAW_URL:-}' } },
      providers: {
        main: { type: 'anthropic', api_key: 'a-wrong-key', base_url: provider.url },
        spare: { type: 'anthropic', api_key: '${SPARE_KEY:-}', base_url: provider.url },
      },
      agents: { sre: { model: 'main/m' }, keyless: { model: 'spare/m' } },
    },
    pipelines: {
      fix: { trigger: { match: { team: 'shop' } }, steps: [signOff, restart] },
      deep: { steps: nested(7, [{ end: { status: 'stopped' } }]) },
      remote: { steps: [asking('gateway', 'sre')] },
      model: { steps: [asking('agent', 'sre')] },
      unready: { steps: [asking('agent', 'keyless'), { ...asking('openclaw', 'main'), name: 'more' }] },
    },
  });
  slack.eventsUrl = `${tocsin.url}/slack/events`;
  page = await (await browser.newContext({ viewport: PHONE })).newPage();
  page.setDefaultTimeout(20_000);
  await page.goto(`${tocsin.url}/#token=${OPERATOR_TOKEN}`);
  await page.locator('#bar').waitFor();
}, 60_000);

afterAll(() => Promise.all([browser, tocsin, slack, provider, target].map((each) => each?.close())));

const button = (name) => page.getByRole('button', { name, exact: true });
const shows = (selector, text) => page.locator(selector).filter({ hasText: text }).first().waitFor();

test('a pipeline is started from its page, and approved by one vote in Slack and one here', async () => {
  await page.goto(`${tocsin.url}/pipelines/fix`);
  await page.getByText('Start a run…').click();
  expect(await page.getByLabel('Labels').inputValue()).toBe('team=shop\n');
  await page.getByLabel('Labels').fill('team=shop\nservice cart');
  await button('Start').click();
  await shows('#answer', '"service cart" is not one name=value.');
  await page.getByLabel('Labels').fill('team=shop\r\n\n service = "cart" \nseverity=critical');
  await button('Start').click();
  await shows('#verdict', /At\s+sign-off[^]*\d\d:\d\d[^]*\(just now\) by oncall/);

  await page.evaluate(() => (document.documentElement.style.fontSize = '200%'));
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width);

  await page.getByRole('link', { name: 'Review' }).click();
  const request = await until('the request in Slack', () => slack.find(/Approval needed[^]*Go\?/));
  await slack.click(request, 'Approve', 'U0ANA');
  await shows('#verdict', '1 of 2 approvals so far: U0ANA');
  await button('Approve').press('Enter');
  await shows('#verdict', /Approved by U0ANA, oncall[^]*restart was done/);
  await until('Slack to say the same', () => slack.find('Approved by <@U0ANA>, oncall.'));
  expect(target.requests.map(({ url }) => url)).toEqual(['/cart']);
});

test('a mistyped address gets a page, and a program still gets JSON', async () => {
  expect((await page.goto(`${tocsin.url}/incidnets/1`)).status()).toBe(404);
  await shows('main', 'There is no page at this address');
  expect((await tocsin.request('GET', '/incidnets')).body).toEqual({ error: 'there is no route GET /incidnets' });
});

test('the timeline indents every level', async () => {
  await page.goto(`${tocsin.url}/runs/${(await tocsin.post('/api/runs', { pipeline: 'deep' })).body.id}`);
  await shows('#verdict', 'stopped');
  const indents = await page
    .locator('.name')
    .evaluateAll((names) => names.map((name) => getComputedStyle(name).paddingLeft));
  expect(new Set(indents).size).toBe(8);
});

test('a broken file shows on the pipeline pages, and nothing of it stays after the mend', async () => {
  tocsin.site.write('pipelines/new.yaml', 'stepz: []');
  await page.goto(`${tocsin.url}/status`);
  await button('Reload pipelines').click();
  await shows('#answer', 'Refused');
  const other = await page.context().newPage();
  await other.goto(`${tocsin.url}/pipelines/fix`);
  expect(await other.locator('#out-of-date').textContent()).toContain('the last good set is serving');
  await other.close();
  tocsin.site.write('pipelines/new.yaml', 'steps: [{ end: { status: stopped } }]');
  await page.locator('#answer').filter({ hasText: 'Refused' }).waitFor({ state: 'detached' });
  expect(await page.locator('#problems').count()).toBe(0);
});

test('Status says what is not set up, and why Slack, a gateway and a provider fail', async () => {
  await page.goto(`${tocsin.url}/status`);
  await shows('#Still-to-set-up', /OPENCLAW_URL[^]*set SPARE_KEY and restart/);
  slack.fail('*', 'token_revoked', Infinity);
  await tocsin.send(group('g', [firing({ alertname: 'Any' })]));
  for (const pipeline of ['remote', 'model']) await tocsin.post('/api/runs', { pipeline });
  await shows('#Slack', /unauthorized[^]*token_revoked/);
  await shows('#The-gateway-executor', /down[^]*refused/i);
  await shows('#The-agent-executor', /down[^]*invalid x-api-key/);
  await page.getByRole('link', { name: 'Now' }).click();
  await shows('#faults', /Slack:[^]*gateway executor/);
});
