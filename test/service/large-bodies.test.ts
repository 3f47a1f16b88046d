import { expect, test } from '@jest/globals';
import { readBody } from '../../src/alerts/body.js';
import { parseJsonInSlices } from '../../src/base/json.js';
import { SLICE_LENGTH } from '../../src/base/slices.js';
import { ingestBody } from '../../src/incidents/intake/index.js';
import { firingAlerts } from '../../src/store/queries/incidents.js';
import { firing, group, resolved } from '../support/alerts.js';
import { startService } from '../support/app.js';
import { use } from '../support/use.js';

const COUNT = 2 * SLICE_LENGTH + 1;
const labelsOf = (n) => ({ alertname: 'PodNotReady', pod: `worker-${n}`, severity: n % 3 ? 'warning' : 'info' });
const alerts = Array.from({ length: COUNT }, (_, n) => firing(labelsOf(n)));

test('a body of several slices is stored whole or not at all, and reads are answered meanwhile', async () => {
  const tocsin = await use(startService());
  const { service } = tocsin.app;
  const take = async (listed) => {
    const bytes = Buffer.from(JSON.stringify(group('pods', listed)));
    return (await ingestBody(service, 'prometheus', await readBody(bytes, service.clock.now())))[0];
  };
  const count = async (status) =>
    (await service.store.execute(`select count(*) as n from alerts where status = '${status}'`, [])).rows[0].n;

  let [isTaken, turns] = [false, 0];
  const seen = new Set();
  const taking = take(alerts).finally(() => (isTaken = true));
  for (; !isTaken; turns++) {
    seen.add(await count('firing'));
    await new Promise(setImmediate);
  }
  const { id } = await taking;
  expect(turns).toBeGreaterThan(5);
  expect([...seen].filter((stored) => stored !== COUNT)).toEqual([0]);
  expect(new Set((await firingAlerts(service.store, id)).map(({ alert }) => alert.labels.pod)).size).toBe(COUNT);

  expect((await take(alerts)).decision).toBe('repeat');
  await take(alerts.slice(0, 1));
  expect(await count('unreported')).toBe(COUNT - 1);
  expect((await take(alerts.map(({ labels }) => resolved(labels)))).decision).toBe('resolved');
  expect(await count('resolved')).toBe(COUNT);
});

test('a long list is read in slices just as it is read whole, faults too', async () => {
  const list = (count) => Array.from({ length: count }, (_, n) => (n % 2 ? `{"n":[${n},"],\\""]}` : n)).join();
  const [long, full] = [list(COUNT), list(SLICE_LENGTH)];
  const texts = [
    `{"before":[1,2],"alerts":[${long}],"more":[${long}],"__proto__":1}`,
    `{"alerts":[${long}],"alerts":[]}`,
    `{"alerts":[${full}]}`,
    `{"deeper":{"alerts":[${long}]}}`,
    `[[${long}]]`,
    `{"alerts":[${full},]}`,
    `{"alerts":[${long}}}`,
    `{"alerts":[${long},oops]}`,
    `{[${long}]:1}`,
    `{"alerts":[${long}]`,
  ];
  const outcome = (reading) => reading.then(JSON.stringify, ({ message }) => message);
  for (const text of texts)
    expect(await outcome(parseJsonInSlices(text))).toBe(await outcome(Promise.resolve(text).then(JSON.parse)));
});
