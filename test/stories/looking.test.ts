import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { firing, group } from '../support/alerts.js';
import { answer, startProvider, useTool } from '../support/provider.js';
import { runCommand, startTocsin } from '../support/tocsin.js';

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
