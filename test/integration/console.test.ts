import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { DatabaseSync } from '@photostructure/sqlite';
import { launchChromium, PHONE } from '../console/browser.js';
import { answerOf, CHECKOUT, DEPLOY_TOKEN, outage } from '../console/story.js';
import { OPERATOR_TOKEN, SENDER_TOKEN } from '../support/client.js';
import { startGateway } from '../support/gateway.js';
import { freePort } from '../support/programs.js';
import { startTarget } from '../support/target.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';

const MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>';
const scripted = (call) => answerOf(call.agent, call.message);

let browser, gateway, target, tocsin, context;
let complaints = [];

beforeAll(async () => {
  [browser, gateway, target] = await Promise.all([launchChromium(), startGateway({ answer: scripted }), startTarget()]);
  const operators = [
    { name: 'oncall', token: OPERATOR_TOKEN },
    { name: 'lead', token: 'the-leads-token' },
  ];
  const signOff = { name: 'sign-off', executor: 'human', prompt_template: 'Go on?' };
  const needing = (executor_config) => ({ steps: [{ ...signOff, executor_config }] });
  tocsin = await startTocsin({
    config: {
      server: { port: await freePort() },
      auth: { senders: [{ name: 'prometheus', token: SENDER_TOKEN }], operators },
      executors: { gateway: { url: gateway.url } },
    },
    pipelines: {
      checkout: CHECKOUT,
      quick: {
        steps: [
          {
            name: 'look',
            executor: 'gateway',
            executor_config: { agent: 'sre' },
            prompt_template: '{{ labels.alertname }}',
          },
        ],
      },
      'two-people': needing({ min_approvals: 2 }),
      'lead-only': needing({ approvers: ['operator:lead'] }),
    },
    env: { DEPLOY_URL: target.url, DEPLOY_TOKEN },
  });
}, 60_000);

afterEach(async () => {
  gateway.answer = scripted;
  await context?.close();
  expect(complaints).toEqual([]);
});

afterAll(() => Promise.all([browser, tocsin, gateway, target].map((each) => each?.close())));

/** A fresh browser. Script errors and CSP violations fail the test, and so do failed requests that are not `expected`. */
async function newPage({ expected = /status of 401/, ...options } = {}) {
  context = await browser.newContext(options);
  context.setDefaultTimeout(20_000);
  complaints = [];
  const page = await context.newPage();
  page.on('pageerror', (error) => complaints.push(error.message));
  page.on('console', (message) => expected.test(message.text()) || complaints.push(message.text()));
  return page;
}

async function signedIn(path, options = {}, base = tocsin.url) {
  const page = await newPage(options);
  await page.goto(`${base}${path}#token=${OPERATOR_TOKEN}`);
  await page.locator('#bar').waitFor();
  return page;
}

const button = (page, name) => page.getByRole('button', { name, exact: true });
const shows = (page, selector, text) => page.locator(selector).filter({ hasText: text }).first().waitFor();

async function pendingApproval(pipeline) {
  const { body: run } = await tocsin.post('/api/runs', { pipeline });
  return until('its approval', async () => (await tocsin.all('approvals')).find(({ run_id }) => run_id === run.id));
}

async function elsewhere(handler) {
  const server = createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { port: server.address().port, close: () => server.close().closeAllConnections() };
}

