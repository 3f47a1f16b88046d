import { afterAll, beforeAll, expect, test } from '@jest/globals';
import Ajv from 'ajv';
import { firing, group } from '../support/alerts.js';
import { startGateway } from '../support/gateway.js';
import { startTarget } from '../support/target.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';

const PIPELINE = `
trigger: {}
steps:
  - fan_out: { name: each, over: [a, b], executor: gateway, executor_config: { agent: x }, prompt_template: "{{ summary }}" }
  - { name: sign-off, executor: human, prompt_template: Go? }
  - { name: after, executor: gateway, executor_config: { agent: x }, prompt_template: Go. }
`;

let gateway, collector, tocsin, receipt, approval;

beforeAll(async () => {
  [gateway, collector] = await Promise.all([startGateway(), startTarget(() => ({ body: {} }))]);
  tocsin = await startTocsin({
    pipelines: { triage: PIPELINE },
    config: { executors: { gateway: { url: gateway.url } } },
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, OTEL_BSP_SCHEDULE_DELAY: '20', OTEL_SERVICE_NAME: 'tocsin-eu' },
  });
  [receipt] = await tocsin.send(group('g', [firing({ alertname: 'PrivateWords' })]));
  [approval] = await tocsin.pendingApprovals();
  await until('the run to wait', async () => (await tocsin.get(`/api/runs/${receipt.run_id}`)).status === 'waiting');
  await tocsin.post(`/api/approvals/${approval.id}`, { decision: 'approve' });
  await tocsin.ended(receipt.run_id);
});
afterAll(() => Promise.all([tocsin.close(), gateway.close(), collector.close()]));

test('anyone may read the metrics, which count each step once and hold no alert text', async () => {
  const { body } = await tocsin.request('GET', '/metrics');
  expect(body.split('\n')).toEqual(
    expect.arrayContaining([
      'tocsin_webhook_requests_total{code="202"} 1',
      'tocsin_intake_decisions_total{decision="opened"} 1',
      'tocsin_runs_ended_total{pipeline="triage",status="completed"} 1',
      'tocsin_steps_ended_total{pipeline="triage",step="each/*",status="completed"} 2',
      'tocsin_steps_ended_total{pipeline="triage",step="sign-off",status="completed"} 1',
      'tocsin_step_confidence_sum{pipeline="triage",step="each"} 0.9',
      expect.stringMatching(/^tocsin_tokens_total.*step="each\/\*".*scripted.*"input"} 40$/),
      'tocsin_reload_successful 1',
      'tocsin_outbox_depth 0',
    ]),
  );
  expect(body).not.toContain('PrivateWords');
});

test('the counters that the alert rules read begin at zero, so that Prometheus sees their first rise', async () => {
  const { body } = await tocsin.request('GET', '/metrics');
  expect(body.split('\n')).toEqual(
    expect.arrayContaining([
      'tocsin_runs_ended_total{pipeline="triage",status="failed"} 0',
      'tocsin_webhook_requests_total{code="415"} 0',
      'tocsin_webhook_requests_total{code="500"} 0',
    ]),
  );
});

test('a run is one trace across its wait, and gateways are told their parent span', async () => {
  const exported = () => collector.requests.flatMap(({ body }) => JSON.parse(body).resourceSpans);
  const spans = () => exported().flatMap(({ scopeSpans }) => scopeSpans[0].spans);
  await until('the run to be exported', () => spans().some(({ name }) => name === 'run triage'));
  const nameOf = (id) => spans().find(({ spanId }) => spanId === id)?.name;
  expect(
    spans()
      .map(({ name, parentSpanId }) => [name, nameOf(parentSpanId)])
      .sort(),
  ).toEqual([
    ['after', 'run triage'],
    ['each', 'run triage'],
    ['each/*', 'each'],
    ['each/*', 'each'],
    ['run triage', undefined],
    ['sign-off', 'run triage'],
  ]);
  const parents = gateway.calls.map(({ traceparent }) => traceparent.split('-'));
  expect(new Set([...spans().map(({ traceId }) => traceId), ...parents.map(([, traceId]) => traceId)]).size).toBe(1);
  expect(parents.map(([, , spanId]) => nameOf(spanId))).toEqual(['each/*', 'each/*', 'after']);
  expect(JSON.stringify(exported())).toContain('tocsin-eu');
  expect(JSON.stringify(exported())).not.toContain('PrivateWords');
});

test('the API answers as its OpenAPI description says', async () => {
  const { body: description } = await tocsin.request('GET', '/openapi.json');
  const ajv = new Ajv();
  const ids = { runs: receipt.run_id, incidents: receipt.id, approvals: approval.id };
  const gets = Object.entries(description.paths).filter(
    ([path, { get }]) => get?.responses[200].content?.['application/json'] && path.startsWith('/api/'),
  );
  expect(gets).toHaveLength(12);
  for (const [path, { get }] of gets) {
    const schema = { ...get.responses[200].content['application/json'].schema, components: description.components };
    ajv.validate(schema, await tocsin.get(path.replace('{id}', ids[path.split('/')[2]])));
    expect([path, ajv.errors]).toEqual([path, null]);
    expect(ajv.validate(schema, {})).toBe(false);
  }
});
