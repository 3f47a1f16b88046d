import { describe, expect, test } from '@jest/globals';
import { firing, group, resolved } from '../support/alerts.js';
import { startService } from '../support/app.js';
import { startSlack } from '../support/slack.js';
import { steppedClock } from '../support/stepped-clock.js';
import { startTarget } from '../support/target.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { closeAfterEach, use } from '../support/use.js';

closeAfterEach();

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const STEPS = [
  ['back', -HOUR],
  ['forward', 40 * 24 * HOUR],
];

const labels = (p, n = 1) => ({ alertname: `${p}-${n}`, p });
const alert = (p, n = 1, as = firing) => group(`${p}-${n}`, [as(labels(p, n))]);
const on = (p, ...steps) => ({ trigger: { match: { p } }, steps });
const signOff = (timeout_seconds) => ({ name: 'ok', executor: 'human', prompt_template: 'Restart?', timeout_seconds });

describe.each(STEPS)('when the clock steps %s', (_, ms) => {
  test('the built service keeps posting, retrying and waiting as if it had not', async () => {
    const [slack, clock] = [await use(startSlack()), await use(steppedClock())];
    const target = await use(
      startTarget(({ url }) => ({ status: url === '/flaky' && target.requests.length === 1 ? 503 : 200 })),
    );
    const call = (name, method, more) => ({
      name,
      executor: 'http',
      executor_config: { method, url: `${target.url}/${name}` },
      ...more,
    });
    const tocsin = await use(
      startTocsin({
        env: clock.env,
        nodeArgs: clock.nodeArgs,
        config: { slack: slack.config },
        pipelines: {
          retry: on('retry', call('flaky', 'GET', { on_error: 'retry', retry_delay_seconds: 2 })),
          ask: on('ask', signOff(600), call('restart', 'POST')),
        },
      }),
    );
    const [asking] = await tocsin.send(alert('ask'));
    await slack.waitFor('Restart?');
    const [retrying] = await tocsin.send(alert('retry'));
    await until('the first try', () => target.requests.length === 1);

    clock.step(ms, tocsin);
    expect((await tocsin.ended(retrying.run_id)).status).toBe('completed');
    await tocsin.send(alert('unmatched'));
    await slack.waitFor('unmatched-1');
    const [approval] = await tocsin.pendingApprovals();
    await tocsin.post(`/api/approvals/${approval.id}`, { decision: 'approve' });
    expect((await tocsin.ended(asking.run_id)).status).toBe('completed');
    expect(target.requests.map(({ url }) => url)).toEqual(['/flaky', '/flaky', '/restart']);
  });

  async function startWaiting() {
    const tries = [];
    const flaky = () => {
      if (tries.push(service.clock.monotonic()) === 1)
        throw Object.assign(new Error('busy'), { retryAfterMs: 5 * MINUTE });
      return 'fine';
    };
    const read = { name: 'read', executor: 'gateway', executor_config: { agent: 'a' }, prompt_template: 'Look' };
    const service = await use(
      startService({
        executors: { gateway: flaky },
        config: { incidents: { expire_after_seconds: 1800 } },
        pipelines: { retry: on('retry', { ...read, on_error: 'retry' }), ask: on('ask', signOff(600)) },
      }),
    );
    const began = service.clock.monotonic();
    const receipts = {};
    for (const p of ['retry', 'ask', 'unmatched', 'over']) [receipts[p]] = await service.send(alert(p));
    await service.send(alert('over', 1, resolved));
    const statusOf = async (list, id) => (await service.get(`/api/${list}/${id}`)).status;
    await until('both runs to wait', async () => (await service.all('runs', 'status=waiting')).length === 2);
    const expectAfter = async (minutes, what, probe) => {
      service.clock.advance(began + (minutes - 1) * MINUTE - service.clock.monotonic());
      for (let sweeps = 0; sweeps < 10; sweeps++, service.clock.advance(250)) {
        await service.get('/api/status');
        expect([what, Boolean(await probe())]).toEqual([what, false]);
      }
      service.clock.advance(MINUTE);
      await service.eventually(what, probe, 100);
    };
    const stepped = () => service.logged.some(({ message }) => message.startsWith('the clock stepped'));
    return { service, receipts, tries, statusOf, expectAfter, stepped };
  }

  async function expectWaitsKept({ service, receipts, tries, statusOf, expectAfter }) {
    expect(
      (await service.send(alert('over', 1, (each) => firing(each, { startsAt: '2027-07-01T00:00:00Z' }))))[0],
    ).toMatchObject({
      id: receipts.over.id,
    });
    await expectAfter(5, 'the retry', () => tries.length === 2);
    await expectAfter(
      10,
      'the approval to expire',
      async () => (await service.all('approvals', 'status=expired')).length,
    );
    await expectAfter(
      30,
      'the incident to expire',
      async () => (await statusOf('incidents', receipts.unmatched.id)) === 'expired',
    );
  }

  test('stored waits keep their length, and new times follow the clock', async () => {
    const world = await startWaiting();
    const { service } = world;
    service.clock.step(ms);
    await service.eventually('the step to be taken', world.stepped);
    const [{ id }] = await service.send(alert('later'));
    expect(Date.parse((await service.get(`/api/incidents/${id}`)).opened_at)).toBe(service.clock.now());
    await service.stop();
    await service.start();
    await expectWaitsKept(world);
  });

  test('they do so too if tocsin was down just then', async () => {
    const world = await startWaiting();
    await world.service.stop();
    world.service.clock.step(ms);
    await world.service.start();
    await expectWaitsKept(world);
  });
});
