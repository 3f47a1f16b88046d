import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, jest, test } from '@jest/globals';
import { firing, group } from '../support/alerts.js';
import { startGateway } from '../support/gateway.js';
import { answer, startProvider, useTool } from '../support/provider.js';
import { startTarget } from '../support/target.js';
import { runCommand, startTocsin } from '../support/tocsin.js';
import { closeAfterEach, use } from '../support/use.js';

closeAfterEach();
jest.setTimeout(90_000);

const SECRET = 'zk81Lq0vXw57RtYb2NcD';
const look = (more = {}) => ({
  name: 'look',
  executor: 'agent',
  executor_config: { agent: 'sre' },
  prompt_template: 'Why is {{ labels.service }} down? Score {{ labels.score }}',
  ...more,
});
const sign = { name: 'sign', executor: 'human', prompt_template: 'Restart {{ labels.service }}?' };
const restart = {
  name: 'restart',
  executor: 'http',
  executor_config: { method: 'POST', url: '${OPS_URL}/{{ labels.service }}', headers: { 'X-Key': '${OPS_TOKEN}' } },
};
const scoreOf = ({ prompt }) => Number(/Score ([\d.]*\d)/.exec(prompt)[1]);

async function start(script, steps, { tools = [], config } = {}) {
  const [provider, target] = await Promise.all([use(startProvider(script)), use(startTarget())]);
  const tocsin = await use(
    startTocsin({
      env: { OPS_URL: target.url, OPS_TOKEN: SECRET },
      pipelines: { triage: { trigger: {}, steps } },
      config: {
        providers: { main: { type: 'openai_compatible', base_url: provider.url } },
        agents: { sre: { model: 'main/local', tools } },
        prices: { 'main/*': { input: 1000, output: 5000 } },
        ...config,
      },
    }),
  );
  const { dir: cwd, configFile } = tocsin.site;
  const command = (...args) => runCommand([...args, '--config', configFile], { cwd });
  return {
    ...{ provider, target, tocsin, command },
    async send(service, score) {
      return (await tocsin.send(group(service + score, [firing({ alertname: 'Down', service, score })])))[0].run_id;
    },
    async replay(edited, ...flags) {
      writeFileSync(join(cwd, 'draft.yaml'), JSON.stringify({ name: 'triage', trigger: {}, steps: edited }));
      const done = await command('replay', 'draft.yaml', ...flags);
      return flags.includes('--json') ? { ...done, ...JSON.parse(done.stdout) } : done;
    },
  };
}

test('beside the running service, thresholds are tried on marked runs, and a run becomes a test', async () => {
  const steps = (confidence_threshold) => [look({ confidence_threshold }), sign, restart];
  const { provider, target, tocsin, send, replay, command } = await start(
    (request) => answer(scoreOf(request), `It leaks memory, and logs ${SECRET}.`),
    steps(0.75),
  );
  const [unsure, wrong, right] = [await send('cart', '0.6'), await send('mail', '0.8'), await send('shop', '0.95')];
  for (const { id } of await tocsin.pendingApprovals(2))
    await tocsin.post(`/api/approvals/${id}`, { decision: 'approve' });
  for (const id of [unsure, wrong, right]) await tocsin.ended(id);
  await tocsin.post(`/api/runs/${wrong}/marks`, { verdict: 'wrong', cause: 'a full disk' });
  await tocsin.post(`/api/runs/${right}/marks`, { verdict: 'right' });

  expect(await replay(steps(0.75), '--json')).toMatchObject({ code: 0, total: 3, same: 3, stderr: '' });
  const stricter = await replay(steps(0.9));
  expect(stricter.stdout).toMatch(new RegExp(`1 run: completed → escalated at look\\s+${wrong}.* marked wrong`));
  expect(stricter.stdout).toMatch(/real cause: a full disk[^]*Marked right +1 +1 +1\nMarked wrong +1 +1 +0/);
  expect((await replay([look(), restart])).stdout).toContain(
    '2 runs: completed, with 1 approval → completed, with 0 approvals',
  );
  const looser = await replay(steps(0.5), '--json');
  expect(looser.runs.filter(({ outcome }) => outcome === 'changed')).toMatchObject([
    { id: unsure, before: { status: 'escalated' }, after: { status: 'reaches_approval', step: 'sign' } },
  ]);
  expect((await replay(steps(0.5), '--limit', '1', '--since', '1h', '--json')).runs).toMatchObject([{ id: right }]);
  expect(await replay(steps(0.5), '--since', '2999-01-01')).toMatchObject({ code: 1, stderr: /no ended run/ });
  expect((await replay(steps(0.5), '--since', 'yesterday')).code).toBe(2);

  const { stdout } = await command('export', right);
  expect(stdout).toMatch(/It leaks memory[^]*approval: approve[^]*status: completed/);
  expect(stdout).not.toContain(SECRET);
  writeFileSync(join(tocsin.site.dir, 'right.test.yaml'), stdout);
  await command('export', unsure, '--output', 'unsure.test.yaml');
  expect((await command('test', 'right.test.yaml', 'unsure.test.yaml')).stdout).toContain('2 tests passed');
  expect([provider.requests.length, target.requests.length]).toEqual([3, 2]);
});

