import { describe, expect, test } from '@jest/globals';
import { firing, group, resolved } from '../support/alerts.js';
import { startService } from '../support/app.js';
import { startGateway } from '../support/gateway.js';
import { answer, startProvider } from '../support/provider.js';
import { startTarget } from '../support/target.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { closeAfterEach, use } from '../support/use.js';

closeAfterEach();

const SURE = { confidence: 1, summary: 'sure' };
const never = () => new Promise(() => undefined);
const tagOf = (call) => /<(.*?)>/.exec(call.message)[1];
const labelsOf = (p, n, severity) => ({ alertname: 'Down', p, n: String(n), severity });
const alert = (p, n, severity = 'warning') => group(`${p}-${n}`, [firing(labelsOf(p, n, severity))]);
const ask = (agent, more = {}) => ({
  name: agent,
  executor: 'gateway',
  executor_config: { agent },
  prompt_template: '<{{ labels.n }}>',
  ...more,
});
const signOff = { name: 'ok', executor: 'human', prompt_template: 'Restart?' };

/** The agent `slow` holds every call, and the target holds every request for `/slow`. */
async function start({ slots = 10, gateway: settings = {}, config = {}, pipelines = {}, begin = startTocsin } = {}) {
  const gateway = await use(startGateway({ answer: (call) => (call.agent === 'slow' ? call.hold() : SURE) }));
  const target = await use(startTarget(({ url }) => (url === '/slow' ? never() : {})));
  const http = (name, method) => ({
    name,
    executor: 'http',
    executor_config: { method, url: `${target.url}/${name}` },
  });
  const all = {
    slow: [ask('slow')],
    quick: [ask('quick')],
    probe: [http('probe', 'GET')],
    'slow-probe': [http('slow', 'GET')],
    restart: [signOff, http('restart', 'POST')],
    'agent-restart': [signOff, ask('restart', { side_effect: true })],
    ...pipelines,
  };
  const tocsin = await use(
    begin({
      pipelines: Object.fromEntries(Object.entries(all).map(([p, steps]) => [p, { trigger: { match: { p } }, steps }])),
      config: {
        server: { shutdown_grace_seconds: 0 },
        executors: { gateway: { url: gateway.url, max_concurrency: slots, ...settings } },
        ...config,
      },
    }),
  );
  const send = async (...what) => (await tocsin.send(alert(...what)))[0];
  return {
    gateway,
    target,
    tocsin,
    send,
    async flood(p, count) {
      for (let n = 0; n < count; n++) await send(p, n);
    },
    completes: async ({ run_id }) => expect((await tocsin.ended(run_id)).status).toBe('completed'),
    inLine: (line, count) =>
      until(
        `${count} runs to wait for ${line}`,
        async () => (await tocsin.get('/api/status')).runs.waiting_for[line] === count,
      ),
  };
}

describe('with more warnings than run slots waiting for', () => {
  const config = { runs: { max_concurrency: 16 } };

  test.each([
    ['a hung gateway', { slots: 4, p: 'slow', line: 'gateway', inFlight: 3 }],
    [
      'a hung gateway that has more slots than there are for runs',
      { slots: 99, p: 'slow', line: 'gateway', inFlight: 14 },
    ],
    ['a hung HTTP target', { slots: 4, p: 'slow-probe', line: 'http', inFlight: 14 }],
  ])('%s, other work goes on', async (_, { slots, p, line, inFlight }) => {
    const { tocsin, gateway, target, send, flood, completes, inLine } = await start({ slots, config });
    const asking = [await send('restart', 1), await send('agent-restart', 1)];
    const approvals = await tocsin.pendingApprovals(2);
    await flood(p, 40);
    await inLine(line, 40 - inFlight);

    for (const { id } of approvals) await tocsin.post(`/api/approvals/${id}`, { decision: 'approve' });
    for (const run of asking) await completes(run);
    await completes(await send('quick', 1, 'critical'));
    await completes(await send('probe', 1, 'critical'));
    await completes(await send(line === 'http' ? 'quick' : 'probe', 2, 'info'));

    const hung = line === 'http' ? target.requests.filter(({ url }) => url === '/slow') : gateway.callsTo('slow');
    expect(hung).toHaveLength(inFlight);
    expect(hung.filter(({ cancelled }) => cancelled)).toEqual([]);
    expect(gateway.mostAtOnce).toBeLessThanOrEqual(slots);
    await until(
      'only the calls in flight to be in hand',
      async () => (await tocsin.get('/api/status')).runs.running === inFlight,
    );
  });

  test('their next try, a critical alert is served before any of them has had it', async () => {
    const pipelines = { retry: [ask('down', { on_error: 'retry', retry_delay_seconds: 4 })] };
    const { tocsin, gateway, send, flood } = await start({ config, pipelines, begin: startService });
    gateway.refuse = ({ agent }) => (agent === 'down' ? 'busy' : undefined);
    const began = tocsin.clock.monotonic();
    await flood('retry', 40);
    await send('quick', 1, 'critical');
    await tocsin.eventually('the critical call', () => gateway.callsTo('quick').length === 1, 2);
    expect(tocsin.clock.monotonic() - began).toBeLessThan(4000);
  });

  test('a provider, another provider is still asked', async () => {
    const [hung, well] = [await use(startProvider(never)), await use(startProvider(() => answer(0.9, 'fine')))];
    const provider = ({ url }) => ({ type: 'anthropic', api_key: 'stand-in-key', base_url: url, max_concurrency: 3 });
    const { send, flood, completes, inLine } = await start({
      config: {
        ...config,
        providers: { hung: provider(hung), well: provider(well) },
        agents: { a: { model: 'hung/m' }, b: { model: 'well/m' } },
      },
      pipelines: { a: [ask('a', { executor: 'agent' })], b: [ask('b', { executor: 'agent' })] },
    });
    await flood('a', 30);
    await inLine('agent/hung', 28);
    await completes(await send('b', 1, 'info'));
  });
});

