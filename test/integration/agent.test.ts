import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { SEVERITIES } from '../../src/alerts/severity.js';
import { firing, group, payload } from '../support/alerts.js';
import { answer, startProvider, useTool } from '../support/provider.js';
import { scratch } from '../support/scratch.js';
import { runCommand, startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';

const KEY = 'sk-test-0123456789';
const REFERENCE = resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js');

const started = [];
afterEach(async () => {
  for (const thing of started.splice(0).reverse()) await thing.close();
});

async function start(starting) {
  started.push(await starting);
  return started.at(-1);
}

/** The built server, with one pipeline that hands every alert to an agent. */
function serve(provider, prompt_template, { tools, ...config } = {}) {
  const step = { name: 'triage', executor: 'agent', executor_config: { agent: 'triage' }, prompt_template };
  return start(
    startTocsin({
      config: {
        providers: { main: { type: 'openai_compatible', base_url: provider.url, api_key: KEY } },
        agents: { triage: { model: 'main/some-model', tools } },
        ...config,
      },
      pipelines: { triage: { trigger: {}, steps: [step] } },
    }),
  );
}

test('with one API key, the shipped config and pipelines triage an alert from Grafana', async () => {
  const provider = await start(startProvider(() => answer(0.8, 'A slow disk.', { needs_person: false }), { key: KEY }));
  const { dir, remove } = scratch();
  started.push({ close: remove });
  for (const folder of ['config', 'pipelines']) cpSync(folder, join(dir, folder), { recursive: true });
  const env = { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: provider.url, TOCSIN_PORT: '0' };
  const tocsin = await start(startTocsin({ site: { dir, configFile: 'config/tocsin.yaml' }, env }));
  const token = (kind) => readFileSync(join(dir, 'data', `${kind}.token`), 'utf8').trim();

  const { body } = await tocsin.post('/webhook', payload('grafana/01-firing'), token('sender'));
  const run = await until('the run to end', async () => {
    const reply = await tocsin.request('GET', `/api/runs/${body.incidents[0].run_id}`, { token: token('operator') });
    return !['queued', 'running'].includes(reply.body.status) && reply.body;
  });
  // It is critical, so the diagnosis is handed to a person.
  expect(run).toMatchObject({
    status: 'escalated',
    ended_by: { reason: 'A slow disk.' },
    usage: { input_tokens: 100 * provider.requests.length },
  });
  expect(run.steps.filter(({ error }) => error)).toEqual([]);
  expect(provider.requests[0].prompt).toContain(JSON.parse(payload('grafana/01-firing')).alerts[0].labels.alertname);
});

test('sixty runs outlast 20 s of 429 with no escalation, and go most severe first', async () => {
  let limitEnds;
  const served = [];
  const provider = await start(
    startProvider(({ prompt }) => {
      if (Date.now() < (limitEnds ??= Date.now() + 20_000)) return { status: 429, code: 'rate_limit_exceeded' };
      served.push(prompt.split('\n')[0]);
      return answer();
    }),
  );
  const tocsin = await serve(provider, '{{ severity }}');
  const mildestFirst = SEVERITIES.toReversed().flatMap((severity) => Array(15).fill(severity));
  const runIds = [];
  for (const [n, severity] of mildestFirst.entries()) {
    const [{ run_id }] = await tocsin.send(group(`g${n}`, [firing({ alertname: `Alert${n}`, severity })]));
    runIds.push(run_id);
  }
  await until('the limit to lift', () => served.length === 60, 60_000);

  for (const id of runIds)
    expect(await tocsin.ended(id)).toMatchObject({ status: 'completed', steps: [{ attempts: 1 }] });
  // Requests that are in flight together may overtake each other.
  for (const [n, severity] of served.entries()) {
    expect(mildestFirst.toReversed().slice(Math.max(0, n - 7), n + 8)).toContain(severity);
  }
  expect(provider.mostAtOnce).toBeLessThanOrEqual(8);
  expect(provider.requests.length).toBeLessThanOrEqual(60 + 8 + 8);
}, 90_000);

test('what redact names reaches no model, API reply, log line or stored byte', async () => {
  const [email, card] = ['ada@example.com', '4111111111111111'];
  const provider = await start(
    startProvider(({ results }) =>
      results.length === 0
        ? useTool('ref__get-env')
        : answer(0.9, `Card ${card} was declined.`, { customer_email: 'bob@example.com' }),
    ),
  );
  const env = { customer_email: 'cy@example.com', NOTE: `paid with ${card}` };
  const tocsin = await serve(provider, '{{ summary }} {{ labels }} {{ alerts }}', {
    tools: ['ref/get-env'],
    mcp_servers: { ref: { command: process.execPath, args: [REFERENCE, 'stdio'], env } },
    redact: { labels: ['customer_email'], patterns: ['\\b\\d{16}\\b'] },
    log: { level: 'debug' },
  });
  const labels = { alertname: 'Declined', customer_email: email };
  const alert = firing(labels, {
    annotations: { summary: `${email} cannot pay with ${card}` },
    generatorURL: `http://prometheus.example/graph?g0.expr=${encodeURIComponent(email)}`,
  });
  const shared = { groupLabels: labels, commonLabels: labels, commonAnnotations: alert.annotations };
  const [receipt] = await tocsin.send(group(`{}:{customer_email="${email}"}`, [alert], shared));
  await tocsin.send(group('unreadable', [{ labels: [labels], note: card }]));
  const run = await tocsin.ended(receipt.run_id);
  expect(run).toMatchObject({
    status: 'completed',
    steps: [{ prompt: expect.stringContaining('[redacted] cannot pay with [redacted]') }],
  });
  expect(provider.requests[1].results[0]).toContain('paid with [redacted]');

  const incident = await tocsin.get(`/api/incidents/${receipt.id}`);
  expect(await tocsin.kill('SIGTERM')).toBe(0);
  const data = join(tocsin.site.dir, 'data');
  const places = {
    model: JSON.stringify(provider.requests.map(({ body }) => body)),
    api: JSON.stringify([run, incident]),
    log: tocsin.output(),
    disk: readdirSync(data)
      .map((name) => readFileSync(join(data, name), 'latin1'))
      .join(),
  };
  expect(places.disk).toContain('cannot pay');
  for (const [place, text] of Object.entries(places)) {
    expect([place, text.match(new RegExp(`.{0,40}((@|%40)example\\.com|${card}|${KEY})`, 'g'))]).toEqual([place, null]);
  }
});

test.each(['kubernetes', 'grafana'])('the %s example loads, and passes its tests', async (name) => {
  for (const command of ['check', 'test']) {
    expect(await runCommand([command, '--config', `examples/${name}/tocsin.yaml`])).toMatchObject({ code: 0 });
  }
});
