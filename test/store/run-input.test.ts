import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { openStore } from '../../src/store/open.js';
import { firing, group } from '../support/alerts.js';
import { startService } from '../support/app.js';
import { scratch } from '../support/scratch.js';
import { sites } from '../support/site.js';
import { closeAfterEach, use } from '../support/use.js';

closeAfterEach();

const steps = [{ name: 'ask', executor: 'human', prompt_template: 'Go on?' }];

test.each([
  ['completed', 'select 1'],
  ['failed', `insert into journal select id, '"damaged"', '{' from runs`],
])('a run that has %s keeps the input that it began with, which the API does not show', async (status, damage) => {
  const url = sites.newDatabase?.() ?? `sqlite:${join((await use(scratch())).dir, 'tocsin.db')}`;
  const tocsin = await use(startService({ config: { database: { url } }, pipelines: { p: { trigger: {}, steps } } }));
  const whileStopped = async (sql) => {
    await tocsin.stop();
    const store = await openStore(url);
    const { rows } = await store.write((tx) => tx.execute(sql, [])).finally(() => store.close());
    await tocsin.start();
    return rows;
  };
  const first = firing({ alertname: 'Down', pod: 'a' });
  const [{ run_id }] = await tocsin.send(group('g', [first]));
  const [approval] = await tocsin.pendingApprovals();
  await tocsin.send(group('g', [first, firing({ alertname: 'Down', pod: 'b' })]));
  await whileStopped(damage);
  await tocsin.post(`/api/approvals/${approval.id}`, { decision: 'approve' });
  await tocsin.eventually('its end', async () => (await tocsin.all('runs', `status=${status}`)).length > 0);

  expect(await tocsin.get(`/api/runs/${run_id}`)).not.toHaveProperty('input');
  const [{ input }] = await whileStopped(`select input from results where run_id = '${run_id}'`);
  expect(JSON.parse(input)).toMatchObject({ id: run_id, started_by: 'alert', alerts: [{ labels: { pod: 'a' } }] });
});
