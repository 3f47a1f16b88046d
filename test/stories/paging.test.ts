// Through the built command: who is called, and how often.
import { readFileSync } from 'node:fs';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { startAlertmanager } from '../support/alertmanager.js';
import { firing, group, resolved } from '../support/alerts.js';
import { sites } from '../support/site.js';
import { startSlack } from '../support/slack.js';
import { startTarget } from '../support/target.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';

const { notifications } = parse(readFileSync('examples/notifications/pagerduty.yaml', 'utf8'));
const mild = { alertname: 'Slow', severity: 'warning' };
const grave = { alertname: 'Down', severity: 'critical' };

let slack, pager, alertmanager;
let replicas = [];

beforeEach(async () => {
  [slack, pager, alertmanager] = await Promise.all([startSlack(), startTarget(), startAlertmanager()]);
});
afterEach(() => Promise.all([...replicas, slack, pager, alertmanager].map((part) => part.close())));

/** Two replicas on PostgreSQL. On SQLite, one process is both. */
async function start(steps, config) {
  const database = sites.newDatabase && { database: { url: sites.newDatabase() } };
  const settings = {
    pipelines: { triage: { trigger: {}, steps } },
    env: { PAGERDUTY_URL: pager.url, PAGERDUTY_ROUTING_KEY: 'R0UT1NGKEY0123456789ABCDEF012345' },
    config: { ...database, notifications, ...config },
  };
  replicas = await Promise.all(Array.from({ length: database ? 2 : 1 }, () => startTocsin(settings)));
  return [replicas[0], replicas.at(-1)];
}

const events = () => pager.requests.map(({ body }) => JSON.parse(body)).map((e) => `${e.event_action} ${e.dedup_key}`);
const paged = (count) => until(`${count} events at the pager`, () => pager.requests.length >= count);

test('a critical alert that is paused through a crash is escalated once, to the channel, the thread and the pager', async () => {
  const [tocsin] = await start([{ end: { status: 'stopped' } }], {
    incidents: { escalate_critical_after_seconds: 2 },
    slack: { ...slack.config, mention: ['here', 'U0ANA'] },
  });
  await tocsin.post('/api/pause');
  const [{ id }] = await tocsin.send(group('g', [firing(grave)]));
  await Promise.all(replicas.map((replica) => replica.kill()));
  await Promise.all(replicas.map((replica) => replica.start()));
  await until('the reply', () => slack.messages.some(({ notified }) => notified.includes('U0ANA')));
  await tocsin.send(group('g', [resolved(grave)]));
  await paged(2);

  const body = expect.stringContaining('tocsin is paused');
  expect(slack.messages.filter(({ notified }) => notified.length > 0)).toMatchObject([
    { thread_ts: null, notified: ['here'], body },
    { thread_ts: slack.cards[0].ts, notified: ['U0ANA'], body },
  ]);
  expect(events()).toEqual([`trigger tocsin-${id}`, `resolve tocsin-${id}`]);
});

test('after an acknowledgement, a rise in severity pages under a new key, and the resolve closes both', async () => {
  const steps = [
    { end: { status: 'escalated', when: "severity == 'warning'" } },
    { name: 'ask', executor: 'human', prompt_template: 'Fail over?' },
  ];
  const [one, other] = await start(steps, {});
  const [{ id }] = await one.send(group('g', [firing(mild)]));
  await paged(1);
  await other.post(`/api/incidents/${id}/acknowledge`);
  await one.send(group('g', [firing(mild), firing(grave)]));
  await paged(3);
  await other.send(group('g', [resolved(mild), resolved(grave)]));
  await paged(5);

  const [first, second] = [`tocsin-${id}`, `tocsin-${id}-2`];
  expect(events()).toEqual([
    ...[`trigger ${first}`, `acknowledge ${first}`, `trigger ${second}`],
    ...[`resolve ${first}`, `resolve ${second}`],
  ]);
});

test('an approval that already waits pages when its incident becomes critical', async () => {
  const ask = { name: 'ask', executor: 'human', prompt_template: 'Fail over?', when: "severity == 'warning'" };
  const [tocsin] = await start([ask], {});
  const [{ id }] = await tocsin.send(group('g', [firing(mild)]));
  await tocsin.pendingApprovals();
  await tocsin.send(group('g', [firing(mild), firing(grave)]));
  await paged(1);
  expect(events()).toEqual([`trigger tocsin-${id}-2`]);
});

test('Silence makes one silence, however it is clicked, until another alert joins', async () => {
  const [one, other] = await start([{ end: { status: 'stopped' } }], {
    slack: slack.httpConfig,
    approvals: { approvers: ['U0ANA'] },
    alertmanager: { url: alertmanager.url },
  });
  for (const labels of [mild, grave]) alertmanager.fire(labels);
  await one.send(group('g', [firing(grave)]));
  const card = await slack.waitFor('Firing: Down');
  const click = ({ url }) => slack.click(card, 'Silence', 'U0ANA', { url: `${url}/slack/events` });
  const answers = await Promise.all([one, other, one, other].map(click));
  expect(answers.filter((answer) => answer === 'It is silenced in Alertmanager.')).toHaveLength(1);
  expect(await click(other)).toMatch(/silenced already, until/);
  expect(alertmanager.silences).toHaveLength(1);

  // This request is carried out, and its answer is lost.
  await one.send(group('g', [firing(mild)]));
  alertmanager.fault = { status: 504 };
  expect(await click(one)).toMatch(/did not take the silence/);
  alertmanager.fault = null;
  alertmanager.suppress(mild);
  expect(await click(other)).toBe('It is silenced in Alertmanager.');
  expect(alertmanager.requests.filter(({ method }) => method === 'POST')).toHaveLength(2);
});
