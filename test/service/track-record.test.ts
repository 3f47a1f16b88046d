import { expect, test } from '@jest/globals';
import { DAY_MS } from '../../src/base/clock.js';
import { findRun } from '../../src/store/queries/runs.js';
import { firing, group } from '../support/alerts.js';
import { startService } from '../support/app.js';
import { signIn } from '../support/console.js';
import { closeAfterEach, use } from '../support/use.js';

closeAfterEach();

const look = {
  name: 'look',
  executor: 'gateway',
  executor_config: { agent: 'a' },
  prompt_template: '{{ labels.score }}',
};

async function start(step) {
  const tocsin = await use(
    startService({
      config: { executors: { gateway: {} } },
      executors: { gateway: ({ prompt }) => ({ confidence: parseFloat(prompt), summary: 'A bad deploy.' }) },
      pipelines: { p: { trigger: {}, steps: [step] } },
    }),
  );
  const page = await signIn(tocsin.app.url);
  const mark = (id, verdict, step) => tocsin.post(`/api/runs/${id}/marks`, { verdict, step });
  let sent = 0;
  async function run(score, verdict) {
    const [{ run_id }] = await tocsin.send(group(`g${++sent}`, [firing({ alertname: `A${sent}`, score })]));
    await tocsin.ended(run_id);
    if (verdict) await mark(run_id, verdict);
    return run_id;
  }
  return { store: tocsin.app.service.store, page, run, mark };
}

test('a verdict is set against the marked answers of about its score, with no min_precision too', async () => {
  const { store, page, run } = await start(look);
  const first = await run('0.9', 'right');
  expect((await findRun(store, { id: first })).verdict.offers[0].alike).toBeUndefined();
  await run('1', 'wrong');
  await run('0.3', 'wrong');
  expect(await page(`/runs/${await run('0.95')}`)).toContain('answers like this were right 1 of 2 times');
  expect(await page(`/runs/${await run('0.5')}`)).toContain('no answer like this has been marked yet');
  const plotted = await page('/pipelines/p');
  expect(plotted).toContain('Scores from 0.9 to 1: right 1 of 2 times, interval 3% to 97%');
  expect(plotted).toContain('Scores from 0.3 to under 0.4: right 0 of 1 time, interval 0% to 95%');
});

test("the pipeline's page follows what a gate has earned, and says when nobody marks any more", async () => {
  const { store, page, run, mark } = await start({ ...look, min_precision: 0.2 });
  expect(await page('/pipelines/p')).toContain('It takes 2 more Right marks');
  const first = await run('0.6', 'right');
  await run('0.6', 'right');
  expect(await page('/pipelines/p')).toContain('Scores from 0.6 meet min_precision 0.2');
  await mark(first, 'wrong');
  expect(await page('/pipelines/p')).toContain('Not earned');

  await mark(first, 'right');
  await store.write((tx) => tx.execute(`update marked_verdicts set marked_at = marked_at - ${40 * DAY_MS}`, []));
  expect(await page('/pipelines/p')).toContain('Stale');
  expect(await page(`/runs/${await run('0.6')}`)).toContain('right 2 of 2 times, but none has been marked for 40 days');

  const ending = async () => (await findRun(store, { id: await run('0.6') })).status;
  expect(await ending()).toBe('completed');
  await store.write((tx) => tx.execute(`update marked_verdicts set marked_at = marked_at - ${325 * DAY_MS}`, []));
  expect(await ending()).toBe('escalated');
  expect(await page('/pipelines/p')).toContain('It takes 2 more Right marks');
});

test("a run's items are one mark, and their share of Wrong is kept", async () => {
  const over = Array.from({ length: 10 }, (_, item) => item);
  const { page, run, mark } = await start({
    fan_out: { name: 'each', over, steps: [{ ...look, min_precision: 0.5 }] },
  });
  const markItems = async (wrong) => {
    const id = await run('0.9');
    for (const item of over) {
      expect((await mark(id, item < wrong ? 'wrong' : 'right', `each/${item}/look`)).status).toBe(200);
    }
  };
  await markItems(0);
  expect(await page('/pipelines/p')).toMatch(/right 1 of 1 time.*Not earned/);
  for (const wrong of [5, 5, 1]) await markItems(wrong);
  expect(await page('/pipelines/p')).toContain('right 2 of 4 times');
  for (let runs = 0; runs < 18; runs++) await markItems(0);
  expect(await page('/pipelines/p')).toMatch(/right 20 of 22 times.*Earned/);
}, 60_000);
