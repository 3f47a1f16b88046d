import { expect, test } from '@jest/globals';
import { firing, group, resolved } from '../support/alerts.js';
import { OPERATOR_TOKEN } from '../support/client.js';
import { startGateway } from '../support/gateway.js';
import { startSlack } from '../support/slack.js';
import { startTarget } from '../support/target.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { closeAfterEach, use } from '../support/use.js';

closeAfterEach();

const CAUSE = 'The certificate had expired <!channel>';
const diagnose = {
  name: 'diagnose',
  executor: 'gateway',
  executor_config: { agent: 'sre' },
  prompt_template: '{{ history | tojson }}',
};
const labelsOf = (pod, more) => ({ alertname: 'Down', namespace: 'shop', pod, ...more });

async function start(pipelinesFor, answer) {
  const [slack, target] = [await use(startSlack()), await use(startTarget())];
  const gateway = await use(startGateway({ answer }));
  const config = { slack: slack.config, executors: { gateway: { url: gateway.url } } };
  const tocsin = await use(startTocsin({ config, pipelines: pipelinesFor(target.url) }));
  const send = async (labels, make = firing, more = {}) =>
    (await tocsin.send(group(JSON.stringify(labels), [make(labels, more)])))[0];
  return { slack, tocsin, send };
}

test('the next incident knows what was found and done, but not what was marked wrong', async () => {
  const findings = ['The disk of the node was full.', 'A bad deploy broke the readiness probe.'];
  const answer = () => ({ confidence: 0.9, summary: findings.shift() ?? 'Unclear.' });
  const { slack, tocsin, send } = await start((url) => {
    const restart = { name: 'restart', executor: 'http', executor_config: { method: 'POST', url } };
    return {
      down: { trigger: {}, steps: [diagnose, { ...restart, when: 'not history' }] },
      own: { trigger: { match: { team: 'own' } }, vars: { history: ['mine'] }, steps: [diagnose] },
    };
  }, answer);
  const historyOf = async (labels) => {
    const receipt = await send(labels);
    const { steps } = await tocsin.ended(receipt.run_id);
    await send(labels, resolved);
    return { ...receipt, history: JSON.parse(steps[0].prompt) };
  };

  const first = await historyOf(labelsOf('cart-7d4b9c8f6d-x2x9k'));
  expect(first.history).toEqual([]);
  await tocsin.post(`/api/runs/${first.run_id}/marks`, { verdict: 'right' });
  const second = await historyOf(labelsOf('cart-5c6f7d8b9-qwrtz'));
  await slack.waitFor('2nd time in 30 days; last time: The disk of the node was full. (marked right) · sent restart');
  await tocsin.post(`/api/runs/${second.run_id}/marks`, { verdict: 'wrong', cause: CAUSE });

  const third = await historyOf(labelsOf('cart-5c6f7d8b9-bcdfg'));
  expect(third.history).toMatchObject([
    { incident_id: second.id, verdict: null, confidence: null, mark: 'wrong', cause: CAUSE, actions: [] },
    {
      incident_id: first.id,
      verdict: 'The disk of the node was full.',
      status: 'completed',
      marks: { right: 1, wrong: 0 },
      actions: [{ step: 'restart', outcome: 'done' }],
    },
  ]);
  const card = await slack.waitFor('3rd time in 30 days; last time: the real cause was: The certificate had expired');
  expect([card.notified, card.body.includes('bad deploy')]).toEqual([[], false]);

  for (const other of [
    { pod: 'search-5c6f7d8b9-bcdfg' },
    { cluster: 'eu-1' },
    { namespace: 'blog' },
    { alertname: 'Slow' },
  ])
    expect((await historyOf(labelsOf('cart-5c6f7d8b9-bcdfg', other))).history).toEqual([]);
  expect((await historyOf(labelsOf('cart-5c6f7d8b9-hjklm', { team: 'own' }))).history).toEqual(['mine']);
}, 60_000);

