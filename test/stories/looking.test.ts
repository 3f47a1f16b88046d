import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { firing, group } from '../support/alerts.js';
import { startGateway } from '../support/gateway.js';
import { startOpenClaw } from '../support/openclaw.js';
import { answer, startProvider, useTool } from '../support/provider.js';
import { runCommand, startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';

const ops = (...flags) => ({
  command: process.execPath,
  args: [resolve('test/executors/agent/ops-server.mjs'), 'ops.log', ...flags],
});
const ask = (agent, more = {}) => ({
  name: agent,
  executor: 'agent',
  executor_config: { agent },
  prompt_template: `${agent}:`,
  ...more,
});

let provider, tocsin;
afterEach(() => Promise.all([tocsin.close(), provider.close()]));

/** Each pipeline takes the alerts of its own name, and each agent has the `tools` given for it. */
async function start(script, pipelines, tools, config) {
  provider = await startProvider(script);
  const mapValues = (object, make) => Object.fromEntries(Object.entries(object).map(([k, v]) => [k, make(v, k)]));
  tocsin = await startTocsin({
    pipelines: mapValues(pipelines, (pipeline, alertname) => ({ trigger: { match: { alertname } }, ...pipeline })),
    config: {
      providers: { main: { type: 'openai_compatible', base_url: provider.url } },
      agents: mapValues(tools, (listed) => ({ model: 'main/local', tools: listed })),
      ...config,
    },
  });
}
const runOf = async (alertname) =>
  tocsin.ended((await tocsin.send(group(alertname, [firing({ alertname })])))[0].run_id);

test('tools only read, also in shadow mode, whatever the model tries; and doctor says so', async () => {
  const tryAll = {
    tools: ['ops', 'safe'].flatMap((server) =>
      ['delete', 'scale', 'logs'].flatMap((tool) => useTool(`${server}__${tool}`).tools),
    ),
  };
  const shadowed = (agent) => ({ mode: 'shadow', steps: [ask(agent)] });
  await start(
    ({ results }) => (results.length > 0 ? answer() : tryAll),
    {
      ...Object.fromEntries(['star', 'named', 'vouched', 'empty'].map((agent) => [agent, shadowed(agent)])),
      acting: { steps: [ask('named', { side_effect: true })] },
    },
    { star: ['ops/*'], named: ['ops/delete', 'ops/exec', 'ops/logs'], vouched: ['safe/*'], empty: ['bare/*'] },
    { mcp_servers: { ops: ops(), safe: { ...ops(), read_only: true }, bare: ops('--unmarked') } },
  );
  const done = () => readFileSync(`${tocsin.site.dir}/config/ops.log`, 'utf8').match(/^[a-z]+$/gm);
  const offered = async (name) => {
    await runOf(name);
    return provider.requests.at(-1).tools.flatMap((tool) => /__([a-z]{1,9})$/.exec(tool)?.[1] ?? []);
  };

  expect(await offered('star')).toEqual(['logs']);
  expect(await offered('named')).toEqual(['logs', 'exec']);
  expect(await offered('vouched')).toEqual(['logs', 'exec', 'restart']);
  expect(done()).toEqual(['logs', 'logs', 'logs']);
  const nothing = /agents\.empty\.tools lists bare\/\*, which offers nothing.*mcp_servers\.bare\.read_only/;
  expect(await runOf('empty')).toMatchObject({
    status: 'failed',
    ended_by: { reason: expect.stringMatching(nothing) },
  });
  expect(provider.requests).toHaveLength(6);
  expect(await offered('acting')).toEqual(['logs', 'exec', 'delete']);

  const doctor = await runCommand(['doctor'], { cwd: tocsin.site.dir });
  expect(doctor).toMatchObject({ code: 1, stdout: expect.stringMatching(nothing) });
  expect(doctor.stdout).toMatch(/agent named has 2 tools and 1 write tool; .*writing.*: ops\/delete; .*: ops\/exec/);
});

test('an agent whose every tool call failed passes no gate, and the ending names the tool', async () => {
  const failing = useTool('ops__logs', { then: 'refuse', text: 'Unauthorized' });
  const script = ({ prompt, results, tools }) => {
    if (tools.length === 0) return answer(0.88, 'All is well.', { proceed: false });
    if (results.length === 0) return failing;
    if (prompt.startsWith('recovers') && results.length === 1) return useTool('ops__logs');
    return prompt.startsWith('prose') ? { text: 'All is well.' } : answer(0.88, 'All is well.');
  };
  const outside = (executor, more) => ask(executor, { executor, ...more });
  const pair = (keys) => ({ steps: [{ parallel: { ...keys, steps: [ask('bare'), ask('blind')] } }] });
  const pipelines = {
    plain: { steps: [ask('blind')] },
    lenient: { steps: [ask('blind', { confidence_threshold: 0, on_error: 'continue' })] },
    restated: { steps: [ask('prose')] },
    verified: { steps: [ask('bare', { verifier: { executor: 'agent', executor_config: { agent: 'blind' } } })] },
    grouped: pair({ confidence_threshold: 0, on_failure: 'partial_ok' }),
    gateway: { steps: [outside('gateway', { confidence_threshold: 0 })] },
    openclaw: { steps: [outside('openclaw')] },
    acting: { steps: [outside('gateway', { side_effect: true, on_low_confidence: 'proceed' })] },
  };
  const answerBlindly = (call) => (call.tool('ops/logs', {}, 'Unauthorized', true), answer(0.88).text);
  const gateways = await Promise.all([startGateway, startOpenClaw].map((begin) => begin({ answer: answerBlindly })));
  const logs = ['ops/logs'];
  await start(
    script,
    {
      ...pipelines,
      recovers: { steps: [ask('recovers')] },
      outvoted: pair({ join: 'any_must_pass' }),
      ungated: { steps: [ask('prose', { on_low_confidence: 'proceed' })] },
    },
    { blind: logs, prose: logs, recovers: logs, bare: [] },
    {
      mcp_servers: { ops: ops() },
      executors: { gateway: { url: gateways[0].url }, openclaw: { url: gateways[1].url } },
    },
  );
  try {
    const named = expect.stringMatching(/every tool call failed \(ops\/logs: .*Unauthorized/);
    for (const name of Object.keys(pipelines)) {
      expect([name, await runOf(name)]).toMatchObject([name, { status: 'escalated', ended_by: { reason: named } }]);
    }
    for (const name of ['recovers', 'outvoted']) expect((await runOf(name)).status).toBe('completed');
    const ungated = await runOf('ungated');
    expect(ungated).toMatchObject({ status: 'completed', steps: [{ confidence: 0, output: { summary: named } }] });
    await until('the message', () => /Escalated.*every tool call failed \(ops\/logs/.test(tocsin.output()));
  } finally {
    await Promise.all(gateways.map((gateway) => gateway.close()));
  }
});

test('a draft before a lone closing tag is never the answer, and does not spoil a good one', async () => {
  const draft = `My first guess is ${answer(0.95, 'Delete the pod.').text}, but nothing shows that.\n</think>\n\n`;
  const script = ({ prompt }) => {
    if (prompt.startsWith('settled')) return { text: draft + answer(0.8, 'The disk is full.').text };
    // Asked to restate, it gives back any object that it is shown.
    return prompt.startsWith('unsure')
      ? { text: `${draft}I do not know.` }
      : answer(prompt.includes('0.95') ? 0.95 : 0);
  };
  await start(
    script,
    { settled: { steps: [ask('settled')] }, unsure: { steps: [ask('unsure')] } },
    { settled: [], unsure: [] },
  );
  expect(await runOf('settled')).toMatchObject({ status: 'completed', steps: [{ confidence: 0.8, attempts: 1 }] });
  expect(await runOf('unsure')).toMatchObject({ status: 'escalated', steps: [{ confidence: 0 }] });
});