test('someone signs in by keyboard, watches a run, approves it and sees it finish', async () => {
  gateway.answer = (call) => (call.agent === 'metrics' ? call.hold() : scripted(call));
  const [{ run_id }] = await tocsin.send(outage('Watched'));
  const page = await newPage();
  await page.goto(`${tocsin.url}/runs/${run_id}`);
  await page.getByLabel('Operator token').fill(SENDER_TOKEN);
  await page.keyboard.press('Enter');
  await shows(page, '[role=alert]', "not an operator's token");
  await page.getByLabel('Operator token').fill(OPERATOR_TOKEN);
  await page.keyboard.press('Enter');

  await shows(page, '#verdict', 'At dashboards');
  expect(page.url()).toBe(`${tocsin.url}/runs/${run_id}`);
  const step = page.locator('summary', { hasText: 'find-services' });
  await step.press('Enter');
  gateway.callsTo('metrics').at(-1).release();
  await shows(page, '#verdict', 'At sign-off');
  expect(await page.getByText('Which services does this touch?').isVisible()).toBe(true);
  expect(await step.evaluate((summary) => summary === document.activeElement)).toBe(true);

  await page.getByRole('link', { name: 'Review' }).click();
  await shows(page, '#preview', '/rollback/checkout');
  expect(target.requests).toEqual([]);
  await button(page, 'Approve').click();
  await shows(page, '#answer', 'Your approval is recorded');
  await shows(page, '#verdict', 'Approved by oncall');
  await page.getByRole('link', { name: 'completed' }).click();
  await shows(page, '.timeline summary', /roll-back[^]*completed/);
  await shows(page, '#verdict', /Side effects\s*1 was done/);
  expect(target.requests.map(({ url }) => url)).toEqual(['/rollback/checkout']);
});

test("a half-typed comment outlives someone else's vote, and goes with the rejection", async () => {
  const { id, run_id } = await pendingApproval('two-people');
  const page = await signedIn(`/approvals/${id}`);
  await page.getByLabel('Comment').pressSequentially('not during');
  await tocsin.post(`/api/approvals/${id}`, { decision: 'approve' }, 'the-leads-token');
  await shows(page, '#votes', 'lead');
  await page.keyboard.type(' the sale');
  await button(page, 'Reject').click();
  await shows(page, '#verdict', 'Rejected by oncall: not during the sale');
  expect((await tocsin.ended(run_id)).status).toBe('aborted');
});

test('a refusal says why; cancel, re-run, acknowledge, pause and resume each answer', async () => {
  const { id, run_id, incident_id } = await pendingApproval('lead-only');
  const page = await signedIn(`/approvals/${id}`, { expected: /status of 40[13]/ });
  await shows(page, '#decide', /You are not an approver; that takes (operator:)?lead/);
  expect(await page.locator('#decide button').count()).toBe(0);

  await page.goto(`${tocsin.url}/runs/${run_id}`);
  await page.route('**/acknowledge', (route) => route.continue({ headers: { 'x-csrf-token': 'stale' } }), { times: 1 });
  await button(page, 'Acknowledge').click();
  await shows(page, '#answer', 'Refused: this request did not come from a page of your session');
  await page.getByText('Cancel run…').click();
  await button(page, 'Yes, cancel it').press('Enter');
  await shows(page, '#verdict', /cancelled by oncall/i);
  // By the keyboard, since a click so soon after a button has moved does not count.
  await button(page, 'Re-run').press('Enter');
  await shows(page, 'main', 'This incident has a newer run');
  await button(page, 'Acknowledge').press('Enter');
  await shows(page, '#answer', 'Acknowledged');
  expect((await tocsin.get(`/api/incidents/${incident_id}`)).acknowledged_by).toBe('operator:oncall');

  await page.getByRole('link', { name: 'Status' }).click();
  await button(page, 'Pause all runs').click();
  await shows(page, '#paused', 'Paused by oncall');
  await button(page, 'Resume').press('Enter');
  await page.locator('#paused').waitFor({ state: 'detached' });
  expect((await tocsin.get('/api/status')).paused).toBeNull();

  await button(page, 'Sign out').click();
  await page.getByLabel('Operator token').waitFor();
  expect(await context.cookies()).toEqual([]);
});

