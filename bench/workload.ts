import { firing, group } from '../test/support/alerts.js';
import { startGateway } from '../test/support/gateway.js';

export const CALLS_A_RUN = 10;
const SERVICES = ['checkout', 'cart', 'search', 'auth', 'ledger'];

const step = (name, agent, prompt_template) => ({
  name,
  executor: 'gateway',
  executor_config: { agent },
  prompt_template,
});

/** Lists services, runs 3 parallel checks, fans out over 5 services and decides. */
export const TRIAGE = {
  trigger: {},
  steps: [
    step('list', 'list', 'Which services does this touch? {{ summary }}'),
    {
      parallel: {
        name: 'checks',
        steps: ['deploys', 'metrics', 'logs'].map((name) => step(name, name, 'Check {{ summary }}')),
      },
    },
    { fan_out: { ...step('each', 'triage', 'Triage {{ item }}: {{ summary }}'), over: 'steps.list.services' } },
    step('decide', 'decide', 'Decide: {{ steps.each.summary }}'),
  ],
};

/** A gateway that answers at once. `reached(n)` resolves when it has been called n times in all. */
export async function startInstantGateway() {
  let waiter = { count: Infinity, resolve: () => undefined };
  const gateway = await startGateway({
    token: 'bench-token',
    record: false,
    answer({ agent }) {
      if (gateway.count >= waiter.count) waiter.resolve();
      return {
        confidence: 0.9,
        summary: `${agent} found nothing unusual.`,
        ...(agent === 'list' && { services: SERVICES }),
      };
    },
  });
  const reached = (count) =>
    new Promise((resolve, reject) => {
      waiter = { count, resolve };
      if (gateway.count >= count) resolve();
      setTimeout(() => reject(new Error(`the gateway got ${gateway.count} of ${count} calls`)), 600_000).unref();
    });
  return Object.assign(gateway, { reached });
}

export function siteFor(gateway, pipelines = { triage: TRIAGE }, config = {}) {
  return {
    pipelines,
    config: {
      executors: { gateway: { url: gateway.url, token: gateway.token, max_concurrency: 320, read_only_agents: '*' } },
      ...config,
    },
  };
}

let made = 0;

export function distinctAlert() {
  const labels = {
    alertname: 'HighErrorRate',
    env: 'prod',
    service: `service-${++made}`,
    severity: 'critical',
    team: 'payments',
  };
  return firing(labels, {
    annotations: {
      summary: `${labels.service} is failing 7.2% of requests`,
      description: 'The 5xx share has been above 5% for 5 minutes.',
      runbook_url: 'https://runbooks.example.com/high-error-rate',
    },
    generatorURL: 'https://prometheus.example.com/graph?g0.expr=up+%3D%3D+0&g0.tab=1',
    fingerprint: made.toString(16).padStart(16, '0'),
  });
}

/** A body with one alert that nobody has seen, as Alertmanager sends it. */
export function distinctBody(more = {}) {
  const alert = distinctAlert();
  const common = {
    groupLabels: { service: alert.labels.service },
    commonLabels: alert.labels,
    commonAnnotations: alert.annotations,
  };
  return JSON.stringify(group(`{}:{service="${alert.labels.service}"}`, [alert], { ...common, ...more }));
}

/** One group with as many alerts as a body may have. */
export function largestBody(status) {
  const alerts = Array.from({ length: 50_000 }, (_, n) => ({
    status,
    labels: {
      alertname: 'PodNotReady',
      severity: n % 7 ? 'warning' : 'info',
      namespace: `team-${n % 200}`,
      pod: `worker-${n}`,
    },
    annotations: { summary: `Pod worker-${n} has not been ready for 15 minutes` },
    startsAt: new Date(Date.UTC(2026, 0, 1, 3) + ((n * 7919) % 3600) * 1000).toISOString(),
    endsAt: status === 'resolved' ? '2026-01-01T04:00:00Z' : '0001-01-01T00:00:00Z',
    fingerprint: n.toString(16).padStart(16, '0'),
  }));
  return Buffer.from(JSON.stringify({ ...group('everything', alerts), status }));
}
