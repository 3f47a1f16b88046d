// One failure under a real Prometheus and Alertmanager, and many alerts at once on two replicas.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { expect, jest, test } from '@jest/globals';
import { parse } from 'yaml';
import { firing, group, resolved } from '../support/alerts.js';
import { startPostgres } from '../support/postgres.js';
import { freePort } from '../support/programs.js';
import { answer, startProvider } from '../support/provider.js';
import { startSlack } from '../support/slack.js';
import { startTarget } from '../support/target.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { closeAfterEach, use } from '../support/use.js';
import { startAlerting } from './alerting.js';

closeAfterEach();
jest.setTimeout(120_000);

const PATIENCE_MS = 60_000;
const ONCALL = 'S0ONCALL';
const pagerDuty = parse(readFileSync('examples/notifications/pagerduty.yaml', 'utf8'));
/** Each service fails when the one that it calls does. */
const CALLS = { web: 'checkout', checkout: 'payments', payments: null, mail: null };
const RULE = {
  alert: 'HighErrorRate',
  expr: 'error_ratio > 0.05',
  labels: { severity: 'critical' },
  annotations: { summary: 'Requests to {{ $labels.service }} fail.' },
};

async function startServices() {
  const broken = new Set();
  const fails = (service) => service !== null && (broken.has(service) || fails(CALLS[service]));
  const sample = (service) =>
    `error_ratio{service="${service}",namespace="${service === 'mail' ? 'office' : 'shop'}"} ${fails(service) ? 0.4 : 0}\n`;
  const server = createServer((_, response) =>
    response
      .writeHead(200, { 'content-type': 'text/plain; version=0.0.4' })
      .end(Object.keys(CALLS).map(sample).join('')),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  return { address: `127.0.0.1:${server.address().port}`, broken, close };
}

async function startOnCall() {
  const [slack, pager] = [await use(startSlack()), await use(startTarget())];
  const events = (action) =>
    pager.requests
      .map(({ body }) => JSON.parse(body))
      .flatMap(({ event_action, dedup_key }) => (event_action === action ? dedup_key : []));
  return {
    slack,
    events,
    env: { PAGERDUTY_URL: pager.url, PAGERDUTY_ROUTING_KEY: 'R0UT1NGKEY0123456789ABCDEF012345' },
    config: { ...pagerDuty, correlate: { by: ['namespace'] }, slack: { ...slack.socketConfig, mention: [ONCALL] } },
  };
}

test('one of three dependent services breaks: one card, one mention, one page, and an answer in its thread', async () => {
  const { slack, events, env, config } = await startOnCall();
  const services = await use(startServices());
  const questions = [];
  const model = await use(
    startProvider((request) => {
      if (!request.prompt.includes('Which broke first?')) return answer(0.9, 'It answers 503.', { needs_person: true });
      questions.push(JSON.stringify(request));
      return { text: 'payments did, and the others call it.' };
    }),
  );
  const tocsin = await use(
    startTocsin({
      env,
      pipelines: { triage: readFileSync('pipelines/triage.yaml', 'utf8') },
      config: { ...model.config, ...config, approvals: { approvers: ['U0ANA'] }, chat: { agent: 'triage' } },
    }),
  );
  const alertmanager = `127.0.0.1:${await freePort()}`;
  await startAlerting({
    tocsin,
    alertmanager,
    target: services.address,
    rule: RULE,
    groupBy: ['alertname', 'service'],
  });

  services.broken.add('payments').add('mail');
  await until(
    'four escalations',
    () =>
      slack.findAll(/Escalated: HighErrorRate\*\n/).filter(({ thread_ts }) => thread_ts).length === 4 &&
      events('trigger').length === 4,
    PATIENCE_MS,
  );
  const card = await slack.waitFor('an outage* of 3 incidents');
  const unrelated = slack.cards.find((each) => each !== card);
  expect(slack.cards).toHaveLength(2);
  for (const service of ['web', 'checkout', 'payments']) expect(card.body).toContain(`service=${service}`);
  expect(unrelated.body).toContain('Requests to mail fail.');
  for (const each of slack.cards) expect(slack.repliesTo(each).flatMap(({ notified }) => notified)).toEqual([ONCALL]);
  const { outage } = await tocsin.get(
    `/api/incidents/${(await tocsin.all('incidents')).find(({ labels }) => labels.service === 'web').id}`,
  );
  const key = `tocsin-${outage.id}`;
  expect(events('trigger').filter((each) => each === key)).toHaveLength(3);

  await slack.mention(card, 'U0ANA', 'Which broke first?');
  expect((await slack.waitFor('payments did')).thread_ts).toBe(card.ts);
  for (const service of ['web', 'checkout', 'payments']) expect(questions[0]).toContain(`Requests to ${service} fail.`);

  services.broken.delete('payments');
  await until(
    'the outage to resolve',
    () => card.body.startsWith(':large_green_circle:') && events('resolve').length > 0,
    PATIENCE_MS,
  );
  expect([events('resolve'), slack.violations]).toEqual([[key], []]);
  expect(unrelated.body).toMatch(/^:red_circle:/);
});

test('replicas that open and close the incidents of outages at the same moment agree on one of each', async () => {
  const { slack, events, env, config } = await startOnCall();
  const database = { url: (await use(startPostgres())).createDatabase() };
  const pipelines = { wake: { trigger: {}, steps: [{ end: { name: 'wake', status: 'escalated' } }] } };
  const start = () => use(startTocsin({ env, pipelines, config: { ...config, database } }));
  const replicas = [await start(), await start()];
  const labels = Array.from({ length: 12 }, (_, at) => ({ alertname: `A${at}`, namespace: `n${Math.floor(at / 4)}` }));
  const sendAll = (make) =>
    Promise.all(labels.map((each, at) => replicas[at % 2].send(group(each.alertname, [make(each)]))));

  await sendAll(firing);
  await until('each page', () => events('trigger').length === 12, PATIENCE_MS);
  await sendAll(resolved);
  const isDone = () =>
    events('resolve').length >= 3 && slack.findAll(/^:large_green_circle:.*an outage\* of 4/).length === 3;
  await until('three green cards', isDone, PATIENCE_MS);
  // A card is posted as it stands, so it can be green before the replies that wait behind it have gone.
  await until('the mentions', () => slack.messages.flatMap(({ notified }) => notified).length >= 3, PATIENCE_MS);
  expect(events('resolve').sort()).toEqual([...new Set(events('trigger'))].sort());
  expect(events('resolve')).toHaveLength(3);
  expect(slack.cards).toHaveLength(3);
  expect(slack.messages.flatMap(({ notified }) => notified)).toEqual([ONCALL, ONCALL, ONCALL]);
});
