import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import { firing, group, resolved } from '../support/alerts.js';
import { SENDER_TOKEN } from '../support/client.js';
import { startGateway } from '../support/gateway.js';
import { freePort, requireProgram } from '../support/programs.js';
import { startSlack } from '../support/slack.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';

const PIPELINE = `
trigger: { match: { team: payments } }
steps:
  - parallel:
      name: context
      steps:
        - { name: deploys, executor: gateway, executor_config: { agent: deploys }, prompt_template: "{{ summary }}" }
        - { name: topology, executor: gateway, executor_config: { agent: topology }, prompt_template: "{{ summary }}" }
  - fan_out:
      name: per-service
      over: steps.topology.services
      executor: gateway
      executor_config: { agent: triage }
      prompt_template: "Triage {{ item }}."
`;

let gateway, slack, tocsin, alertmanager, address;

const push = (labels, more = {}) =>
  fetch(`http://${address}/api/v2/alerts`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify([{ labels, annotations: { summary: 'Payments fail <!channel>' }, ...more }]),
  });

beforeAll(async () => {
  address = `127.0.0.1:${await freePort()}`;
  slack = await startSlack();
  gateway = await startGateway({
    token: 'gateway-token',
    answer: ({ message }) =>
      message.includes('Triage ledger')
        ? { confidence: 0.41, summary: 'No logs for the last hour.' }
        : { confidence: 0.9, summary: 'Healthy.', services: ['checkout', 'ledger', 'cart'] },
  });
  tocsin = await startTocsin({
    pipelines: {
      payments: PIPELINE,
      edge: {
        trigger: { match: { team: 'edge' } },
        slack: { mention: ['S0EDGE'] },
        steps: [{ end: { status: 'escalated' } }],
      },
      shipped: readFileSync('pipelines/fan-out-multi-service-triage.yaml', 'utf8'),
    },
    config: {
      executors: { gateway: { url: gateway.url, token: 'gateway-token' } },
      slack: { ...slack.socketConfig, mention: ['S0ONCALL'] },
      approvals: { approvers: ['U0ANA'] },
      alertmanager: { url: `http://${address}` },
      correlate: { by: ['site'] },
    },
  });
  await startAlertmanager();
});

async function startAlertmanager() {
  const program = requireProgram('prometheus-alertmanager', 'prometheus-alertmanager');
  const webhook = { url: `${tocsin.url}/webhook`, http_config: { authorization: { credentials: SENDER_TOKEN } } };
  const config = {
    route: { receiver: 'tocsin', group_by: ['alertname'], group_wait: '0s', group_interval: '1s' },
    receivers: [{ name: 'tocsin', webhook_configs: [webhook] }],
  };
  alertmanager = spawn(
    program,
    [
      `--config.file=${tocsin.site.write('alertmanager.yml', stringify(config))}`,
      `--storage.path=${tocsin.site.dir}/alertmanager`,
      `--web.listen-address=${address}`,
      '--cluster.listen-address=',
    ],
    { stdio: 'ignore' },
  );
  await until('Alertmanager', () =>
    fetch(`http://${address}/-/ready`).then(
      ({ ok }) => ok,
      () => false,
    ),
  );
}
async function stopAlertmanager() {
  if (alertmanager?.kill()) await once(alertmanager, 'exit');
}
afterAll(async () => {
  await stopAlertmanager();
  await Promise.all([tocsin, gateway, slack].map((each) => each?.close()));
});

test('a real alert is triaged, escalated with the weak service named, and resolved', async () => {
  const labels = { alertname: 'HighErrorRate', team: 'payments', severity: 'critical' };
  await push(labels);
  const escalation = await slack.waitFor(/ledger.*No logs for the last hour/);
  expect(escalation.body).toMatch(/0\.41 is below 0\.75/);
  expect(escalation).toMatchObject({ thread_ts: slack.cards[0].ts, notified: [expect.stringContaining('S0ONCALL')] });
  expect(slack.cards[0].notified).toEqual([]);
  expect(gateway.calls.map(({ agent }) => agent).sort()).toEqual(['deploys', 'topology', 'triage', 'triage', 'triage']);

  await push(labels, { endsAt: new Date().toISOString() });
  await until('a green card', () => slack.cards[0].body.includes('large_green_circle'));
  expect(await tocsin.all('runs')).toMatchObject([{ status: 'escalated' }]);
  expect(slack.violations).toEqual([]);
});

test('the shipped fan-out pipeline escalates, and Silence makes a silence that holds the alert', async () => {
  await push({ alertname: 'QueueDown', scope: 'multi-service', broker: 'mq.1' });
  await slack.waitFor(/triage-services[^]*ledger/);
  const card = slack.cards.find(({ body }) => body.includes('QueueDown'));
  await slack.click(
    card,
    card.buttons.find((label) => label.includes('Silence')),
    'U0ANA',
  );
  const alerts = await (await fetch(`http://${address}/api/v2/alerts`)).json();
  expect(alerts).toMatchObject([{ labels: { alertname: 'QueueDown' }, status: { state: 'suppressed' } }]);
});

