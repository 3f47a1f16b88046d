import { expect, test } from '@jest/globals';
import { firing, group } from '../support/alerts.js';
import { startGateway } from '../support/gateway.js';
import { sites } from '../support/site.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { closeAfterEach, use } from '../support/use.js';

closeAfterEach();

const SURE = { confidence: 1, summary: 'sure' };
const look = {
  name: 'look',
  executor: 'gateway',
  executor_config: { agent: 'look' },
  prompt_template: '<{{ labels.n }}>',
};
const tagOf = (call) => /<(.*?)>/.exec(call.message)[1];

async function start(config = {}) {
  const gateway = await use(startGateway({ answer: (call) => call.hold() }));
  const tocsin = await use(
    startTocsin({
      pipelines: { triage: { trigger: {}, steps: [look] } },
      config: { executors: { gateway: { url: gateway.url, read_only_agents: '*' } }, ...config },
    }),
  );
  const send = async (n) => (await tocsin.send(group(n, [firing({ alertname: 'Down', n })])))[0];
  return { gateway, tocsin, send };
}

test('a run that keeps crashing tocsin is set aside and escalated, and those beside it finish', async () => {
  const { gateway, tocsin, send } = await start({ slack: { mention: ['S0ONCALL'] } });
  const innocent = [await send('a'), await send('b')];
  await until('their calls', () => gateway.running === 2);
  let crash = null;
  let crashes = 0;
  // The first stays in progress throughout, and the second at the first two crashes.
  gateway.answer = async (call) => {
    if (tagOf(call) !== 'poison') return tagOf(call) === 'b' && crashes >= 2 ? SURE : call.hold();
    if (crashes < 2) await until('all three to be in progress', () => gateway.running === 3);
    crash = tocsin.kill();
    return call.hold();
  };
  const poison = await send('poison');
  const isSetAside = async () => (await tocsin.all('runs', 'status=escalated').catch(() => [])).length > 0;
  while (
    (await until('a crash or the end', async () => (crash ? 'crash' : (await isSetAside()) && 'end'), 40_000)) ===
    'crash'
  ) {
    await crash;
    crash = null;
    expect(++crashes).toBeLessThanOrEqual(5);
    await until('the sockets to close', () => gateway.openSockets() === 0);
    await tocsin.start();
  }

  const reason = expect.stringMatching(/check by hand.*set aside, since it was in progress at 5 crashes/);
  expect(await tocsin.ended(poison.run_id)).toMatchObject({ status: 'escalated', ended_by: { reason } });
  const { messages } = await tocsin.get(`/api/incidents/${poison.id}`);
  expect(JSON.stringify(messages.find(({ kind }) => kind === 'escalation'))).toContain('set aside');
  gateway.answer = () => SURE;
  for (const call of gateway.calls) call.release();
  for (const { run_id } of [...innocent, await send('later')])
    expect((await tocsin.ended(run_id)).status).toBe('completed');
}, 180_000);

test('restarts by SIGTERM do not count, even if the supervisor does not wait', async () => {
  // A killed replica's job stays locked for a while, so there the grace period runs out instead.
  const isKilled = !sites.newDatabase;
  const { gateway, tocsin, send } = await start({ server: { shutdown_grace_seconds: isKilled ? 60 : 0 } });
  const { run_id } = await send('a');
  for (let restarts = 1; restarts <= 4; restarts++) {
    await until('the call', () => gateway.calls.length === restarts);
    const exited = tocsin.kill('SIGTERM');
    if (isKilled) {
      await until('it to be stopping', async () => (await tocsin.request('GET', '/readyz')).status === 503);
      // Its commit comes after whatever the shutdown stores first.
      await tocsin.post('/api/resume');
      await tocsin.kill();
    }
    await exited;
    await tocsin.start();
  }
  await until('the last call', () => gateway.calls.length === 5);
  gateway.calls[4].release();
  expect((await tocsin.ended(run_id)).status).toBe('completed');
}, 90_000);
