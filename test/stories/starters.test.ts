// The shipped pipelines, with agents that set `proceed` to false whenever they can.
import { readFileSync } from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import { firing, group } from '../support/alerts.js';
import { answer, startProvider } from '../support/provider.js';
import { startSlack } from '../support/slack.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { use } from '../support/use.js';

const FINDINGS = {
  'What was deployed': 'Nothing was deployed.',
  'What do traffic': 'Every request fails.',
  'Metrics: Every request fails.': 'Checkout is down, and no deploy did it.',
  'has 2.1% left': 'The volume is full in four hours.',
};

let slack, model, tocsin;

async function serve(...files) {
  const pipelines = Object.fromEntries(files.map((file, index) => [index, readFileSync(file, 'utf8')]));
  const config = {
    ...model.config,
    slack: { ...slack.config, mention: ['S0ONCALL'] },
  };
  return use(startTocsin({ pipelines, config }));
}

beforeAll(async () => {
  slack = await use(startSlack());
  model = await use(
    startProvider(({ prompt }) => {
      const [, finding = 'Nothing stands out.'] = Object.entries(FINDINGS).find(([cue]) => prompt.includes(cue)) ?? [];
      return answer(0.95, finding, { proceed: false, needs_person: true });
    }),
  );
  tocsin = await serve('pipelines/triage.yaml', 'pipelines/parallel-context-triage.yaml');
});

const mentionWith = (text) =>
  until(`a mention with "${text}"`, () =>
    slack.messages.find(({ body, notified }) => body.includes(text) && notified.join().includes('S0ONCALL')),
  );

const VOLUME = firing(
  { alertname: 'KubePersistentVolumeFillingUp', severity: 'warning', job: 'kubelet', service: 'kps-kubelet' },
  { annotations: { summary: 'A volume is running out of space.', description: 'data-orders-0 has 2.1% left.' } },
);

test('"nothing was deployed" does not silence a total failure', async () => {
  await tocsin.send(group('errors', [firing({ alertname: 'HighErrorRate', severity: 'critical' })]));
  expect((await mentionWith('Checkout is down, and no deploy did it.')).body).toContain('hand-over');
  expect(model.requests[0].prompt).toContain('no person is called');
});

test('needs_person wakes someone, whatever proceed says', async () => {
  await tocsin.send(group('volume', [VOLUME]));
  expect((await mentionWith('The volume is full in four hours.')).body).toContain('wake-someone');
});

test("the manifests' pipeline hands every alert over, having read its description", async () => {
  const deployed = await serve('deploy/kubernetes/pipelines/first-look.yaml');
  const [{ run_id }] = await deployed.send(group('volume', [VOLUME]));
  expect((await deployed.ended(run_id)).ended_by).toMatchObject({
    action: 'escalate',
    reason: 'The volume is full in four hours.',
  });
});
