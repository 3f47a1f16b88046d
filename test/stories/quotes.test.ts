import { resolve } from 'node:path';
import { expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import { firing, group } from '../support/alerts.js';
import { OPERATOR_TOKEN } from '../support/client.js';
import { startGateway } from '../support/gateway.js';
import { answer, startProvider, useTool } from '../support/provider.js';
import { createSite } from '../support/site.js';
import { startSlack } from '../support/slack.js';
import { runCommand, startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { closeAfterEach, use } from '../support/use.js';

closeAfterEach();

const LINE = 'FATAL <!channel> cannot reach postgres://app:hunter2hunter2@db';
const MADE_UP = 'FATAL disk is full';
const OPS = { command: process.execPath, args: [resolve('test/executors/agent/ops-server.mjs'), 'ops.log'] };
const trigger = { match: { alertname: 'Down' } };
const ask = (executor, keys) => ({
  name: 'diagnose',
  executor,
  executor_config: { agent: 'sre' },
  prompt_template: 'Why?',
  ...keys,
});
const fire = async (tocsin, pod) => (await tocsin.send(group(pod, [firing({ alertname: 'Down', pod })])))[0].run_id;

async function consolePage(tocsin, path) {
  const body = new URLSearchParams({ token: OPERATOR_TOKEN });
  const signedIn = await fetch(`${tocsin.url}/sign-in`, { method: 'POST', redirect: 'manual', body });
  return (await tocsin.request('GET', path, { headers: { cookie: signedIn.headers.get('set-cookie').split(';')[0] } }))
    .body;
}

test('a made-up quote is asked for again, and the true one is shown wherever people decide, also after a crash', async () => {
  const slack = await use(startSlack());
  const provider = await use(
    startProvider(({ prompt, results: [seen] }) =>
      seen
        ? answer(0.9, 'No database.', { quotes: [prompt.includes(MADE_UP) ? seen : MADE_UP] })
        : useTool('ops__logs', { then: 'decode', text: btoa(LINE) }),
    ),
  );
  const config = {
    slack: slack.socketConfig,
    providers: { main: { type: 'openai_compatible', base_url: provider.url } },
    agents: { sre: { model: 'main/local', tools: ['ops/logs'] } },
    mcp_servers: { ops: OPS },
  };
  const approval = {
    name: 'ok',
    executor: 'human',
    prompt_template: 'It called {{ steps.diagnose.tool_calls[0].name }}.',
  };
  const tocsin = await use(startTocsin({ config, pipelines: { down: { trigger, steps: [ask('agent'), approval] } } }));
  const run = await fire(tocsin, 'a');
  const [{ id, prompt, quotes }] = await tocsin.pendingApprovals();
  expect(provider.requests[0].prompt).toContain('Also give "quotes"');
  expect([prompt, quotes]).toEqual([
    'It called ops/logs.',
    [{ text: LINE.replace('hunter2hunter2', '[redacted]'), source: 'ops/logs' }],
  ]);

  const request = await slack.waitFor('Approval needed');
  await until('the quote on the card', () => slack.cards.some(({ body }) => body.includes('cannot reach')));
  const pages = await Promise.all([`/runs/${run}`, `/approvals/${id}`].map((path) => consolePage(tocsin, path)));
  for (const text of [request.body, slack.cards[0].body, ...pages]) {
    expect(text).toMatch(/ops\/logs \(checked quote\)[^]*FATAL &lt;.*cannot reach postgres/);
    expect(text).not.toMatch(/hunter2|<!channel>/);
  }

  await tocsin.kill();
  await tocsin.start();
  await tocsin.post(`/api/approvals/${id}`, { decision: 'approve' });
  expect(await tocsin.ended(run)).toMatchObject({ status: 'completed', steps: [{ attempts: 2, quotes }, {}] });
  expect(provider.requests).toHaveLength(4);
});

test("a gateway agent is grounded by its own long result or by a tool step's, and not by its own say-so", async () => {
  const [own, earlier] = ['panic: nil map in worker 7', 'lock held by job 12'];
  const filler = 'a line of no interest\n'.repeat(2000);
  const gateway = await use(
    startGateway({
      answer(call) {
        const [pod] = /^\w+/.exec(call.message);
        if (pod === 'own') call.tool('exec', { command: 'logs' }, `${filler}${own}\n${filler}`);
        return { confidence: 0.95, summary: 'Found it.', quotes: { own: [own], earlier: [earlier], none: [] }[pod] };
      },
    }),
  );
  const look = {
    name: 'look',
    executor: 'tool',
    executor_config: { tool: 'ops/logs', input: { then: 'decode', text: btoa(earlier) } },
  };
  const steps = [
    look,
    ask('gateway', { grounding: 'required', prompt_template: '{{ labels.pod }}: {{ steps.look.text }}' }),
  ];
  const config = { executors: { gateway: { url: gateway.url } }, mcp_servers: { ops: OPS } };
  const tocsin = await use(startTocsin({ config, pipelines: { down: { trigger, steps } } }));
  const runs = await Promise.all(['own', 'earlier', 'none'].map(async (pod) => tocsin.ended(await fire(tocsin, pod))));
  expect(runs).toMatchObject([
    { status: 'completed', steps: [{}, { quotes: [{ text: own, source: 'exec' }] }] },
    { status: 'completed', steps: [{}, { quotes: [{ text: earlier, source: 'ops/logs' }] }] },
    { status: 'escalated', ended_by: { reason: expect.stringContaining('grounding: required') } },
  ]);
  expect(JSON.stringify(runs[0].steps[1].tool_calls)).not.toContain(own);
  expect(gateway.calls[0].message).toContain('Also give "quotes"');
});

test('a pipeline test scripts tool calls, and quotes are held to them', async () => {
  const scripted = (quote, status) => ({
    name: status,
    script: {
      diagnose: {
        tool_calls: [{ name: 'k8s/logs', result: 'out of memory' }],
        answer: { confidence: 0.9, summary: 'Memory.', quotes: [quote] },
      },
    },
    expect: { status, prompts: { diagnose: { lacks: 'Also give' } } },
  });
  const tests = {
    alert: { labels: { alertname: 'Down' } },
    tests: [scripted('out of memory', 'completed'), scripted(MADE_UP, 'escalated')],
  };
  const guardrail = { expect: "'k8s/logs' in output.tool_calls | map(attribute='name')" };
  const pipelines = { down: { trigger, steps: [ask('gateway', { grounding: 'required', guardrail })] } };
  const site = await use(createSite({ pipelines, files: { 'pipelines/down.test.yaml': stringify(tests) } }));
  expect(await runCommand(['test'], { cwd: site.dir })).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/2 (tests )?passed/),
  });
});
