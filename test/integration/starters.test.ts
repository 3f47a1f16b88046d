import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { firing, group } from '../support/alerts.js';
import { startPrometheus } from '../support/prometheus.js';
import { startSlack } from '../support/slack.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { use } from '../support/use.js';

test('with only PROMETHEUS_URL, the triage starter posts what moved in the cluster of the alert', async () => {
  const now = Math.floor(Date.now() / 1000);
  const began = now - 300;
  const times = Array.from({ length: 240 }, (_, at) => now - 3600 + at * 15);
  const memory = (cluster, pod, growth) => ({
    name: 'container_memory_working_set_bytes',
    labels: { cluster, namespace: 'shop', pod },
    points: times.map((time, at) => [time, (1e8 + (at % 3) * 1e5) * (time >= began ? growth : 1)]),
  });
  const history = [memory('eu', 'cart-1', 5), memory('eu', 'search-1', 1), memory('us', 'billing-1', 50)];
  const [prometheus, slack] = await Promise.all([use(startPrometheus({ history })), use(startSlack())]);
  const { sources, providers, agents } = parse(readFileSync('config/tocsin.yaml', 'utf8'));
  const tocsin = await use(
    startTocsin({
      pipelines: { triage: readFileSync('pipelines/triage.yaml', 'utf8') },
      config: { sources, providers, agents, slack: slack.config },
      env: { PROMETHEUS_URL: prometheus.url },
    }),
  );
  const run = async (labels) => {
    const alert = firing({ alertname: 'Slow', ...labels }, { startsAt: new Date(began * 1000).toISOString() });
    return tocsin.ended((await tocsin.send(group(JSON.stringify(labels), [alert])))[0].run_id);
  };

  const { step_statuses } = await run({ cluster: 'eu', namespace: 'shop' });
  expect(step_statuses).toEqual({ cluster: 'skipped', runbook: 'skipped', moved: 'completed', 'first-look': 'failed' });
  await until('the suspect on the card', () => slack.cards[0]?.body.includes('cart-1'));
  expect(JSON.stringify(slack.messages)).not.toContain('billing');
  // A label stays one value in the selector, and having no series is no error.
  expect((await run({ job: 'node"} or {job="x', cluster: 'eu (old' })).step_statuses.moved).toBe('completed');
}, 90_000);
