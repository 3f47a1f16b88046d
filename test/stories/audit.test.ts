import { afterAll, expect, test } from '@jest/globals';
import { firing, group } from '../support/alerts.js';
import { startTarget } from '../support/target.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';

const closing = [];
afterAll(() => Promise.all(closing.map((each) => each.close())));

test('a side effect that a crash interrupts is logged as begun and then unknown, and its run is found', async () => {
  const target = await startTarget(() => new Promise(() => undefined));
  closing.push(target);
  const restart = { name: 'restart', executor: 'http', executor_config: { method: 'POST', url: target.url } };
  const tocsin = await startTocsin({ pipelines: { fix: { steps: [restart] } } });
  closing.push(tocsin);
  const { body: run } = await tocsin.post('/api/runs', { pipeline: 'fix', labels: { service: 'cart' } });
  await tocsin.send(group('other', [firing({ alertname: 'Down', service: 'mail' })]));
  await until('the request', () => target.requests.length > 0);
  await tocsin.kill();
  await tocsin.start();
  await tocsin.ended(run.id);

  expect(await tocsin.all('audit', `run=${run.id}`)).toMatchObject([
    { action: 'side_effect', outcome: 'unknown', reason: expect.stringContaining('interrupted') },
    { action: 'side_effect', outcome: 'begun', details: { started_by: 'operator:oncall', automatic: false } },
    { action: 'start', outcome: 'done', who: 'operator:oncall', incident_id: run.incident_id },
  ]);
  expect(await tocsin.all('runs', 'q=interrupted&matcher=service="cart"&since=1h')).toMatchObject([{ id: run.id }]);
});

test('a reload by SIGHUP is logged', async () => {
  const tocsin = await startTocsin();
  closing.push(tocsin);
  tocsin.signal('SIGHUP');
  const entry = await until('the entry', async () => (await tocsin.all('audit', 'action=reload'))[0]);
  expect(entry).toMatchObject({ who: null, via: 'signal', outcome: 'done', details: { changed: [] } });
});
