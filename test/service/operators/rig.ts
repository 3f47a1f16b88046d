import { afterEach, beforeEach } from '@jest/globals';
import { firing, group } from '../../support/alerts.js';
import { startService } from '../../support/app.js';
import { OPERATOR_TOKEN, SENDER_TOKEN } from '../../support/client.js';
import { startTarget } from '../../support/target.js';

export const a = { alertname: 'Down', service: 'a' };
export const b = { alertname: 'Down', service: 'b' };
export const APPROVE = { decision: 'approve' };
export const SECRET = 'deploy-key-0123456789';
const auth = {
  senders: [{ name: 'prometheus', token: SENDER_TOKEN }],
  operators: [
    { name: 'oncall', token: OPERATOR_TOKEN, slack_user: 'U0ONCALL' },
    { name: 'oncall-cli', token: 'same-person-token', slack_user: 'U0ONCALL' },
    { name: 'lead', token: 'lead-operator-token' },
    { name: 'intern', token: 'intern-operator-token' },
  ],
};

export const ask = (config = {}, more = {}) => ({
  name: 'ask',
  executor: 'human',
  executor_config: config,
  prompt_template: 'Go?',
  ...more,
});
export const restart = (name = 'restart', service = 'labels.service') => ({
  name,
  executor: 'http',
  executor_config: { method: 'POST', url: `\${TARGET}/${name}/{{ ${service} }}`, headers: { 'x-key': '${KEY}' } },
});
export const read = (name) => ({ name, executor: 'http', executor_config: { url: `\${TARGET}/${name}` } });
export const perService = (config) => ({
  fan_out: {
    name: 'each',
    over: "alerts | map(attribute='labels.service') | sort",
    steps: [ask(config), restart('restart', 'item')],
  },
});

export let tocsin;
export let target;
export const sent = () => target.requests.map(({ url }) => url);
export const decide = (approval, body = APPROVE, token = undefined) =>
  tocsin.post(`/api/approvals/${approval.id}`, body, token);

export async function start(steps, config = {}) {
  const env = { TARGET: target.url, KEY: SECRET };
  tocsin = await startService({ pipelines: { fix: { trigger: {}, steps } }, config: { auth, ...config }, env });
}
export async function fire(...labels) {
  return (
    await tocsin.send(
      group(
        'g',
        labels.map((set) => firing(set)),
      ),
    )
  )[0];
}
/** Makes the target sit on its requests until the returned function is called. */
export function holdTarget() {
  let release;
  const gate = new Promise((resolve) => (release = () => resolve({})));
  target.answer = () => gate;
  return release;
}
beforeEach(async () => (target = await startTarget()));
afterEach(async () => (await target.close(), await tocsin.close()));
