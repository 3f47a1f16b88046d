import { afterEach, expect, test } from '@jest/globals';
import { LIMITS } from '../../src/base/limits.js';
import { firing, group } from '../support/alerts.js';
import { startGateway } from '../support/gateway.js';
import { startOpenClaw } from '../support/openclaw.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';

const SURE = { confidence: 0.9, summary: 'seen' };
const TOKEN = 'gateway-token-0123456789';
const KIB = 1024;
const ask = (executor, more) => ({
  name: 'look',
  executor,
  executor_config: { agent: 'x' },
  prompt_template: 'Why?',
  ...more,
});

let gateway, tocsin;
afterEach(() => Promise.all([tocsin.close(), gateway.close()]));

async function runOn(executor, steps) {
  tocsin = await startTocsin({
    // Half of what the limits are measured with, so that results which are kept whole cannot fit.
    nodeArgs: ['--max-old-space-size=128'],
    pipelines: { triage: { trigger: {}, steps } },
    config: { executors: { [executor]: { url: gateway.url, token: TOKEN } } },
  });
  const [{ run_id }] = await tocsin.send(group('g', [firing({ alertname: 'Down' })]));
  await until('the end', async () => (await tocsin.get(`/api/runs/${run_id}`)).finished_at, 50_000);
  return tocsin.ended(run_id);
}

/** Leaves them out of the last frame, which has a limit of its own. */
function stream(call, name, input, content) {
  call.reply({ status: 'trace_event', event: { type: 'tool_call', name, input } });
  call.reply({ status: 'trace_event', event: { type: 'tool_result', name, content } });
}

test.each([
  ['gateway', startGateway, stream],
  ['openclaw', startOpenClaw, (call, ...tool) => call.tool(...tool)],
])(
  'a call to %s with 30 tool results of 5 MiB finishes in a small heap',
  async (executor, start, report) => {
    const log = `${TOKEN} `.padEnd(5 * KIB * KIB, `GET /cart 503 ${TOKEN}\n`);
    const answer = (call) => {
      for (let page = 0; page < 30; page++) report(call, 'logs', page === 0 ? { text: log } : { page }, log);
      return SURE;
    };
    gateway = await start({ answer });
    const { status, steps } = await runOn(executor, [ask(executor)]);
    const calls = steps[0].tool_calls;
    expect([status, calls.length, calls[1].input]).toEqual(['completed', 30, { page: 1 }]);
    for (const { result } of calls) expect(result).toMatch(/^\[redacted\] GET[^]* of 5242880 characters/);
    expect(JSON.stringify(calls)).not.toContain(TOKEN.slice(0, 5));
    expect(JSON.stringify(calls).length).toBeLessThan(1.5 * LIMITS.outsideToolCallsChars);
  },
  60_000,
);

test('a long run keeps less and less of its tool calls, but enough for a verifier and to know that one worked', async () => {
  const answer = (call) => {
    const count = call.message.startsWith('Many') ? 1000 : 10;
    for (let n = 1; n <= count; n++) call.tool('logs', { n }, `line ${n} `.padEnd(count > 10 ? 9 : 8 * KIB), n < count);
    return SURE;
  };
  gateway = await startGateway({ answer });
  const { status, steps } = await runOn('gateway', [
    { fan_out: { ...ask('gateway'), over: 'range(20) | list' } },
    ask('gateway', { name: 'many', prompt_template: 'Many.' }),
    ask('gateway', { name: 'last', verifier: { executor: 'gateway', executor_config: { agent: 'critic' } } }),
  ]);
  expect(status).toBe('completed');
  expect(JSON.stringify(steps).length).toBeLessThan(1.5 * LIMITS.runToolCallsChars);
  expect(steps.at(-2).tool_calls.at(-1).result).toBe('992 more calls did not fit in the record');
  expect(gateway.callsTo('critic')[0].message).toMatch(/line 8 {1024,}\\n\[cut to fit[^\]]*\]\\n {1024}/);
});

test('once a run has long answers, later ones are cut, and nothing is decided on what was cut off', async () => {
  const summary = `${'x'.repeat(300 * KIB)} DATA LOSS`;
  gateway = await startGateway({ answer: () => ({ ...SURE, summary, service: 'cart' }) });
  const { steps, ended_by } = await runOn('gateway', [
    ask('gateway', { name: 'a' }),
    ask('gateway', { name: 'b', when: "'DATA LOSS' in steps.a.summary" }),
    ask('gateway', { name: 'c', when: "'DATA LOSS' in steps.b.summary" }),
  ]);
  expect(steps[0].output.summary).toBe(summary);
  expect(steps[1].output).toMatchObject({
    service: 'cart',
    summary: expect.stringMatching(/^x{8192}\n.*answers are over/),
  });
  expect(ended_by).toMatchObject({ step: 'c', action: 'fail' });
});

test('answers that cannot be cut fail the step that passes the limit of the run', async () => {
  gateway = await startGateway({ answer: () => ({ ...SURE, lines: Array(3 * KIB).fill('x'.repeat(KIB)) }) });
  const { ended_by } = await runOn(
    'gateway',
    ['a', 'b', 'c'].map((name) => ask('gateway', { name })),
  );
  expect(ended_by).toMatchObject({
    step: 'c',
    action: 'fail',
    reason: expect.stringContaining(`${LIMITS.runAnswersChars}`),
  });
});