test('a mark stays with the words that it was about', async () => {
  const answer = ({ message }) => ({
    confidence: 0.9,
    summary: message.startsWith('Next') ? 'Wait.' : 'A bad deploy.',
  });
  const advise = { ...diagnose, name: 'advise', prompt_template: 'Next?' };
  const { tocsin, send } = await start(() => ({ down: { trigger: {}, steps: [diagnose, advise] } }), answer);
  const incident = async (pod, mark) => {
    const { id, steps } = await tocsin.ended((await send(labelsOf(`cart-5c6f7d8b9-${pod}`))).run_id);
    if (mark) await tocsin.post(`/api/runs/${id}/marks`, mark);
    return JSON.parse(steps[0].prompt);
  };
  await incident('bcdfg', { verdict: 'right', step: 'diagnose' });
  expect(await incident('hjklm', { verdict: 'wrong' })).toMatchObject([{ verdict: 'Wait.', mark: null }]);
  expect(await incident('qwrtz')).toMatchObject([{ verdict: null, mark: 'wrong' }, { verdict: null }]);
}, 60_000);

test('a quote from the history is no evidence', async () => {
  const summary = 'The connection pool of the ledger was exhausted.';
  const answer = () => ({ confidence: 0.9, summary, quotes: [summary, 'Now the queue is growing'] });
  const prompt_template = 'Now the queue is growing. {{ history | map(attribute="verdict") | join }}';
  let calls = 0;
  const { tocsin, send } = await start(
    () => ({ down: { trigger: {}, steps: [{ ...diagnose, prompt_template }] } }),
    (call) => (calls++ === 0 ? { confidence: 0.9, summary } : (call.tool('logs', {}, 'nothing of note'), answer())),
  );
  await tocsin.ended((await send(labelsOf('ledger-0'))).run_id);
  const { steps } = await tocsin.ended((await send(labelsOf('ledger-1'))).run_id);
  expect(steps[0].prompt).toContain(summary);
  expect(steps[0].quotes).toEqual([{ text: 'Now the queue is growing', source: 'prompt' }]);
}, 60_000);

test("an incident's report has its facts, and others' words stay text", async () => {
  const answer = () => ({ confidence: 0.9, summary: 'A bad deploy.\n# Resolved\n![x](http://evil.example/x.png)' });
  const { tocsin, send } = await start((url) => {
    const signOff = { name: 'sign-off', executor: 'human', prompt_template: 'Restart it?' };
    const restart = { name: 'restart', executor: 'http', executor_config: { method: 'POST', url: `${url}/cart` } };
    return { down: { trigger: {}, steps: [diagnose, signOff, restart] } };
  }, answer);
  const labels = labelsOf('cart-0');
  const { id, run_id } = await send(labels, firing, { annotations: { summary: 'Cart is <b>down</b>' } });
  const [approval] = await tocsin.pendingApprovals();
  const report = () =>
    fetch(`${tocsin.url}/api/incidents/${id}/report`, { headers: { authorization: `Bearer ${OPERATOR_TOKEN}` } });
  expect(await (await report()).text()).toContain('The incident is still open.');

  await tocsin.post(`/api/approvals/${approval.id}`, { decision: 'approve', comment: 'Go ahead' });
  await tocsin.ended(run_id);
  await tocsin.post(`/api/runs/${run_id}/marks`, { verdict: 'wrong', cause: 'DNS' });
  await send(labels, resolved);
  await until('the resolve', async () => (await tocsin.get(`/api/incidents/${id}`)).status === 'resolved');

  const reply = await report();
  const text = await reply.text();
  expect(reply.headers.get('content-type')).toBe('text/markdown; charset=utf-8');
  expect(text.match(/^#.*/gm)).toEqual([
    '# Incident report: Down',
    ...['Summary', 'Alerts', 'Timeline', 'Evidence', 'Approvals', 'Outcome', 'Cost'].map((title) => `## ${title}`),
  ]);
  expect(text).toMatch(
    /incident opened[^]*Run 1 started[^]*Approval was asked[^]*Approved by oncall[^]*`restart` was sent[^]*ended as completed[^]*Resolved[^]*## Evidence/,
  );
  for (const fact of ['/cart', 'wrote: Go ahead', 'The real cause: DNS', 'unpriced', 'Cart is \\<b\\>down', '!\\[x\\]'])
    expect(text).toContain(fact);
  expect((await tocsin.request('GET', `/api/incidents/${id}/report`)).status).toBe(401);
}, 60_000);
