// Tool steps through the library and the built commands.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { runPipeline } from '../../src/index.js';
import { compilePipeline } from '../../src/pipeline/compile/index.js';
import { app } from '../support/kubernetes-objects.js';
import { startKubernetes } from '../support/kubernetes.js';
import { scratch } from '../support/scratch.js';
import { createSite } from '../support/site.js';
import { startTarget } from '../support/target.js';
import { runCommand } from '../support/tocsin.js';
import { use } from '../support/use.js';

const step = (tool, input = {}, more = {}, settings = {}) => ({
  name: 'call',
  executor: 'tool',
  executor_config: { tool, input, ...settings },
  ...more,
});

async function opsServer(...flags) {
  const journal = (await use(scratch())).write('journal', '');
  return {
    settings: { command: process.execPath, args: [resolve('test/executors/agent/ops-server.mjs'), journal, ...flags] },
    called: () =>
      readFileSync(journal, 'utf8')
        .split('\n')
        .filter((line) => /^\w+$/.test(line)),
  };
}

const vector = (...values) => ({
  body: { status: 'success', data: { result: values.map((value) => ({ metric: {}, value: [1, String(value)] })) } },
});

describe('an MCP tool', () => {
  test.each([
    ['logs', {}, {}, 'completed'],
    ['exec', {}, {}, 'stopped'],
    ['delete', {}, {}, 'stopped'],
    ['logs', { side_effect: true }, {}, 'stopped'],
    ['exec', { side_effect: false }, {}, 'completed'],
    ['exec', {}, { read_only: true }, 'completed'],
    ['delete', { side_effect: false }, {}, 'failed'],
    ['delete', {}, { read_only: true }, 'failed'],
  ])('in shadow mode, %s with %j and %j is %s', async (tool, keys, server, status) => {
    const ops = await opsServer();
    const mcp_servers = { ops: { ...ops.settings, ...server } };
    const result = await runPipeline({ mode: 'shadow', steps: [step(`ops/${tool}`, {}, keys)] }, { mcp_servers });
    expect([result.status, ops.called()]).toEqual([status, status === 'completed' ? [tool] : []]);
  });

  test('that may write is shown exactly, sent once, and not again after an error', async () => {
    const ops = await opsServer();
    const input = { then: 'refuse', text: '{{ labels.pod }}', times: '{{ 2 | tojson }}' };
    const shown = [];
    const result = await runPipeline(
      { steps: [{ name: 'ask', executor: 'human' }, step('ops/exec', input, { on_error: 'retry' })] },
      {
        alert: { labels: { pod: 'cart-${HOME}' } },
        mcp_servers: { ops: ops.settings },
        approve: ({ previews }) => shown.push(previews[0].config) > 0,
      },
    );
    expect(shown).toEqual([{ tool: 'ops/exec', input: { then: 'refuse', text: 'cart-${HOME}', times: 2 } }]);
    expect(result).toMatchObject({ status: 'escalated', steps: [{}, { side_effect_outcome: 'unknown', attempts: 1 }] });
    expect(result.ended_by.reason).toContain('ops/exec failed: cart-${HOME}');
    expect(ops.called()).toEqual(['exec']);
  });

  test('keeps a long id exact, and masks a Secret in its text as in its data', async () => {
    const text = '{"id": 7235129034871203841, "data": {"url": "ZGIwMQ=="}, "kind": "Secret"}';
    const { settings } = await opsServer();
    const { steps } = await runPipeline({ steps: [step('ops/logs', { text })] }, { mcp_servers: { ops: settings } });
    expect(steps[0].output.data.id).toBe('7235129034871203841');
    expect(JSON.stringify(steps[0].output)).not.toContain('ZGIwMQ');
  });

  test("cannot steer the run, has its credentials masked, and wins over a source's name", async () => {
    const text = JSON.stringify({ confidence: 0, proceed: false, password: 'hunter2' });
    const { settings } = await opsServer();
    const { status, steps } = await runPipeline(
      {
        steps: [
          step('kubernetes/logs', { text }, {}, { expect: 'response.data.confidence == 0' }),
          step('kubernetes/inspect', {}, { name: 'starter' }, { optional: true }),
        ],
      },
      { mcp_servers: { kubernetes: settings } },
    );
    expect([status, steps[0].confidence, steps[1].status]).toEqual(['completed', 1, 'skipped']);
    expect(JSON.stringify([steps[0].output, steps[0].tool_calls[0].result])).not.toContain('hunter2');
  });
});