/** On a phone whose clock stands still. */
async function aimAtAcknowledge() {
  const labels = { alertname: 'SoLongThatTheButtonsStandBelow' };
  const { body: run } = await tocsin.post('/api/runs', { pipeline: 'quick', labels });
  await tocsin.ended(run.id);
  const page = await signedIn(`/incidents/${run.incident_id}`, { viewport: PHONE, hasTouch: true });
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 60_000);
  const { x, y } = await button(page, 'Acknowledge').boundingBox();
  return { run, page, tap: () => page.touchscreen.tap(x + 20, y + 10) };
}

test('a double tap does not press the button that takes the place of the first', async () => {
  const { page, tap } = await aimAtAcknowledge();
  const sent = await page.evaluateHandle(() => {
    const forms = [];
    document.addEventListener('submit', ({ submitter }) => forms.push(submitter.textContent));
    return forms;
  });
  await tap();
  await button(page, 'Acknowledge').waitFor({ state: 'detached' });
  await tap();
  expect(await sent.jsonValue()).toEqual(['Acknowledge']);

  await page.clock.runFor(1000);
  await tap();
  await shows(page, '#answer', 'A new run is queued');
});

test('a press is not given to a button that moved there because a colleague acted', async () => {
  const { run, page, tap } = await aimAtAcknowledge();
  await tocsin.post(`/api/incidents/${run.incident_id}/acknowledge`);
  await page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));
  await button(page, 'Acknowledge').waitFor({ state: 'detached' });
  await tap();
  await shows(page, '#answer', 'Nothing was sent');
  expect((await tocsin.get(`/api/incidents/${run.incident_id}`)).run_id).toBe(run.id);

  await page.clock.runFor(1000);
  await tap();
  await shows(page, '#answer', 'A new run is queued');
});

test('a button works while another waits for its answer, and that one is not sent twice', async () => {
  const { id, run_id } = await pendingApproval('two-people');
  const page = await signedIn(`/runs/${run_id}`);
  const held = [];
  await page.route('**/acknowledge', (route) => held.push(route));
  await button(page, 'Acknowledge').dblclick();
  await page.getByText('Cancel run…').click();
  await button(page, 'Yes, cancel it').click();
  await shows(page, '#answer', 'Cancelled');
  await until('the withdrawal', async () => (await tocsin.get(`/api/approvals/${id}`)).status === 'withdrawn');
  expect(held).toHaveLength(1);
  await held[0].continue();
  await shows(page, '#answer', 'Acknowledged');
});

test('a failure that may have gone through is not called a refusal', async () => {
  const page = await signedIn('/status', { expected: /status of (401|503)/ });
  await page.route('**/reload', (route) => route.fulfill({ status: 503, json: { error: 'cannot store right now' } }));
  await button(page, 'Reload pipelines').click();
  await shows(page, '#answer', 'cannot store right now');
  expect(await page.locator('#answer').textContent()).toMatch(/^Failed: .* may or may not have been done/);
});

test('a link from another site opens its page, although the browser withholds the cookie', async () => {
  const page = await signedIn('/');
  expect(page.url()).toBe(`${tocsin.url}/`);
  const chat = await elsewhere((_request, response) =>
    response.setHeader('content-type', 'text/html').end(`<a href="${tocsin.url}/pipelines/checkout">look</a>`),
  );
  await page.goto(`http://localhost:${chat.port}/`);
  const [arrival] = await Promise.all([page.waitForResponse(/pipelines\/checkout/), page.getByText('look').click()]);
  chat.close();
  expect(arrival.status()).toBe(401);
  await shows(page, '#graph', 'side effect, after sign-off');
  await button(page, 'Sign out').click();
  await shows(page, '#answer', 'Signed out');
});

