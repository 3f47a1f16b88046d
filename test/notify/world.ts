// The whole service and a Slack stand-in on one virtual clock.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { afterEach, jest } from '@jest/globals';
import { VirtualClock } from '../../src/base/virtual-clock.js';
import { firing, group, resolved } from '../support/alerts.js';
import { startService } from '../support/app.js';
import { sites } from '../support/site.js';
import { startSlack } from '../support/slack.js';
import { startTarget } from '../support/target.js';

export const PUBLIC_URL = 'https://tocsin.example.com';
export const ONCALL = 'S0ONCALL';

/** Its answer comes from the alert: `score` is a label, and `finding` an annotation. */
function agent({ context: { labels, annotations, item } }) {
  if (labels.score === 'error') throw new Error('the agent is down');
  const confidence = Number(labels[`score_${item}`] ?? labels.score ?? 0.9);
  return { confidence, summary: annotations.finding ?? `looked at ${item ?? labels.alertname}` };
}

export const triage = {
  name: 'triage',
  executor: 'gateway',
  executor_config: { agent: 'triage' },
  prompt_template: 'What is wrong?',
};
export const signOff = (settings = {}) => ({
  name: 'sign-off',
  executor: 'human',
  executor_config: settings,
  prompt_template: 'Restart {{ labels.alertname }}? {{ annotations.question }}',
});
export const restart = {
  name: 'restart',
  executor: 'http',
  executor_config: { method: 'POST', url: '${TARGET_URL}/restart', json: { why: '{{ summary }}' } },
};

/** Real time, which bounds only a failure: a storm takes many times as long on a busy machine. */
const PATIENCE_MS = 60_000;
jest.setTimeout(2 * PATIENCE_MS);

const closers = [];
afterEach(async () => {
  for (const close of closers.splice(0).reverse()) await close();
});

/**
 * An alert with the label `p: NAME` goes to the pipeline NAME; the default is `triage`. `clicks` is `socket` or `http`,
 * and `slack: null` leaves Slack unconfigured. `config` may be a function of the webhook target's URL.
 */
export async function startWorld({
  pipelines = {},
  config = {},
  clicks,
  slack: workspace = {},
  env = {},
  executors = {},
  before,
} = {}) {
  const clock = new VirtualClock();
  const slack = await startSlack({ clock, ...workspace });
  const target = await startTarget();
  closers.push(() => Promise.all([slack.close(), target.close()]));
  before?.(slack);
  const named = Object.entries({ triage: { steps: [triage] }, ...pipelines });
  const connection = workspace && (clicks ? slack[`${clicks}Config`] : slack.config);
  const tocsin = await startService({
    clock,
    env: { TARGET_URL: target.url, ...(typeof env === 'function' ? env(target.url) : env) },
    executors: { gateway: agent, ...executors },
    pipelines: Object.fromEntries(named.map(([p, pipeline]) => [p, { trigger: { match: { p } }, ...pipeline }])),
    config: {
      server: { public_url: PUBLIC_URL },
      executors: { gateway: {} },
      ...config,
      slack: { ...connection, mention: [ONCALL], ...config.slack },
    },
  });

  // Time moves only after enough turns of the event loop for a request on loopback to be answered.
  const tick = async (ms) => {
    for (let turn = 0; turn < 12; turn++) await nextTurn();
    clock.advance(ms);
  };
  const eventually = async (what, probe, stepMs = 250) => {
    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await tick(stepMs)) {
      const found = await probe();
      if (found) return found;
    }
    throw new Error(
      `gave up waiting for ${what}; Slack has:\n${slack.messages
        .slice(-8)
        .map(({ body }) => body)
        .join('\n--\n')}`,
    );
  };
  const stop = async () => {
    let stopped = false;
    const stopping = tocsin.app.stop().finally(() => (stopped = true));
    await eventually('the service to stop', () => stopped, 1000);
    await stopping;
  };
  closers.push(() => stop().finally(tocsin.site.remove));
  const health = () => tocsin.app.messaging.health();
  const connect = async () => {
    // No test here cuts the power, and waiting for the disk took a quarter of their time.
    if (!sites.newDatabase) await tocsin.app.service.store.execute('pragma synchronous = off', []);
    if (clicks === 'http') slack.eventsUrl = `${tocsin.app.url}/slack/events`;
    // With the clock still, so that loading the libraries takes no virtual time.
    await eventually('Slack to be tried', async () => (await health()).slack.status !== 'starting', 0);
  };
  await connect();

  const send =
    (make) =>
    async (alertname, labels = {}, annotations = undefined) => {
      const alert = make({ alertname, p: 'triage', ...labels }, annotations && { annotations });
      return (await tocsin.send(group(alertname, [alert])))[0];
    };
  return {
    ...{ clock, slack, target, tocsin, eventually, health, stop },
    fire: send(firing),
    resolve: send(resolved),
    posted: (wanted) => eventually(`${wanted} in Slack`, () => slack.find(wanted)),
    drained: () => eventually('an empty outbox', async () => (await health()).outbox.depth === 0),
    messagesOf: async ({ id }) => (await tocsin.get(`/api/incidents/${id}`)).messages,
    async pass(ms, stepMs = 250) {
      const until = clock.now() + ms;
      await eventually(`${ms} ms to pass`, () => clock.now() >= until, stepMs);
    },
    async start() {
      await tocsin.start();
      await connect();
    },
  };
}
