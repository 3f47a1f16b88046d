// The built service with something to act on, a pager and Slack.
import { afterEach } from '@jest/globals';
import { firing, group, resolved } from '../../support/alerts.js';
import { startSlack } from '../../support/slack.js';
import { startTarget } from '../../support/target.js';
import { startTocsin } from '../../support/tocsin.js';
import { until } from '../../support/until.js';

export const ONCALL = 'S0ONCALL';

export const ask = (keys = {}) => ({ name: 'ask', executor: 'human', prompt_template: 'Go ahead?', ...keys });
export const request = (method, name, path, keys = {}) => ({
  name,
  executor: 'http',
  executor_config: { method, url: `\${OPS_URL}${path}` },
  ...keys,
});
export const restart = (service = 'labels.service', keys = {}) =>
  request('POST', 'restart', `/restart/{{ ${service} }}`, keys);
export const perService = (steps) => ({
  fan_out: { name: 'each', over: "alerts | map(attribute='labels.service') | sort", as: 'service', steps },
});

const closers = [];
afterEach(async () => {
  for (const close of closers.splice(0).reverse()) await close();
});

export function closing(server) {
  closers.push(() => server.close());
  return server;
}

/** An alert goes to the pipeline that its `alertname` names. */
export async function startRig(pipelines, config = {}) {
  const [ops, pager, slack] = (await Promise.all([startTarget(), startTarget(), startSlack()])).map(closing);
  const env = { OPS_URL: ops.url, OPS_TOKEN: 'first-made-up-token' };
  const routed = Object.entries(pipelines).map(([alertname, steps]) => [
    alertname,
    { trigger: { match: { alertname } }, steps },
  ]);
  const tocsin = closing(
    await startTocsin({
      env,
      pipelines: Object.fromEntries(routed),
      config: {
        slack: { ...slack.httpConfig, mention: [ONCALL] },
        notifications: { escalate: { channel: 'webhook', config: { url: pager.url } } },
        ...config,
      },
    }),
  );
  const labelsOf = (alertname, alert) => ({ alertname, ...(typeof alert === 'string' ? { service: alert } : alert) });
  return {
    ...{ tocsin, ops, pager, slack, env, labelsOf },
    /** Each alert is a service's name, or labels. Resolves to the receipt. */
    async report(alertname, { fires = [], ended = [], key = alertname, ...more }) {
      const alerts = [
        ...fires.map((alert) => firing(labelsOf(alertname, alert))),
        ...ended.map((alert) => resolved(labelsOf(alertname, alert))),
      ];
      return (await tocsin.send(group(key, alerts, more)))[0];
    },
    approvalsOf: (runId, count = 1) =>
      until(`${count} approvals of the run`, async () => {
        const own = (await tocsin.all('approvals', 'status=pending')).filter(({ run_id }) => run_id === runId);
        return own.length >= count && own.sort((a, b) => a.step.localeCompare(b.step));
      }),
    approve: ({ id }) => tocsin.post(`/api/approvals/${id}`, { decision: 'approve' }),
    actions: () => ops.requests.filter(({ method }) => method !== 'GET').map(({ method, url }) => `${method} ${url}`),
    /** Makes requests to this path wait. Gives a function that waits for one, and then lets it have the answer. */
    hold(path) {
      const { answer } = ops;
      let open;
      const gate = new Promise((resolve) => (open = resolve));
      ops.answer = (each) => (each.url === path ? gate : answer(each));
      const reached = () => until(`a request to ${path}`, () => ops.requests.some(({ url }) => url === path));
      return { reached, release: (reply = {}) => open(reply) };
    },
  };
}
