import { execFile } from 'node:child_process';
import { getEventListeners } from 'node:events';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { describe, expect, test } from '@jest/globals';
import { LoadError, runPipeline } from '../../../src/index.js';
import { startTarget } from '../../support/target.js';
import { action, agent, human, never, tool } from '../world.js';

const node = async (code) => (await promisify(execFile)(process.execPath, ['--input-type=module', '-e', code])).stdout;

describe('runPipeline', () => {
  test('gives custom executors plain data, and takes what they return', async () => {
    const calls = [];
    const steps = [
      tool('first-look', { prompt_template: '{{ previous_output.summary }} {{ labels.code }}' }),
      tool('b', { executor_config: { n: 1 } }),
    ];
    const result = await runPipeline(
      { name: 'mine', steps },
      { alert: { labels: { code: 503 } }, input: 'help', executors: { tool: (call) => (calls.push(call), 'fine') } },
    );
    expect(result).toMatchObject({ pipeline: 'mine', status: 'completed', ended_by: null, incident_id: null });
    expect(result.steps[0]).toMatchObject({ output: { summary: 'fine' }, confidence: null, attempts: 1, error: null });
    expect(calls).toMatchObject([
      { prompt: 'help 503', attempt: 1 },
      { prompt: '', config: { n: 1 } },
    ]);
    expect(structuredClone(calls[1].context).steps).toEqual({
      'first-look': { summary: 'fine' },
      first_look: { summary: 'fine' },
    });
  });

  test("sends nothing on a field that an agent's stand-in left out", async () => {
    const steps = [agent('look'), action('fix', { when: 'not steps.look.risky' })];
    const executors = { gateway: () => ({ confidence: 0.9, summary: 'seen' }), tool: () => 'done' };
    const { ended_by } = await runPipeline({ name: 'mine', steps }, { executors });
    expect(ended_by).toMatchObject({ action: 'escalate', reason: expect.stringContaining('gave no "risky"') });
  });

  test('gives a group that was ended from inside the score that ended it, as the API does', async () => {
    const inner = { fan_out: { name: 'inner', over: ['x'], steps: [tool('weak', { prompt_template: '0.3' })] } };
    const steps = [
      { fan_out: { name: 'outer', over: ['a'], steps: [tool('sure', { prompt_template: '0.9' }), inner] } },
    ];
    const executors = { tool: ({ prompt }) => ({ confidence: Number(prompt), summary: 'seen' }) };
    const result = await runPipeline({ steps }, { executors });
    expect(result.steps.at(-1)).toMatchObject({ step: 'outer', status: 'escalated', confidence: 0.3 });
  });

  test.each([
    [{ singal: null }, 'unknown key "singal"; did you mean "signal"?'],
    [{ signal: new AbortController() }, 'signal: must be an AbortSignal'],
    [{ approve: true }, 'approve: must be a function'],
    [{ executors: { human: () => true } }, 'decided by the approve option'],
    [{ alert: { lables: {} } }, 'did you mean "labels"?'],
    [{ alert: { alertname: 'Down' } }, 'must be one alert'],
    [{ alert: { labels: new Map() } }, 'alert.labels: must be an object'],
  ])('refuses the options %j', async (options, cause) => {
    await expect(runPipeline({ steps: [human('ask')] }, options)).rejects.toThrow(cause);
  });

  test("takes a sender's alert whole, and no approval that says more than who gave it", async () => {
    const alert = { status: 'firing', labels: {}, startsAt: '2027-01-01T00:00:00Z' };
    const approve = () => ({ by: 'ann', approved: false });
    expect(await runPipeline({ steps: [human('ask')] }, { alert, approve })).toMatchObject({
      status: 'escalated',
      ended_by: { reason: expect.stringContaining('"approved" beside "by"') },
    });
  });

  test('throws for an invalid definition, and for nothing that happens in the run', async () => {
    await expect(runPipeline({ steps: [tool('a')] })).rejects.toBeInstanceOf(LoadError);
    const circle = {};
    circle.self = circle;
    const throwing = (thrown) => () => Promise.reject(thrown);
    for (const execute of [
      () => circle,
      () => ({ n: 1n }),
      throwing(null),
      throwing('text'),
      throwing(Object.create(null)),
    ]) {
      expect((await runPipeline({ steps: [tool('a')] }, { executors: { tool: execute } })).status).toBe('failed');
    }
  });

  test('notices every change to a definition that it has run before', async () => {
    const definition = { steps: [tool('a', { confidence_threshold: 0.5 })] };
    const run = () => runPipeline(definition, { executors: { tool: () => ({ confidence: 0.6 }) } });
    expect((await run()).status).toBe('completed');
    definition.steps[0].confidence_threshold = 0.7;
    expect((await run()).status).toBe('escalated');
    await expect(runPipeline(definition)).rejects.toBeInstanceOf(LoadError);
  });

  test("keeps one run's executors from changing another's variables", async () => {
    const meddle = ({ context }) => {
      const seen = context.seen.length;
      Reflect.set(context.seen, 0, 'mine');
      return { seen };
    };
    const run = () => runPipeline({ vars: { seen: [] }, steps: [tool('a')] }, { executors: { tool: meddle } });
    expect([(await run()).steps[0].output, (await run()).steps[0].output]).toEqual([{ seen: 0 }, { seen: 0 }]);
  });

  test.each([
    [{}, 'escalated'],
    [{ notSent: true }, 'failed'],
  ])('takes a throw with %j in a side effect as %s', async (marks, status) => {
    const executors = { tool: () => Promise.reject(Object.assign(new Error('boom'), marks)) };
    expect((await runPipeline({ steps: [action('a')] }, { executors })).status).toBe(status);
  });

  test.each([
    ['nobody', undefined, 'escalated'],
    ['yes', () => true, 'completed'],
    ['two people', async () => ({ by: ['ann', 'bo'] }), 'completed'],
    ['one person twice', () => ({ by: ['ann', 'ann'] }), 'escalated'],
    ['the word no', () => 'no', 'aborted'],
    ['an error', () => Promise.reject(new Error('boom')), 'escalated'],
    ['silence', never, 'escalated'],
  ])('asks for approval, and hears %s', async (_, approve, status) => {
    const steps = [human('ok', { timeout_seconds: 0.01, executor_config: { min_approvals: 2 } }), tool('fix')];
    const result = await runPipeline({ steps }, { approve, executors: { tool: () => 'done' } });
    expect([result.status, 'fix' in result.step_statuses]).toEqual([status, status === 'completed']);
  });

  test('cancels any number of runs on one signal, with one listener', async () => {
    const controller = new AbortController();
    const run = () => runPipeline({ steps: [tool('a')] }, { signal: controller.signal, executors: { tool: never } });
    const running = Array.from({ length: 20 }, run);
    expect(getEventListeners(controller.signal, 'abort')).toHaveLength(1);
    controller.abort();
    expect(new Set((await Promise.all([...running, run()])).map(({ status }) => status))).toEqual(
      new Set(['cancelled']),
    );
  });

  test('has `http`', async () => {
    const server = await startTarget(({ url }) => ({ body: { path: url } }));
    const executor_config = {
      url: '${API}/up',
      headers: { connection: 'close' },
      expect: "response.body.path == '/up'",
    };
    const env = { API: server.url };
    const result = await runPipeline({ steps: [{ name: 'a', executor: 'http', executor_config }] }, { env }).finally(
      () => server.close(),
    );
    expect(result.steps[0]).toMatchObject({ status: 'completed', confidence: 1 });
  });

  test("runs the manual's example from the built package, loading no server, Slack, database or HTTP client", async () => {
    const [, example, printed] = /```js\n([^]*?)```[^]*?```text\n([^]*?)```/.exec(
      readFileSync('docs/library.md', 'utf8'),
    );
    const hook = `export const resolve = (name, context, next) => {
      if (/^(express|@slack|kysely|@photostructure|pg|bullmq|axios|winston)/.test(name)) throw new Error('loaded ' + name);
      return next(name, context);
    }`;
    const asModule = (code) => JSON.stringify(`data:text/javascript,${encodeURIComponent(code)}`);
    const standalone = example.replace("'tocsin'", "'__TOCSIN__'");
    const output = await node(`
      (await import('node:module')).register(${asModule(hook)});
      await import(${asModule(standalone)}.replace('__TOCSIN__', import.meta.resolve('tocsin')));`);
    expect(output).toBe(printed);
  });
});

test('a function that stands in for an acting agent is given no prompt with a gap in it', async () => {
  const steps = [{ name: 'fix', executor: 'agent', side_effect: true, prompt_template: 'Delete {{ labels.pod }}' }];
  const { status, ended_by } = await runPipeline({ steps }, { executors: { agent: async () => ({}) } });
  expect([status, ended_by?.reason]).toEqual(['failed', expect.stringContaining('labels.pod is missing')]);
});