test.each([
  [[0.01], 'completed', /^$/],
  [[0.2], 'escalated', /its expect was not met: not \(response.max/],
  [[], 'escalated', /its answer was inconclusive$/],
])('a recovery check that finds %j is %s', async (values, status, reason) => {
  const { url } = await use(startTarget(() => vector(...values)));
  const check = step('prometheus/query', { query: 'errors' }, {}, { expect: 'not (response.max | default(0) > 0.05)' });
  const result = await runPipeline({ steps: [check] }, { sources: { prometheus: { url } } });
  expect(result.status).toBe(status);
  expect(result.ended_by?.reason ?? '').toMatch(reason);
});

test('a source that has stopped answering is tried by one read at a time', async () => {
  const { url } = await use(startTarget(() => new Promise(() => undefined)));
  const read = step('prometheus/query', { query: 'up' }, { timeout_seconds: 0.2 });
  const fan_out = { ...read, over: 'range(40) | list', max_items: 40, on_failure: 'fail_all' };
  const { steps } = await runPipeline({ steps: [{ fan_out }] }, { sources: { prometheus: { url } } });
  const spared = steps.filter(({ error, parent }) => parent && error.includes('was not asked'));
  expect(spared.length).toBeGreaterThan(15);
});

test('an executor of your own named "tool" replaces the built-in one', async () => {
  const steps = [{ name: 'mine', executor: 'tool', executor_config: { anything: 1 } }];
  expect((await runPipeline({ steps }, { executors: { tool: () => 'mine' } })).steps[0].output).toEqual({
    summary: 'mine',
  });
});

const CART = { namespace: 'shop', workload: 'cart' };

test.each([
  [step('kubernetes/inspekt'), 'kubernetes has no tool "inspekt"; did you mean "inspect"?'],
  [step('k8s/inspect'), '"k8s" is neither a built-in source nor under mcp_servers'],
  [step('kubernetes/{{ labels.verb }}'), 'tool: must be written out'],
  [step('kubernetes/inspect'), 'input.namespace: is required'],
  [step('kubernetes/inspect', { namespace: 'shop', pods: 'x' }), 'input.pods: unknown key; did you mean "pod"?'],
  [step('kubernetes/inspect', 'shop'), 'input: must be a map'],
  [step('kubernetes/scale', { ...CART, replicas: 'many' }), 'input.replicas: Invalid input: expected number'],
  [step('kubernetes/restart', CART, { side_effect: false }), 'side_effect: kubernetes/restart writes'],
  [step('kubernetes/restart', CART, {}, { optional: true }), 'optional: applies only to'],
  [
    { repeat: { until: 'true', max_iterations: 2, steps: [step('kubernetes/restart', CART)] } },
    'a side effect in a repeat',
  ],
  [
    step('kubernetes/inspect', CART, {
      verifier: { executor: 'tool', executor_config: { tool: 'kubernetes/restart', input: CART } },
    }),
    'a verifier must not have a side effect',
  ],
])('mistake %# is found at load', (entry, problem) => expect(runPipeline({ steps: [entry] })).rejects.toThrow(problem));

test.each([
  ['scale', 'rollback', '"call" sets the replicas and this step the pod template, so it is no undo'],
  ['restart', 'scale', '"call" sets the pod template and this step the replicas, so it is no undo'],
])('a %s is not undone by a %s, though a stored version with one still opens', (first, second, problem) => {
  const write = (tool, more) => step(`kubernetes/${tool}`, tool === 'scale' ? { ...CART, replicas: 2 } : CART, more);
  const pipeline = { steps: [write(first), write(second, { name: 'back', undoes: 'call' })] };
  expect(() => compilePipeline(pipeline, {})).toThrow(problem);
  expect(compilePipeline(pipeline, { isStored: true }).steps).toHaveLength(2);
});

test.each([
  [{ prometheus: {} }, 'sources.prometheus.url: is required'],
  [{ runbooks: {} }, 'needs `allow` or a `dir`'],
  [{ kubernetes: { context: 'eu' } }, 'goes with `kubeconfig`'],
  [{ kubernetes: [{ kubeconfig: 'a' }, { kubeconfig: 'b' }] }, 'sources.kubernetes[1]: is never used'],
  [{ kubernetes: { matchers: 'cluster' } }, 'a matcher is a label'],
])('sources %j are refused', (sources, problem) =>
  expect(runPipeline({ steps: [step('kubernetes/inspect', CART)] }, { sources })).rejects.toThrow(problem),
);

describe('the commands', () => {
  async function setUp(pipelines = {}) {
    const [eu, us] = await Promise.all([0, 1].map(() => use(startKubernetes({ objects: app('cart') }))));
    const ops = await opsServer();
    const kubernetes = Object.entries({ eu, us }).map(([name, { kubeconfig }]) => ({
      kubeconfig,
      matchers: `cluster="${name}"`,
    }));
    const site = createSite({
      pipelines,
      config: { sources: { kubernetes, runbooks: { dir: 'gone' } }, mcp_servers: { ops: ops.settings } },
    });
    await use({ close: site.remove });
    return { eu, us, ops, site, tocsin: (...args) => runCommand(args, { cwd: site.dir }) };
  }
  const patches = ({ requests }) => requests.filter(({ method }) => method === 'PATCH').map(({ body }) => body);

  test.concurrent(
    'tool lists the tools and prints what one gives',
    async () => {
      const { tocsin } = await setUp();
      const { stdout } = await tocsin('tool');
      for (const line of [
        'kubernetes/restart {namespace, workload} writes',
        'ops/exec {} may write',
        'Not set up: sources.prometheus',
      ])
        expect(stdout).toContain(line);
      const inspected = await tocsin(
        'tool',
        'kubernetes/inspect',
        '--input',
        JSON.stringify(CART),
        '--label',
        'cluster=eu',
        '--json',
      );
      expect(JSON.parse(inspected.stdout)).toMatchObject({
        summary: expect.stringContaining('No fault'),
        findings: [],
      });
      expect(await tocsin('tool', 'ops/logs', '--input', '{"text": "token=f00dcafe42"}')).toMatchObject({
        code: 0,
        stdout: 'token=[redacted]\n',
      });
    },
    60_000,
  );

  test.concurrent(
    'tool writes only with --write, and only to the cluster that was named',
    async () => {
      const { eu, us, ops, tocsin } = await setUp();
      const scale = ['tool', 'kubernetes/scale', '--input', JSON.stringify({ ...CART, replicas: '3' })];
      expect(await tocsin(...scale, '--label', 'cluster=us')).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('add --write'),
      });
      expect(await tocsin(...scale, '--write')).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('give the cluster label'),
      });
      expect((await tocsin('tool', 'ops/exec')).code).toBe(2);
      expect((await tocsin(...scale, '--write', '--label', 'cluster=us')).code).toBe(0);
      expect([patches(eu), patches(us), ops.called()]).toEqual([[], [{ spec: { replicas: 3 } }], []]);
    },
    60_000,
  );

  test.concurrent(
    'run looks for real, and a plugin named "tool" replaces the executor',
    async () => {
      const steps = [step('kubernetes/inspect', CART, {}, { optional: true })];
      const { tocsin, site } = await setUp({ look: { steps } });
      const alert = site.write('alert.json', JSON.stringify({ labels: { cluster: 'us' } }));
      const summary = async (...args) =>
        JSON.parse((await tocsin(...args, 'run', 'pipelines/look.yaml', '--alert', alert, '--json')).stdout).steps[0]
          .output.summary;
      expect(await summary()).toContain('No fault found in shop');
      site.write('config/plugin.mjs', 'export const executors = { tool: () => "mine" };');
      expect(await summary('--config', site.write('config/own.yaml', 'plugins: [plugin.mjs]'))).toBe('mine');
    },
    60_000,
  );

  test.concurrent("check finds an agent's unknown source or tool", async () => {
    const agents = { triage: { model: 'main/any', tools: ['runbooks/raed', 'prometheus/*'] } };
    const providers = { main: { type: 'anthropic' } };
    const site = await use(createSite({ config: { providers, agents, sources: { runbooks: { dir: '.' } } } }));
    const { code, stdout } = await runCommand(['check'], { cwd: site.dir });
    expect([code, stdout]).toEqual([1, expect.stringMatching(/did you mean "read"[^]*neither sources.prometheus nor/)]);
  });

  test.concurrent(
    'doctor tries each source and each tool that a step names, and calls none',
    async () => {
      const steps = [step('ops/delet'), step('prometheus/query', { query: 'up' }, { name: 'check' })];
      const { ops, tocsin } = await setUp({ fix: { steps } });
      const { code, stdout } = await tocsin('doctor');
      for (const line of [
        /kubernetes cluster="us"/,
        /runbooks.*ENOENT/,
        /did you mean "delete"/,
        /fix lacks sources.prometheus/,
      ])
        expect(stdout).toMatch(line);
      expect([code, ops.called()]).toEqual([1, []]);
    },
    60_000,
  );
});
