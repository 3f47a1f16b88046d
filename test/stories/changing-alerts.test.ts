import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { startAlertmanager } from '../support/alertmanager.js';
import { firing, group, resolved } from '../support/alerts.js';
import { startGateway } from '../support/gateway.js';
import { startSlack } from '../support/slack.js';
import { startTarget } from '../support/target.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';

const cart = { alertname: 'Slow', service: 'cart', severity: 'warning' };
const db = { alertname: 'Outage', service: 'db', severity: 'critical' };
const LOOK = {
  name: 'look',
  executor: 'gateway',
  executor_config: { agent: 'look' },
  prompt_template: '{{ severity }}',
};
const ASK = { name: 'ask', executor: 'human', prompt_template: 'Restart {{ labels.service }}?' };
const restart = () => ({
  name: 'restart',
  executor: 'http',
  executor_config: { method: 'POST', url: `${target.url}/restart/{{ labels.service }}` },
});

let alertmanager, gateway, slack, target, tocsin;

const send = async (...alerts) => (await tocsin.send(group('g', alerts)))[0];
const sent = () => target.requests.map(({ url }) => url);
const incident = (id) => tocsin.get(`/api/incidents/${id}`);
const cardShows = (pattern) => until(`a card with ${pattern}`, () => pattern.test(slack.cards[0]?.body ?? ''));

async function start(steps, config = {}) {
  tocsin = await startTocsin({
    pipelines: { fix: { trigger: {}, steps } },
    config: { executors: { gateway: { url: gateway.url, read_only_agents: '*' } }, ...config },
  });
}
beforeEach(async () => {
  const answer = ({ message }) => ({
    confidence: 0.9,
    summary: message.includes('critical') ? 'All down' : 'Can wait',
  });
  const starting = [startAlertmanager(), startGateway({ answer }), startSlack(), startTarget()];
  [alertmanager, gateway, slack, target] = await Promise.all(starting);
});
afterEach(() => Promise.all([tocsin, alertmanager, gateway, slack, target].map((each) => each.close())));

test("a twin's older firing body is triaged but not acted on, also after a restart", async () => {
  await start([LOOK, restart()]);
  expect(await send(resolved(cart))).toMatchObject({ decision: 'ignored' });
  await tocsin.kill();
  await tocsin.start();
  const late = await send(firing(cart));
  expect(await tocsin.ended(late.run_id)).toMatchObject({ status: 'escalated', ended_by: { step: 'restart' } });
  expect([late.decision, gateway.calls.length, sent()]).toEqual(['opened', 1, []]);
});

test('a second outage with the old start is acted on when Alertmanager confirms it', async () => {
  await start([LOOK, restart()], { alertmanager: { url: alertmanager.url } });
  await send(resolved(cart));
  alertmanager.fire(cart);
  expect(await tocsin.ended((await send(firing(cart))).run_id)).toMatchObject({ status: 'completed' });
  expect(sent()).toEqual(['/restart/cart']);
});

test('an older body that holds only a resolve leaves the newer alert firing', async () => {
  await start([LOOK]);
  const { id } = await send(firing(cart));
  await send(resolved(cart), firing(db));
  await send(resolved(cart));
  expect(await incident(id)).toMatchObject({
    status: 'open',
    alerts: [{ status: 'firing', labels: db }, { status: 'resolved' }],
  });
});

test('a silenced alert keeps the card from turning green, and the page open, until Alertmanager lets it go', async () => {
  await start([LOOK], {
    slack: slack.socketConfig,
    approvals: { approvers: ['U0ANA'] },
    alertmanager: { url: alertmanager.url },
    notifications: { resolved: { channel: 'webhook', config: { url: `${target.url}/resolve` } } },
  });
  alertmanager.fire(db);
  const { id } = await send(firing(db));
  await cardShows(/Firing: Outage/);
  await slack.click(slack.cards[0], 'Silence', 'U0ANA');
  alertmanager.suppress(db);
  await send(firing(cart));
  await send(resolved(cart));
  await cardShows(/No longer reported: [^]*1 resolved, 1 no longer reported/);
  await slack.waitFor(/may well still fire/);
  expect([(await incident(id)).status, sent()]).toEqual(['open', []]);

  alertmanager.end(db);
  await cardShows(/large_green_circle/);
  await until('the page to be resolved', () => sent().length === 1);
  expect(slack.violations).toEqual([]);
});

test("a critical alert gets a run at once, past the day's limit, and never the warning's verdict", async () => {
  await start([LOOK], { slack: slack.socketConfig, incidents: { max_runs_per_day: 1 } });
  const { id } = await send(firing(cart));
  await cardShows(/Slow[^]*Can wait/);
  await tocsin.post(`/api/incidents/${id}/acknowledge`);
  expect(await send(firing(cart), firing(db))).toMatchObject({ id, run_id: expect.any(String) });
  expect(await incident(id)).toMatchObject({ title: 'Outage', acknowledged_by: null });
  await cardShows(/Firing: Outage[^]*All down/);
  await slack.waitFor(/now critical/);

  // The title changes without a run, too.
  await send(firing(cart), resolved(db));
  await cardShows(/Firing: Slow[^]*last run was for Outage \(critical\)/);
  const [card] = slack.cards;
  const shown = JSON.stringify([...card.earlier, card.body]).split('Firing: ');
  expect(shown.filter((text) => /^Outage.*Can wait|^Slow.*All down/.test(text))).toEqual([]);
});

test("the critical alert's run loses neither the warning's approval nor its action, across a kill", async () => {
  await start([LOOK, ASK, restart()], { slack: slack.socketConfig });
  const first = await send(firing(cart));
  const [earlier] = await tocsin.pendingApprovals();
  const second = await send(firing(cart), firing(db));
  const [later] = await tocsin.pendingApprovals(2);
  await cardShows(/Decide 2 approvals/);
  await tocsin.kill();
  await tocsin.start();

  await tocsin.post(`/api/approvals/${later.id}`, { decision: 'reject' });
  await tocsin.ended(second.run_id);
  await cardShows(/Decide 1 approval/);
  expect(await tocsin.post(`/api/approvals/${earlier.id}`, { decision: 'approve' })).toMatchObject({ status: 200 });
  expect(await tocsin.ended(first.run_id)).toMatchObject({ status: 'completed' });
  expect(sent()).toEqual(['/restart/cart']);
  await slack.waitFor(/Approved: Slow \(warning\)/);
});

test('nor does it wait for, or cut short, a request that is on its way', async () => {
  await start([LOOK, restart()]);
  let answer;
  target.answer = ({ url }) => (url.endsWith('cart') ? new Promise((resolve) => (answer = resolve)) : {});
  const first = await send(firing(cart));
  await until('the first request', () => answer);
  const second = await tocsin.ended((await send(firing(cart), firing(db))).run_id);
  expect(second.ended_by).toMatchObject({ step: 'restart', reason: expect.stringContaining('already began it') });
  answer({});
  expect(await tocsin.ended(first.run_id)).toMatchObject({ status: 'completed' });
  expect(sent()).toEqual(['/restart/cart']);
});
