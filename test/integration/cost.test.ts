import { expect, test } from '@jest/globals';
import { launchChromium, PHONE } from '../console/browser.js';
import { firing, group } from '../support/alerts.js';
import { OPERATOR_TOKEN } from '../support/client.js';
import { startGateway } from '../support/gateway.js';
import { startPostgres } from '../support/postgres.js';
import { startTocsin } from '../support/tocsin.js';
import { closeAfterEach, use } from '../support/use.js';

closeAfterEach();

test('two replicas share one daily budget and lose no cent, and the report shows it on a phone', async () => {
  const [postgres, gateway] = [await use(startPostgres({ fsync: 'off' })), await use(startGateway())];
  const think = { name: 'think', executor: 'gateway', executor_config: { agent: 'sre' }, prompt_template: 'Why?' };
  const config = {
    database: { url: postgres.createDatabase() },
    // $0.40 a call.
    prices: { 'test/scripted': { input: 10_000, output: 20_000 } },
    budget: { daily_cost: 8 },
    executors: { gateway: { url: gateway.url, max_concurrency: 4 } },
  };
  const other = { steps: [{ ...think, executor_config: { agent: 'sre', model: 'new' } }] };
  const one = await use(startTocsin({ config, pipelines: { triage: { trigger: {}, steps: [think] }, other } }));
  const replicas = [one, await use(startTocsin({ site: one.site }))];
  await one.ended((await one.post('/api/runs', { pipeline: 'other' })).body.id);

  const runs = await Promise.all(
    Array.from({ length: 40 }, async (_, index) => {
      const [{ run_id }] = await replicas[index % 2].send(group(`g${index}`, [firing({ alertname: `A${index}` })]));
      return run_id;
    }),
  );
  const answered = [];
  for (const id of runs) if ((await one.ended(id)).status === 'completed') answered.push(id);
  // Twenty fit, and the seven other slots may each have had a call in flight.
  expect(answered.length).toBeGreaterThanOrEqual(20);
  expect(answered.length).toBeLessThanOrEqual(27);
  const { total } = await replicas[1].get('/api/report');
  expect([total.priced_runs, total.cost.priced]).toEqual([answered.length, (answered.length * 4) / 10]);

  for (const [index, id] of answered.slice(0, 4).entries()) {
    await one.post(`/api/runs/${id}/marks`, { verdict: index > 0 ? 'right' : 'wrong' });
  }
  await one.post(`/api/incidents/${(await one.ended(runs[0])).incident_id}/acknowledge`);
  const page = await (await use(launchChromium())).newPage({ viewport: PHONE });
  await page.goto(`${one.url}/runs/${answered[0]}#token=${OPERATOR_TOKEN}`);
  await page.locator('#verdict', { hasText: '$0.40' }).waitFor();
  await page.getByRole('link', { name: 'Report', exact: true }).click();
  const row = (name) => page.locator('tr', { hasText: name }).innerText();
  expect(await row('triage')).toMatch(/75%\s+3 of 4[^]+\$0\.40 each[^]+1 incident/);
  expect(await row('All pipelines')).toMatch(/\+ unpriced\s+test\/new/);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width);

  await page.getByLabel('From').fill('2020-01-01');
  await page.getByLabel('To', { exact: true }).fill('2020-12-31');
  await page.getByRole('button', { name: 'Show' }).click();
  await page.waitForURL(/to=2020-12-31/);
  expect(await row('triage')).toMatch(/no marks\s+\$0\.00/);
}, 180_000);