test("a changed call waits for --ask-models, and its tools answer from the run or its time, never from today's systems", async () => {
  const prometheus = await use(
    startTarget(() => ({
      body: { status: 'success', data: { resultType: 'vector', result: [{ metric: {}, value: [1, '0.25'] }] } },
    })),
  );
  const ops = { command: process.execPath, args: [resolve('test/executors/agent/ops-server.mjs'), 'ops.log'] };
  const asking =
    (...tools) =>
    ({ results }) =>
      results.length > 0 ? answer(0.9, results.join(' | ')) : { tools: tools.flatMap((each) => each.tools) };
  const logs = useTool('ops__logs', { pod: 'cart-1' });
  const { provider, tocsin, send, replay } = await start(
    ({ results }) => (results.length > 0 ? answer(0.4) : logs),
    [look()],
    {
      tools: ['ops/*', 'prometheus/*'],
      config: { mcp_servers: { ops }, sources: { prometheus: { url: prometheus.url } } },
    },
  );
  const run = await tocsin.ended(await send('cart', '0'));
  const edited = [look({ prompt_template: 'Look harder at {{ labels.service }}.' })];

  const unasked = await replay(edited, '--json');
  expect(unasked).toMatchObject({ unanswered: 1, cost: { estimate: { runs: 1, calls: 1, total: 0.4 } } });
  expect(provider.requests).toHaveLength(2);

  provider.script = asking(logs, useTool('prometheus__query', { query: 'errors', at: '2999-01-01T00:00:00Z' }));
  const asked = await replay(edited, '--ask-models', '--json');
  expect(asked.stderr).toMatch(/about 1 call for 1 run/);
  expect(asked).toMatchObject({ changed: 1, cost: { spent: { output_tokens: 40, total: 0.4 } } });
  expect(asked.runs[0]).toMatchObject({ asked_anew: ['look'], after: { status: 'completed' } });
  expect(provider.requests.at(-1).results).toEqual([
    run.steps[0].tool_calls[0].result,
    expect.stringContaining('0.25'),
  ]);
  const { url, body } = prometheus.requests.at(-1);
  expect(Number(/time=([\d.]+)/.exec(url + body)[1]) * 1000).toBeCloseTo(Date.parse(run.started_at), -1);

  await tocsin.post(`/api/runs/${run.id}/marks`, { verdict: 'right' });
  expect((await replay([{ ...edited[0], min_precision: 0.9 }], '--ask-models')).stdout).toMatch(
    /has been marked for this prompt and model[^]*The marks are about the old answers/,
  );

  provider.script = asking(useTool('ops__logs', { pod: 'cart-2' }));
  expect((await replay(edited, '--ask-models')).stdout).toMatch(
    /Unanswered\n.*look: ops\/logs {"pod":"cart-2"}: the run did not make this call/,
  );
  expect(readFileSync(`${tocsin.site.dir}/config/ops.log`, 'utf8').match(/^logs/gm)).toHaveLength(1);

  const config = readFileSync(tocsin.site.configFile, 'utf8');
  writeFileSync(tocsin.site.configFile, config.replace('main/local', 'main/larger'));
  expect(await replay([look()], '--json')).toMatchObject({
    unanswered: 1,
    cost: { estimate: { calls: 1, total: 0.4 } },
  });
});

test("a gateway's step is never called, even with --ask-models", async () => {
  const gateway = await use(startGateway());
  const steps = (prompt_template) => [look({ executor: 'gateway', prompt_template })];
  const config = { executors: { gateway: { url: gateway.url } } };
  const { tocsin, send, replay } = await start(undefined, steps('Why?'), { config });
  await tocsin.ended(await send('cart', '0'));
  await tocsin.kill();

  expect(await replay(steps('Why?'), '--ask-models', '--json')).toMatchObject({ same: 1 });
  expect((await replay(steps('Why now?'), '--ask-models')).stdout).toContain('a replay never calls "gateway"');
  expect(gateway.calls).toHaveLength(1);
});

test('`history` is as the run saw it, whatever has been marked since', async () => {
  const steps = [look({ prompt_template: 'Why? Before: {{ history | tojson }}' })];
  const { provider, tocsin, send, replay, command } = await start(undefined, steps);
  const first = await tocsin.ended(await send('cart', '1'));
  const second = await tocsin.ended(await send('cart', '2'));
  expect(provider.requests[1].prompt).toContain('The last deploy broke it.');
  await tocsin.post(`/api/runs/${first.id}/marks`, { verdict: 'wrong', cause: 'a full disk' });

  expect(await replay(steps, '--json')).toMatchObject({ same: 2 });
  await command('export', second.id, '--output', 'again.test.yaml');
  expect(readFileSync(join(tocsin.site.dir, 'again.test.yaml'), 'utf8')).toContain('history:');
  expect((await command('test', 'again.test.yaml')).stdout).toContain('1 test passed');
});

test('a changed step whose MCP tool writes is a side effect that the replay reaches, and does not send', async () => {
  const ops = { command: process.execPath, args: [resolve('test/executors/agent/ops-server.mjs'), 'ops.log'] };
  const call = (name, pod) => ({ name, executor: 'tool', executor_config: { tool: `ops/${name}`, input: { pod } } });
  const steps = [call('logs', 'a'), call('scale', 'a')];
  const { tocsin, send, replay } = await start(() => answer(), steps, { config: { mcp_servers: { ops } } });
  await tocsin.ended(await send('cart', '0'));

  const { runs } = await replay([steps[0], call('scale', 'b')], '--json');
  expect(runs).toMatchObject([{ outcome: 'changed', after: { status: 'reaches_side_effect', step: 'scale' } }]);
  expect(await replay([call('logs', 'b'), steps[1]], '--json')).toMatchObject({ unanswered: 1 });
  expect(readFileSync(`${tocsin.site.dir}/config/ops.log`, 'utf8').match(/^scale/gm)).toHaveLength(1);
});
