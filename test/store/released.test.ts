import { readdirSync, readFileSync } from 'node:fs';
import { afterAll, expect, test } from '@jest/globals';
import { DatabaseSync } from '@photostructure/sqlite';
import { historyOf } from '../../src/incidents/history/history.js';
import { updateIndex } from '../../src/incidents/search/indexer.js';
import { findIncident } from '../../src/store/queries/incidents.js';
import { runsToMark } from '../../src/store/queries/marks.js';
import { startWorld } from '../notify/world.js';
import { firing, group } from '../support/alerts.js';
import { startService } from '../support/app.js';
import { sqlOn } from '../support/postgres.js';
import { scratch } from '../support/scratch.js';
import { sites } from '../support/site.js';
import { startTarget } from '../support/target.js';
import { runCommand } from '../support/tocsin.js';

const DUMPS = 'test/store/released';
const folder = scratch();
afterAll(() => folder.remove());

/** Gives the URL of a database that holds the dump. */
async function restore(dump, name = dump) {
  const sql = readFileSync(`${DUMPS}/${dump}`, 'utf8');
  if (dump.endsWith('.postgres.sql')) {
    const url = sites.newDatabase();
    await sqlOn(url, sql);
    return url;
  }
  const file = folder.write(`${name}.db`, '');
  const db = new DatabaseSync(file);
  db.exec(sql);
  db.close();
  return `sqlite:${file}`;
}

test('schema 4 opens whole, and its waiting run goes on', async () => {
  const url = await restore('schema-4.sql');
  const target = await startTarget();
  // It has no gateway and no pipeline files, so the run can only go on from what was stored.
  const tocsin = await startService({ config: { database: { url } }, env: { TARGET: target.url } });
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
    const toMark = async () => (await runsToMark(tocsin.app.service.store, { limit: 10 })).map(({ id }) => id);
    expect(await toMark()).toEqual([rejected.id]);
    for (const { id } of [waiting, rejected]) {
      const { body } = await tocsin.post(`/api/runs/${id}/marks`, { verdict: 'right' });
      expect(body).toMatchObject({ step: 'each', score: 0.9, verdict: 'right' });
    }
    expect(await toMark()).toEqual([]);
    await tocsin.eventually('the old incidents to be remembered', async () => {
      const again = { ...(await findIncident(tocsin.app.service.store, { id: rejected.incident_id })), id: 'later' };
      return (await historyOf(tocsin.app.service.store, again, again.headline.labels))[0]?.mark === 'right';
    });
    const repeat = group('2', [firing({ alertname: 'Down', service: 'checkout' })]);
    expect(await tocsin.send(repeat)).toMatchObject([{ id: waiting.incident_id, decision: 'repeat' }]);

    await tocsin.post(`/api/approvals/${(await tocsin.pendingApprovals())[0].id}`, { decision: 'approve' });
    expect((await tocsin.ended(waiting.id)).status).toBe('completed');
    expect(target.requests.map(({ url }) => url)).toEqual(['/checkout']);

    const { rows } = await tocsin.app.service.store.execute('select input from results order by run_id', []);
    const inputs = rows.map(({ input }) => JSON.parse(input));
    expect(inputs).toMatchObject([null, { id: waiting.id, alerts: [{ labels: { service: 'checkout' } }] }]);
  } finally {
    await Promise.all([tocsin.close(), target.close()]);
  }
});

test('a replay leaves schema 4 as it is, and names the runs that have no recording', async () => {
  const url = await restore('schema-4.sql', 'replayed');
  const file = url.slice('sqlite:'.length);
  const before = readFileSync(file);
  const config = folder.write('tocsin.yaml', `database: { url: "${url}" }`);
  const draft = folder.write('fix.yaml', 'steps: [{ name: ask, executor: human, prompt_template: Go? }]');
  const { code, stdout } = await runCommand(['replay', draft, '--config', config]);
  expect(stdout).toMatch(/Skipped\n +1 run: it has no recording.*\n +01a2d4f5-f14c-/);
  expect([code, readFileSync(file).equals(before)]).toEqual([1, true]);
});

const schemas = readdirSync(DUMPS).flatMap((name) => /^unfinished-(\d+)\.sqlite/.exec(name)?.[1] ?? []);

test.each(schemas)('what schema %s left unfinished is finished, and no more is sent than was shown', async (schema) => {
  const url = await restore(`unfinished-${schema}.${sites.newDatabase ? 'postgres' : 'sqlite'}.sql`);
  const config = { database: { url }, approvals: { approvers: ['U0ANA'] } };
  // The approvers were shown this host, so a stand-in takes the requests.
  const env = { TARGET_URL: 'http://ops.example.com' };
  const paths = [];
  const http = (call) => ({ summary: `request ${paths.push(new URL(call.config.url).pathname)}` });
  const { tocsin, slack, posted, eventually } = await startWorld({ clicks: 'http', config, env, executors: { http } });
  const request = await posted('Approval needed: Unsent');
  expect(request.body).toContain('/restart/Unsent');
  const search = async () =>
    (await tocsin.all('incidents', 'q=unsen&matcher=alertname!="x"')).map(({ title }) => title);
  expect(await search()).toEqual(['Unsent']);
  await updateIndex(tocsin.app.service, new AbortController().signal);
  expect(await search()).toEqual(['Unsent']);
  await tocsin.post('/api/resume');
  const approvals = await eventually('the queued run to ask', async () => {
    const pending = await tocsin.all('approvals', 'status=pending');
    return pending.length === 3 && pending;
  });

  const old = approvals.find(({ prompt }) => prompt === 'Restart Posted?');
  await slack.click(request, { action_id: 'approve', value: old.id }, 'U0ANA');
  const { ended_by } = await eventually('the run to end', async () => {
    const run = await tocsin.get(`/api/runs/${old.run_id}`);
    return run.finished_at && run;
  });
  // Schema 4 showed only the next step.
  expect([paths, ended_by?.reason]).toEqual(
    schema === '4'
      ? [['/restart/Posted'], expect.stringContaining('did not show it')]
      : [['/restart/Posted', '/purge/Posted'], undefined],
  );
});
