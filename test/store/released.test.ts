import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { DatabaseSync } from '@photostructure/sqlite';
import { firing, group } from '../support/alerts.js';
import { startService } from '../support/app.js';
import { scratch } from '../support/scratch.js';
import { startTarget } from '../support/target.js';

test.each(readdirSync('test/store/released'))('%s opens whole, and its waiting run goes on', async (dump) => {
  const folder = scratch();
  const file = folder.write('tocsin.db', '');
  const db = new DatabaseSync(file);
  db.exec(readFileSync(`test/store/released/${dump}`, 'utf8'));
  db.close();
  const target = await startTarget();
  // It has no gateway and no pipeline files, so the run can only go on from what was stored.
  const tocsin = await startService({ config: { database: { url: `sqlite:${file}` } }, env: { TARGET: target.url } });
  try {
    const [waiting, rejected] = await tocsin.all('runs');
    expect((await tocsin.get(`/api/runs/${rejected.id}`)).step_statuses).toMatchObject({
      each: 'completed',
      ask: 'aborted',
    });
    expect(await tocsin.get(`/api/incidents/${rejected.incident_id}`)).toMatchObject({
      alerts: [{ labels: { service: 'cart' } }],
      approvals: [{ votes: [{ comment: 'not now' }] }],
    });
    const repeat = group('2', [firing({ alertname: 'Down', service: 'checkout' })]);
    expect(await tocsin.send(repeat)).toMatchObject([{ id: waiting.incident_id, decision: 'repeat' }]);

    await tocsin.post(`/api/approvals/${(await tocsin.pendingApprovals())[0].id}`, { decision: 'approve' });
    expect((await tocsin.ended(waiting.id)).status).toBe('completed');
    expect(target.requests.map(({ url }) => url)).toEqual(['/checkout']);
  } finally {
    await Promise.all([tocsin.close(), target.close()]);
    folder.remove();
  }
});