const incidentOf = async (title) => {
  const { id } = await until(title, async () => (await tocsin.all('incidents')).find((each) => each.title === title));
  return () => tocsin.get(`/api/incidents/${id}`);
};

test('an alert that is posted with only an end, and then ended early, resolves', async () => {
  const labels = { alertname: 'BackupLate' };
  await push(labels, { endsAt: new Date(Date.now() + 3_600_000).toISOString() });
  const incident = await incidentOf('BackupLate');
  await push(labels, { endsAt: new Date().toISOString() });
  expect(await until('its resolve', async () => (await incident()).status === 'resolved')).toBe(true);
});

/** Fires an alert and silences it; a second one in its group then comes and goes. */
async function fireAndSilence(alertname) {
  const [labels, other] = ['db-0.eu/"main"', 'db-1'].map((instance) => ({ alertname, instance, job: 'db:9187/x' }));
  await push(labels);
  const incident = await incidentOf(alertname);
  await slack.click(await slack.waitFor(`Firing: ${alertname}`), 'Silence', 'U0ANA');
  await push(other);
  await until('the second alert', async () => (await incident()).alerts.length === 2);
  await push(other, { endsAt: new Date().toISOString() });
  await until('nothing to be reported', async () => (await incident()).unreported);
  return { labels, incident };
}

test('a silenced alert keeps its incident open until it ends, which only the API tells', async () => {
  const lasting = await fireAndSilence('ReplicaLag');
  await slack.waitFor('No longer reported: ReplicaLag');
  const ending = await fireAndSilence('CacheCold');
  await push(ending.labels, { endsAt: new Date().toISOString() });
  await until('the second incident to resolve', async () => (await ending.incident()).status === 'resolved');
  expect(await lasting.incident()).toMatchObject({ status: 'open', unreported: true });
});

test("a silence made in Alertmanager neither keeps an outage's next critical incident quiet nor its first open", async () => {
  const [noisy, second] = ['LinkFlaps', 'SiteDown'].map((alertname) => ({
    alertname,
    team: 'edge',
    site: 'ams',
    severity: 'critical',
  }));
  const calls = () => slack.messages.filter(({ notified }) => notified.includes('S0EDGE'));
  await push(noisy);
  await until('the first call', () => calls().length === 1);
  const [startsAt, endsAt] = [0, 3_600_000].map((ms) => new Date(Date.now() + ms).toISOString());
  const matchers = [{ name: 'alertname', value: 'LinkFlaps', isRegex: false }];
  await fetch(`http://${address}/api/v2/silences`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ matchers, startsAt, endsAt, createdBy: 'ana', comment: 'Known.' }),
  });
  await push(second);
  await until('the second call', () => calls()[1]?.body.includes('Escalated: SiteDown'));
  const incident = await incidentOf('LinkFlaps');
  await push(noisy, { endsAt: new Date().toISOString() });
  await until('its resolve', async () => (await incident()).status === 'resolved');
});

test("neither a restart that empties Alertmanager nor another sender's silence passes for recovery", async () => {
  const [theirs, other] = ['a', 'b'].map((instance) => ({ alertname: 'Elsewhere', instance }));
  const startsAt = new Date().toISOString();
  await tocsin.send(group('theirs', [firing(theirs, { startsAt }), firing(other, { startsAt })]));
  await tocsin.send(group('theirs', [resolved(other)]));
  const { incident } = await fireAndSilence('DiskSlow');
  expect(tocsin.output()).not.toContain('just restarted');
  await stopAlertmanager();
  await startAlertmanager();
  await until('a question after the restart', () => tocsin.output().includes('just restarted'));
  expect([await incident(), await (await incidentOf('Elsewhere'))()]).toMatchObject([
    { status: 'open' },
    { status: 'open' },
  ]);
});

test('promtool accepts the metrics, the rules and the dashboard, and they name only metrics that exist', async () => {
  const promtool = (args, input) =>
    spawnSync(requireProgram('promtool', 'prometheus'), args, { input, encoding: 'utf8' });
  const { body: metrics } = await tocsin.request('GET', '/metrics');
  expect(promtool(['check', 'metrics'], metrics)).toMatchObject({ status: 0, stderr: '' });

  const [rules, dashboard] = ['tocsin-rules.yaml', 'grafana-dashboard.json'].map((file) =>
    readFileSync(`deploy/${file}`, 'utf8'),
  );
  const queries = JSON.parse(dashboard).panels.flatMap(({ targets }) =>
    targets.map(({ expr }) => expr.replaceAll('$__rate_interval', '5m')),
  );
  const asRules = stringify({
    groups: [{ name: 'panels', rules: queries.map((expr, n) => ({ record: `panel${n}`, expr })) }],
  });
  expect(
    promtool(['check', 'rules', 'deploy/tocsin-rules.yaml', tocsin.site.write('panels.yml', asRules)]).status,
  ).toBe(0);
  expect(
    (rules + dashboard).match(/tocsin_\w+/g).filter((name) => !new RegExp(`^${name}[ {]`, 'm').test(metrics)),
  ).toEqual([]);
});
