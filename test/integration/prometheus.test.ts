// A real Prometheus scrapes a service that breaks, and a real Alertmanager tells tocsin. The model and Slack are stand-ins.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { beforeAll, expect, jest, test } from '@jest/globals';
import { stringify } from 'yaml';
import { freePort, requireProgram } from '../support/programs.js';
import { answer, startProvider } from '../support/provider.js';
import { startSlack } from '../support/slack.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { use } from '../support/use.js';
import { startAlerting } from './alerting.js';
import { run, start } from './package/programs.js';

jest.setTimeout(60_000);

const PIPELINE = `
trigger: { match: { alertname: HighErrorRate } }
steps:
  - name: triage
    executor: agent
    executor_config: { agent: triage }
    prompt_template: "{{ summary }} {{ annotations.description }}"
  - name: ask
    executor: human
    prompt_template: "Restart {{ labels.service }}? {{ steps.triage.summary }}"
  - name: restart
    executor: http
    executor_config: { method: POST, url: "\${SHOP_URL}/restart/{{ labels.service }}" }
  - name: verify
    executor: http
    executor_config: { url: "\${SHOP_URL}/health/{{ labels.service }}" }
`;

const RULE = {
  alert: 'HighErrorRate',
  expr: 'shop_error_ratio > 0.05',
  labels: { severity: 'critical' },
  annotations: {
    summary: 'Requests fail.',
    description: '{{ $value | humanizePercentage }} of the requests to {{ $labels.service }} fail.',
  },
};

let shop, slack, model, tocsin, alertmanager;

/** Services that stay broken until they are restarted. */
async function startShop(services) {
  const [broken, restarts] = [new Set(), []];
  const server = createServer(({ method, url }, response) => {
    const [, action, service] = url.split('/');
    if (action === 'metrics') {
      const lines = services.map((each) => `shop_error_ratio{service="${each}"} ${broken.has(each) ? 0.42 : 0}\n`);
      return response.writeHead(200, { 'content-type': 'text/plain; version=0.0.4' }).end(lines.join(''));
    }
    if (method === 'POST' && action === 'restart') {
      restarts.push(service);
      broken.delete(service);
    }
    response.writeHead(broken.has(service) ? 503 : 200).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  return { address: `127.0.0.1:${server.address().port}`, broken, restarts, close };
}

beforeAll(async () => {
  alertmanager = `127.0.0.1:${await freePort()}`;
  shop = await use(startShop(['cart', 'search', 'login']));
  slack = await use(startSlack());
  model = await use(startProvider(() => answer(0.9, 'Its connection pool is stuck.')));
  tocsin = await use(
    startTocsin({
      pipelines: { restart: PIPELINE },
      config: {
        ...model.config,
        slack: slack.socketConfig,
        approvals: { approvers: ['U0ANA'] },
        alertmanager: { url: `http://${alertmanager}` },
      },
      env: { SHOP_URL: `http://${shop.address}` },
    }),
  );
  await startAlerting({ tocsin, alertmanager, target: shop.address, rule: RULE, groupBy: ['alertname', 'service'] });
}, 60_000);

const amtool = (...args) =>
  run(requireProgram('amtool', 'prometheus-alertmanager'), [`--alertmanager.url=http://${alertmanager}`, ...args]);

/** Resolves to the request in Slack, and the approval behind it. */
async function breakService(service) {
  shop.broken.add(service);
  const approval = await until(
    `an approval for ${service}`,
    async () => (await tocsin.all('approvals', 'status=pending')).find((each) => each.prompt.includes(service)),
    40_000,
  );
  return { approval, request: await slack.waitFor(`Restart ${service}?`) };
}

test('a broken service is triaged, approved, restarted once, and resolved', async () => {
  const { approval, request } = await breakService('cart');
  expect(model.requests[0].prompt).toContain('42% of the requests to cart fail.');
  expect(request.body).toContain('Its connection pool is stuck.');
  expect(request.body).toContain(`${shop.address}/restart/cart`);
  await until('Alertmanager to repeat the alert', async () =>
    (await tocsin.request('GET', '/metrics')).body.match(/intake_decisions_total{decision="repeat"} [1-9]/),
  );
  expect(shop.restarts).toEqual([]);

  await slack.click(request, 'Approve', 'U0ANA');
  expect(await tocsin.ended(approval.run_id)).toMatchObject({
    status: 'completed',
    step_statuses: { triage: 'completed', ask: 'completed', restart: 'completed', verify: 'completed' },
  });
  await until('a green card', () => slack.cards[0].body.includes('large_green_circle'));
  expect(await tocsin.all('incidents')).toMatchObject([{ status: 'resolved' }]);
  expect([shop.restarts, model.requests.length, (await tocsin.all('runs')).length]).toEqual([['cart'], 1, 1]);
  expect(slack.violations).toEqual([]);
});

test('under a silence, only the service that is still broken is restarted', async () => {
  shop.restarts.length = 0;
  const asked = await Promise.all(['search', 'login'].map(breakService));
  await amtool('silence', 'add', '--author=ana', '--comment=looking', 'alertname=HighErrorRate');
  shop.broken.delete('search');
  await until(
    'the alert to end',
    async () => !(await amtool('alert', '--silenced', '-o', 'json')).includes('"search"'),
  );
  expect(await tocsin.all('approvals', 'status=pending')).toHaveLength(2);

  for (const { request } of asked) await slack.click(request, 'Approve', 'U0ANA');
  const runs = await Promise.all(asked.map(({ approval }) => tocsin.ended(approval.run_id)));
  expect(shop.restarts).toEqual(['login']);
  expect(runs.map(({ step_statuses }) => step_statuses.verify)).toEqual([undefined, 'completed']);
});

test('a Prometheus that takes tocsin for its Alertmanager is told so, in both logs', async () => {
  const { dir, write } = tocsin.site;
  const rules = write(
    'always.yml',
    stringify({ groups: [{ name: 'all', rules: [{ alert: 'Always', expr: 'vector(1)' }] }] }),
  );
  const config = {
    global: { evaluation_interval: '200ms' },
    rule_files: [rules],
    alerting: { alertmanagers: [{ static_configs: [{ targets: [new URL(tocsin.url).host] }] }] },
  };
  const direct = await use(
    start(requireProgram('prometheus', 'prometheus'), [
      `--config.file=${write('direct.yml', stringify(config))}`,
      '--web.listen-address=127.0.0.1:0',
      '--rules.alert.resend-delay=200ms',
      `--storage.tsdb.path=${dir}/direct`,
    ]),
  );
  await direct.until('its complaint', async () => direct.stderr.includes('400 tocsin is not an Alertmanager'));
  await direct.close();
  expect(tocsin.output().match(/alerts are being lost: tocsin is not an Alertmanager/g)).toHaveLength(1);
});
