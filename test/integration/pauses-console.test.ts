import { expect, test } from '@jest/globals';
import { launchChromium } from '../console/browser.js';
import { firing, group } from '../support/alerts.js';
import { OPERATOR_TOKEN } from '../support/client.js';
import { startTocsin } from '../support/tocsin.js';
import { use } from '../support/use.js';

test("a pause is added in the reader's time zone, shown where it holds, and lifted; a schedule shows its times", async () => {
  const steps = [{ end: { status: 'stopped' } }];
  const pipelines = { triage: { trigger: {}, steps }, nightly: { schedule: { cron: '30 2 29 2 *' }, steps } };
  const [browser, tocsin] = await Promise.all([launchChromium(), startTocsin({ pipelines })].map(use));
  const page = await (await browser.newContext({ timezoneId: 'America/New_York' })).newPage();
  await page.goto(`${tocsin.url}/pauses#token=${OPERATOR_TOKEN}`);
  const add = async (fields, answer) => {
    for (const [name, value] of Object.entries(fields)) await page.locator(`#add-pause [name=${name}]`).fill(value);
    await page.getByRole('button', { name: 'Add the pause' }).click();
    await page.locator('#answer', { hasText: answer }).waitFor();
  };

  await add({ matchers: 'service:db', reason: '<b>Upgrade</b>', ends_at: '2099-07-01T22:00' }, 'a matcher is a label');
  await page.reload();
  await add({ matchers: 'service="db"', reason: '<b>Upgrade</b>', ends_at: '2099-07-01T22:00' }, 'The pause is stored');
  expect((await tocsin.get('/api/pauses')).items).toMatchObject([
    { status: 'active', pipeline: null, matchers: ['service="db"'], ends_at: '2099-07-02T02:00:00.000Z' },
  ]);
  const [{ id }] = await tocsin.send(group('g', [firing({ alertname: 'Down', service: 'db' })]));
  for (const path of ['/', `/incidents/${id}`, '/pauses']) {
    await page.goto(tocsin.url + path);
    expect(await page.locator('main').innerText()).toContain('<b>Upgrade</b>');
  }
  await page.getByRole('button', { name: 'Lift' }).click();
  await page.getByText('No maintenance is in force').waitFor();

  await page.goto(`${tocsin.url}/pipelines/nightly`);
  const [{ next_due_at }] = (await tocsin.get('/api/schedules')).items;
  expect(await page.locator('#schedule time').getAttribute('datetime')).toBe(next_due_at);
}, 90_000);