test('runs in a line stay queued, survive a kill, and go most severe first, then oldest first', async () => {
  const { tocsin, gateway, send, inLine } = await start({
    slots: 1,
    config: { runs: { max_concurrency: 2, max_queued: 6 } },
    pipelines: { slow: [ask('slow', { prompt_template: '<{{ labels.n }}> {{ alerts | length }} alerts' })] },
  });
  await send('slow', 'first');
  await until('the first call', () => gateway.calls.length === 1);
  const severities = { a: 'info', b: 'warning', c: 'warning', d: 'error', f: 'info' };
  for (const [index, [n, severity]] of Object.entries(severities).entries()) {
    await send('slow', n, severity);
    await inLine('gateway', index + 1);
  }
  await tocsin.send(
    group('slow-f', [firing(labelsOf('slow', 'f', 'info')), firing(labelsOf('slow', 'g', 'critical'))]),
  );
  // There is one free run slot, so the risen run is back in line before this one gets there.
  await send('slow', 'e');
  await inLine('gateway', 6);
  expect(await tocsin.all('runs', 'status=queued')).toHaveLength(6);
  expect((await send('slow', 'one-too-many')).run_id).toBeNull();

  await tocsin.send(group('slow-c', [resolved(labelsOf('slow', 'c', 'warning'))]));
  await inLine('gateway', 5);
  await tocsin.kill();
  gateway.answer = () => SURE;
  await tocsin.start();
  await until('all of them to run', async () => (await tocsin.all('runs', 'status=completed')).length === 5);
  const [, ...calls] = gateway.calls;
  expect(calls.map(tagOf)).toEqual(['g', 'd', 'b', 'e', 'a']);
  expect(calls[0].message).toContain('2 alerts');
  expect(gateway.mostAtOnce).toBe(1);
}, 60_000);

describe('when a critical alert finds every slot taken', () => {
  test('it takes one back from a read, which is made again afterwards', async () => {
    const { tocsin, gateway, send, completes } = await start({ slots: 1, gateway: { read_only_agents: '*' } });
    const warning = await send('slow', 1);
    await until('the read', () => gateway.calls.length === 1);
    await completes(await send('quick', 2, 'critical'));
    await until('the read to be made again', () => gateway.calls.length === 3);
    gateway.calls[2].release();
    expect(await tocsin.ended(warning.run_id)).toMatchObject({ status: 'completed', steps: [{ attempts: 1 }] });
    expect(gateway.calls.map(({ agent, cancelled }) => [agent, cancelled])).toEqual([
      ['slow', true],
      ['quick', false],
      ['slow', false],
    ]);
    expect(gateway.mostAtOnce).toBe(1);
  });

  test('it never stops an agent that may be acting, and goes next', async () => {
    const { gateway, send, flood, completes, inLine } = await start({
      slots: 1,
      config: { runs: { max_concurrency: 2 } },
    });
    await flood('slow', 3);
    const critical = await send('quick', 'critical', 'critical');
    await inLine('gateway', 3);
    gateway.calls[0].release();
    await completes(critical);
    expect(gateway.calls.slice(0, 2)).toMatchObject([{ cancelled: false }, { agent: 'quick' }]);
  });
});

test('with one run at a time and one call at a time, every run still finishes', async () => {
  const steps = [{ parallel: { name: 'checks', steps: [ask('logs'), ask('graphs')] } }, ask('last')];
  const { tocsin, gateway, flood } = await start({
    slots: 1,
    config: { runs: { max_concurrency: 1 } },
    pipelines: { steps },
  });
  await flood('steps', 10);
  await until('ten runs', async () => (await tocsin.all('runs', 'status=completed')).length === 10);
  expect([gateway.calls.length, gateway.mostAtOnce]).toEqual([30, 1]);
});

describe('the status says that the gateway hangs', () => {
  const stateOf = async (tocsin) => (await tocsin.get('/api/status')).executors.gateway;

  test('once a call has timed out, and until it answers', async () => {
    const { tocsin, send, completes } = await start({ pipelines: { slow: [ask('slow', { timeout_seconds: 0.5 })] } });
    await send('slow', 1);
    await until('the status', async () => (await stateOf(tocsin)).state === 'hanging');
    expect((await tocsin.request('GET', '/metrics')).body).toContain('tocsin_executor_up{executor="gateway"} 0');
    await until('the log', () => tocsin.output().includes('the gateway executor hangs'));
    await completes(await send('quick', 1));
    await until('it to be up', async () => (await stateOf(tocsin)).state === 'up');
  });

  test('when runs wait and it is silent, but not while its agent uses tools', async () => {
    const { tocsin, gateway, flood } = await start({ slots: 2, begin: startService });
    await flood('slow', 3);
    await until('the call', () => gateway.calls.length === 1);
    gateway.calls[0].tool('logs', {}, 'nothing');
    for (let turn = 0; turn < 20; turn++) await stateOf(tocsin);
    tocsin.clock.advance(40_000);
    expect((await stateOf(tocsin)).state).toBe('up');
    await tocsin.eventually('the status', async () => (await stateOf(tocsin)).state === 'hanging', 1000);
    expect((await stateOf(tocsin)).detail).toMatch(/hangs: it has 1 call, and has answered none for 3\d s/);
  });
});
