// One outage, for the console to show: three services are triaged, and a roll-back waits for a person.
import { firing, group } from '../support/alerts.js';

const agent = (name) => ({ executor: 'gateway', executor_config: { agent: name } });

export const CHECKOUT = {
  description: 'Triage each affected service, then ask before rolling back.',
  trigger: { match: { team: 'payments' } },
  steps: [
    { name: 'find-services', ...agent('topology'), prompt_template: 'Which services does this touch? {{ summary }}' },
    {
      parallel: {
        name: 'evidence',
        join: 'weighted_average',
        steps: [
          { name: 'recent-deploys', ...agent('deploys'), prompt_template: 'What changed lately?' },
          { name: 'dashboards', ...agent('metrics'), weight: 2, prompt_template: 'Read the graphs.' },
        ],
      },
    },
    {
      fan_out: {
        name: 'per-service',
        over: 'steps.find_services.services',
        as: 'service',
        max_items: 1000,
        confidence_threshold: 0.7,
        ...agent('triage'),
        on_error: 'retry',
        retry_delay_seconds: 0,
        prompt_template: 'Triage {{ service }}: {{ summary }}',
        verifier: { ...agent('sceptic'), trigger: { confidence_below: 0.8 } },
      },
    },
    { name: 'sign-off', executor: 'human', prompt_template: 'Roll back {{ labels.service }}? {{ summary }}' },
    {
      name: 'roll-back',
      executor: 'http',
      executor_config: {
        method: 'POST',
        url: '${DEPLOY_URL}/rollback/{{ labels.service }}',
        headers: { Authorization: 'Bearer ${DEPLOY_TOKEN}' },
        json: { reason: '{{ summary }}' },
      },
    },
  ],
};

export const DEPLOY_TOKEN = 'deploy-secret-token';

const FINDINGS = {
  checkout: [0.92, 'Errors began with release 4.18.0, and every failing pod runs it.'],
  cart: [0.86, 'Healthy. Its timeouts are all calls to checkout.'],
  ledger: [0.74, 'Write latency has tripled; perhaps the retries from checkout.'],
};

/** The agents' answers. With "12%" in the alert's summary, the verifier does not believe the ledger's triage. */
export function answerOf(agentName, prompt, services = Object.keys(FINDINGS)) {
  const say = (confidence, summary, more = {}) => ({ confidence, summary, ...more });
  switch (agentName) {
    case 'topology':
      return say(0.95, `The errors reach ${services.length} services.`, { services });
    case 'deploys':
      return say(0.9, 'checkout 4.18.0 went out six minutes before the alert.');
    case 'metrics':
      return say(0.84, '5xx rose from 0.1% to 12% in one step.');
    case 'sceptic':
      return prompt.includes('12%')
        ? say(0.41, 'The latency rose 20 minutes before the release, so retries cannot explain it.')
        : say(0.8, 'The evidence fits.');
    default:
      return say(...(FINDINGS[/Triage ([^:]+):/.exec(prompt)[1]] ?? [0.9, 'Healthy.']));
  }
}

export function outage(name, summary = 'checkout is failing', more = {}) {
  const labels = { alertname: name, team: 'payments', service: 'checkout', severity: 'critical' };
  return group(name, [firing(labels, { annotations: { summary }, ...more })]);
}