test("it works under a proxy's path prefix", async () => {
  const proxy = await elsewhere((request, response) => {
    const { method, headers, url } = request;
    if (!url.startsWith('/ops/')) return response.writeHead(404).end();
    const onward = forward(tocsin.url + url.slice('/ops'.length), { method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    request.pipe(onward);
  });
  const page = await signedIn('/pipelines/checkout', {}, `http://127.0.0.1:${proxy.port}/ops`);
  await page.getByRole('link', { name: 'Status' }).click();
  await button(page, 'Reload pipelines').click();
  await shows(page, '#answer', 'reloaded');
  await page.close();
  proxy.close();
});

test('markup shows as text, and no page scrolls sideways on a phone', async () => {
  const text = `${MARKUP} ${'x'.repeat(300)}`;
  gateway.answer = (call) => {
    call.tool(text, { text }, text);
    return { ...answerOf(call.agent, call.message, [text]), summary: text };
  };
  const [{ id, run_id }] = await tocsin.send(outage(text, text));
  const approval = await until('its approval', async () => (await tocsin.get(`/api/incidents/${id}`)).approvals[0]);
  const page = await signedIn('/', { viewport: PHONE, colorScheme: 'dark' });
  const telling = [
    '/',
    '/incidents',
    '/runs',
    '/approvals',
    `/incidents/${id}`,
    `/runs/${run_id}`,
    `/approvals/${approval.id}`,
  ];
  for (const path of [...telling, '/pipelines', '/pipelines/checkout', '/status']) {
    await page.goto(tocsin.url + path);
    const seen = await page.evaluate((markup) => {
      for (const details of document.querySelectorAll('details')) details.open = true;
      const { scrollWidth, clientWidth } = document.documentElement;
      const injected = document.querySelectorAll('main img, main script').length;
      return { overflow: scrollWidth - clientWidth, injected, isText: document.body.innerText.includes(markup) };
    }, MARKUP);
    expect({ path, ...seen }).toEqual({ path, overflow: 0, injected: 0, isText: telling.includes(path) });
  }
});

test("on a phone, an agent's table keeps its figures whole, and an approver is shown what comes of the action", async () => {
  const summary = `|${' column |'.repeat(8)}\n|${'-|'.repeat(8)}\n|${' 99999% |'.repeat(8)}`;
  gateway.answer = (call) => ({ ...scripted(call), summary });
  const [{ id }] = await tocsin.send(outage('Tabled'));
  const approval = await until('its approval', async () => (await tocsin.get(`/api/incidents/${id}`)).approvals[0]);
  const page = await signedIn(`/approvals/${approval.id}`, { viewport: PHONE });
  const linesOf = (cell) => {
    const text = document.createRange();
    text.selectNodeContents(cell);
    return text.getClientRects().length;
  };
  expect(await page.locator('.markdown td').first().evaluate(linesOf)).toBe(1);

  await button(page, 'Approve').click();
  const outcome = page.locator('#verdict .notice', { hasText: 'was done' });
  await outcome.waitFor();
  await until('it to be in view', async () => (await outcome.boundingBox()).y >= 0);
});

test('verdicts are marked from the queue on a phone, and no row moves under the finger', async () => {
  const finish = async (name) =>
    (await tocsin.ended((await tocsin.post('/api/runs', { pipeline: 'quick', labels: { alertname: name } })).body.id))
      .id;
  gateway.answer = ({ message }) => ({ confidence: message.includes('Unsure') ? 0.4 : 0.9, summary: MARKUP });
  const [passed, escalated] = [await finish('Sure'), await finish('Unsure')];
  const page = await signedIn('/marks?pipeline=quick', { viewport: PHONE, hasTouch: true });
  const rowOf = (id) => page.locator(`[id="${id}"]`);
  const listed = () => page.locator('.row').evaluateAll((rows) => rows.map(({ id }) => id));
  const place = () => button(rowOf(passed), 'Wrong').evaluate((each) => each.getBoundingClientRect().top + scrollY);
  const before = await place();

  const later = await finish('Later');
  await button(rowOf(escalated), 'Right').tap();
  await shows(rowOf(escalated), '.marks', 'Right, says oncall');
  expect([await listed(), await place()]).toEqual([[escalated, passed], before]);

  await rowOf(passed).getByText('The real cause was…').tap();
  await rowOf(passed).getByLabel('The real cause').fill(MARKUP);
  await button(rowOf(passed), 'Wrong').tap();
  await shows(rowOf(passed), '.marks', `Wrong, says oncall. The real cause: ${MARKUP}`);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width);

  await page.getByRole('link', { name: 'Newest' }).tap();
  await rowOf(later).waitFor();
  expect(await listed()).toEqual([later]);
  await page.goto(`${tocsin.url}/runs/${passed}`);
  await button(page.locator('#marks'), 'Right').tap();
  await shows(page, '#marks', 'Right, says oncall');
});

test('a hidden tab asks for nothing, and catches up when it is shown', async () => {
  const page = await signedIn('/incidents');
  await page.clock.install();
  await page.reload();
  const askedWhileHidden = await page.evaluateHandle(() => {
    const [asked, send] = [[], window.fetch];
    window.fetch = (url, options) => {
      if (document.hidden) asked.push(url);
      return send(url, options);
    };
    return asked;
  });
  const hide = (hidden) =>
    page.evaluate((value) => {
      Object.defineProperty(document, 'hidden', { value, configurable: true });
      document.dispatchEvent(new Event('visibilitychange'));
    }, hidden);
  await hide(true);
  await tocsin.send(outage('WhileHidden'));
  await page.clock.runFor(60_000);
  await hide(false);
  await shows(page, 'main', 'WhileHidden');
  expect(await askedWhileHidden.jsonValue()).toEqual([]);
});

test('a search finds an incident, and Back shows the filter that is applied', async () => {
  await tocsin.send(outage('Sought'));
  await tocsin.send(outage('Unwanted'));
  const page = await signedIn('/incidents');
  await page.getByLabel('Text').fill('sought');
  await page.getByLabel('Status').selectOption('open');
  await page.getByRole('button', { name: 'Search' }).click();
  await page.waitForURL(/q=sought/);
  await shows(page, 'main', 'Sought');
  expect(await page.locator('main').textContent()).not.toContain('Unwanted');
  await page.goBack();
  await shows(page, 'main', 'Unwanted');
  expect([await page.getByLabel('Text').inputValue(), await page.getByLabel('Status').inputValue()]).toEqual(['', '']);
});

test('Back shows the period that the report covers', async () => {
  const page = await signedIn('/report');
  const from = await page.getByLabel('From').inputValue();
  await page.getByLabel('From').fill('2020-01-02');
  await button(page, 'Show').click();
  await page.waitForURL(/from=2020/);
  await page.goBack();
  expect(await page.getByLabel('From').inputValue()).toBe(from);
});

test('a page says when it is out of date, and catches up after a restart', async () => {
  const page = await signedIn('/incidents', { expected: /status of 401|ERR_CONNECTION/ });
  await page.waitForResponse((response) => response.status() === 304);
  await tocsin.kill();
  await shows(page, '#stale', 'out of date');
  await tocsin.start();
  await tocsin.send(outage('AfterTheRestart'));
  await shows(page, 'main', 'AfterTheRestart');
  expect(await page.locator('#stale').textContent()).toBe('');
});

test('without its database, an open page stays, and a new one says why and comes back by itself', async () => {
  const page = await signedIn('/incidents', { expected: /status of (401|503)/ });
  const db = new DatabaseSync(join(tocsin.site.dir, 'data/tocsin.db'), { timeout: 5000 });
  try {
    db.exec('alter table sessions rename to hidden');
    await shows(page, '#stale', 'out of date');
    expect(await page.locator('h1').textContent()).toBe('Incidents');
    expect((await page.reload()).status()).toBe(503);
    await shows(page, 'main', 'The database cannot be read');
  } finally {
    db.exec('alter table hidden rename to sessions');
    db.close();
  }
  await page.locator('#bar').waitFor();
});
