import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { rmSync } from 'node:fs';
import { firing, group } from '../support/alerts.js';
import { startService } from '../support/app.js';
import { signIn } from '../support/console.js';
import { startTarget } from '../support/target.js';
import { until } from '../support/until.js';

const MINUTE = 60_000;
const look = {
  name: 'look',
  executor: 'gateway',
  executor_config: { agent: 'a' },
  prompt_template: '{{ source }} {{ annotations.due_at }} {{ labels.team }}',
};
const fix = (more) => ({
  name: 'fix',
  executor: 'http',
  executor_config: { method: 'POST', url: `${target.url}/fix` },
  ...more,
});

let tocsin, target, answer, asked;
beforeEach(async () => {
  [target, asked, answer] = [await startTarget(), [], () => ({ confidence: 1, summary: 'fine' })];
});
afterEach(() => Promise.all([tocsin.close(), target.close()]));

const fail = (summary = 'broken') => (answer = () => ({ confidence: 0.1, summary }));
const mend = () => (answer = () => ({ confidence: 1, summary: 'fine' }));
const hook = (path) => ({ channel: 'webhook', config: { url: `${target.url}/${path}` } });
const hooks = () => target.requests.map(({ url }) => url.slice(1));
const schedule = async () => (await tocsin.get('/api/schedules')).items[0];
const runs = async () => (await tocsin.all('runs')).reverse();
const nightly = (more) => ({
  schedule: { cron: '*/5 * * * *', labels: { team: 'db' } },
  steps: [look],
  notifications: { escalate: hook('page'), resolved: hook('close'), complete: hook('complete') },
  ...more,
});

async function start(more, config, others) {
  const gateway = (call) => (asked.push(call.prompt), answer());
  tocsin = await startService({ config, pipelines: { nightly: nightly(more), ...others }, executors: { gateway } });
  await tocsin.eventually(
    'the plan',
    async () => (await tocsin.app.service.store.execute('select 1 from schedules', [])).rows[0],
  );
}

/** Goes to the next due time, and resolves to the run that it starts. */
async function nextRun() {
  const { next_due_at, last_run_id } = await schedule();
  tocsin.clock.advance(Math.max(0, Date.parse(next_due_at) - tocsin.clock.now()));
  return tocsin.eventually('a run', async () => {
    const { last_run_id: id } = await schedule();
    return id !== last_run_id && id;
  });
}

const nextEnding = async () => tocsin.ended(await nextRun());
const hooksSent = (count) => tocsin.eventually(`${count} webhooks`, () => hooks().length >= count);

/** Lets each periodic task have a few turns. */
async function pass(ms) {
  tocsin.clock.advance(ms);
  let turns = 0;
  await tocsin.eventually('some turns', async () => (await schedule(), ++turns > 4));
}

test('a pass is a run and nothing else, and an alert never starts the pipeline', async () => {
  await start();
  expect(await schedule()).toMatchObject({ cron: '*/5 * * * *', timezone: 'UTC', last_due_at: null });
  const due = (await schedule()).next_due_at;
  const run = await nextEnding();
  await nextEnding();

  expect(run).toMatchObject({ status: 'completed', started_by: 'schedule' });
  expect(asked[0]).toContain(`schedule ${due} db`);
  expect(await tocsin.get(`/api/incidents/${run.incident_id}`)).toMatchObject({ status: 'checked', messages: [] });
  expect([await tocsin.all('incidents'), await tocsin.all('incidents', 'status=resolved'), hooks()]).toEqual([
    [],
    [],
    [],
  ]);
  expect(await tocsin.send(group('g', [firing({ alertname: 'nightly' })]))).toMatchObject([{ pipeline: null }]);
});

test("passes do not fill the console's list of runs", async () => {
  await start({}, undefined, { triage: { trigger: {}, steps: [look] } });
  const [{ run_id: triaged }] = await tocsin.send(group('g', [firing({ alertname: 'Down' })]));
  await tocsin.ended(triaged);
  const passed = await nextEnding();
  fail();
  const failed = await nextEnding();
  const page = await signIn(tocsin.app.url);
  const shown = async (path) =>
    ((text) => [triaged, passed.id, failed.id].map((id) => text.includes(id)))(await page(path));
  expect(await shown('/runs')).toEqual([true, false, true]);
  expect(await shown('/runs?pipeline=nightly')).toEqual([false, true, true]);
});

test('a failure pages once, outlasts expiry, is joined by its repeats and is resolved by the next pass', async () => {
  await start({}, { incidents: { expire_after_seconds: 60 } });
  fail();
  const failures = [await nextEnding(), await nextEnding()];
  answer = () => Promise.reject(new Error('the agent is gone'));
  failures.push(await nextEnding());
  const { incident_id } = await schedule();
  expect(failures.map((run) => [run.status, run.incident_id])).toEqual(
    ['escalated', 'escalated', 'failed'].map((status) => [status, incident_id]),
  );
  mend();
  await nextEnding();
  await hooksSent(3);
  expect(hooks().sort()).toEqual(['close', 'complete', 'page']);
  const { status, messages } = await tocsin.get(`/api/incidents/${incident_id}`);
  expect(status).toBe('resolved');
  expect(messages.filter(({ text }) => text.includes('nobody is mentioned or paged again'))).toHaveLength(1);

  fail();
  expect((await nextEnding()).incident_id).not.toBe(incident_id);
  await hooksSent(4);
  expect(await tocsin.all('incidents')).toMatchObject([{ status: 'open' }, { status: 'resolved' }]);
});

test('times that pass during downtime, a pause or an approval make one run each', async () => {
  await start({ steps: [look, { name: 'ask', executor: 'human', when: 'steps.look.ask', timeout_seconds: 86_400 }] });
  answer = () => ({ confidence: 1, summary: 'fine', ask: false });
  await tocsin.stop();
  tocsin.clock.advance(61 * MINUTE);
  await tocsin.start();
  await tocsin.ended(await tocsin.eventually('the missed run', async () => (await schedule()).last_run_id));

  await tocsin.post('/api/pause');
  await pass(30 * MINUTE);
  expect([(await schedule()).waits_for, (await runs()).length]).toEqual(['pause', 1]);
  answer = () => ({ confidence: 1, summary: 'fine', ask: true });
  await tocsin.post('/api/resume');
  const [approval] = await tocsin.eventually(
    'the request',
    async () => (await tocsin.all('approvals')).at(0) && tocsin.all('approvals'),
  );
  await pass(30 * MINUTE);
  expect(await schedule()).toMatchObject({ waits_for: 'last_run', incident_id: approval.incident_id });

  answer = () => ({ confidence: 1, summary: 'fine', ask: false });
  await tocsin.post(`/api/approvals/${approval.id}`, { decision: 'approve' });
  await tocsin.eventually('the third run', async () => (await runs())[2]?.finished_at);
  await pass(1000);
  expect((await runs()).map(({ status }) => status)).toEqual(['completed', 'completed', 'completed']);
  expect(await tocsin.all('incidents')).toMatchObject([{ status: 'resolved' }]);
});

test('an edited schedule counts from now, and a removed one closes its incident and its page', async () => {
  await start();
  await tocsin.stop();
  tocsin.clock.advance(61 * MINUTE);
  tocsin.site.writePipeline(
    'nightly',
    nightly({ schedule: { cron: '*/10 * * * *' }, steps: [{ end: { status: 'escalated' } }] }),
  );
  await tocsin.start();
  await pass(0);
  expect(await runs()).toEqual([]);
  const { incident_id } = await nextEnding();

  rmSync(`${tocsin.site.dir}/pipelines/nightly.yaml`);
  await tocsin.post('/api/reload');
  await hooksSent(2);
  expect(hooks()).toEqual(['page', 'close']);
  const { status, messages } = await tocsin.get(`/api/incidents/${incident_id}`);
  expect([status, messages.at(-1).text]).toEqual(['expired', expect.stringContaining('Its schedule was removed')]);
});

test.each([
  ['keeps its limits', {}, ['completed', 'escalated', 'escalated'], 1],
  ['may be meant for every due time', { cooldown_seconds: 0 }, ['completed', 'escalated', 'completed'], 3],
])('a side effect %s', async (_, limits, statuses, sent) => {
  await start({ steps: [fix(limits), look], notifications: {} }, {});
  const endings = [await nextEnding()];
  fail();
  endings.push(await nextEnding());
  mend();
  tocsin.site.writePipeline(
    'nightly',
    nightly({ steps: [fix({ cooldown_seconds: 3600, ...limits }), look], notifications: {} }),
  );
  await tocsin.post('/api/reload');
  endings.push(await nextEnding());
  expect([endings.map(({ status }) => status), hooks().length]).toEqual([statuses, sent]);
});

test('in shadow mode, a check that would have acted is an incident that pages nobody until it goes live', async () => {
  const steps = [fix(), { end: { status: 'escalated' } }];
  await start({ mode: 'shadow', steps });
  expect((await nextEnding()).status).toBe('stopped');
  expect([(await tocsin.all('incidents', 'status=open')).length, hooks()]).toEqual([1, []]);
  tocsin.site.writePipeline('nightly', nightly({ steps }));
  await tocsin.post('/api/reload');
  await nextEnding();
  await hooksSent(2);
  expect(hooks()).toEqual(['fix', 'page']);
});

test('a run that keeps the next due time waiting for an hour is escalated', async () => {
  await start({ steps: [{ repeat: { steps: [look], until: 'false', delay_seconds: 86_400 } }] });
  const id = await nextRun();
  await until('the delay', async () => (await tocsin.get(`/api/runs/${id}`)).status === 'waiting');
  await pass(10 * MINUTE);
  expect(await tocsin.all('incidents')).toEqual([]);
  tocsin.clock.advance(60 * MINUTE);
  await hooksSent(1);
  expect(JSON.parse(target.requests[0].body).reason).toContain('Its check has still not passed');
});

test.each([
  ['of its pipeline', { pipeline: 'nightly' }],
  ['of its labels', { matchers: ['team="db"'] }],
  ['of everything', {}],
])('a pause %s with no end that holds a due time for an hour is escalated, once', async (_, scope) => {
  await start();
  const { pause } = (await tocsin.post('/api/pause', scope)).body;
  await pass(60 * MINUTE);
  expect(await tocsin.all('incidents')).toEqual([]);
  await pass(5 * MINUTE);
  await hooksSent(1);
  expect(JSON.parse(target.requests[0].body).reason).toMatch(/has been due for 60 min.*a pause with no end/);
  await tocsin.stop();
  await tocsin.start();
  await pass(120 * MINUTE);
  expect([await tocsin.all('incidents'), await runs()]).toMatchObject([[{ needs_person: true }], []]);

  await tocsin.post(scope.pipeline || scope.matchers ? `/api/pauses/${pause.id}/lift` : '/api/resume');
  await tocsin.eventually('the close', () => hooks().includes('close'));
  expect(hooks().filter((each) => each === 'page')).toHaveLength(1);
  expect(await tocsin.all('incidents')).toMatchObject([{ status: 'resolved' }]);
});

test('a pause with an end holds a schedule in silence, and a forgotten one calls once for all that it holds', async () => {
  await start({}, undefined, { weekly: nightly() });
  await tocsin.post('/api/pause', { ends_at: new Date(tocsin.clock.now() + 200 * MINUTE).toISOString() });
  await tocsin.post('/api/pause', { matchers: ['team="db"'] });
  await pass(190 * MINUTE);
  expect(await tocsin.all('incidents')).toEqual([]);
  await pass(10 * MINUTE);
  await tocsin.eventually('both incidents', async () => (await tocsin.all('incidents')).length === 2);
  await hooksSent(1);
  for (const { id } of await tocsin.all('incidents')) await tocsin.post(`/api/incidents/${id}/close`);
  await pass(120 * MINUTE);
  expect(await tocsin.all('incidents')).toMatchObject([{ status: 'closed' }, { status: 'closed' }]);
  expect(hooks().filter((each) => each === 'page')).toHaveLength(1);
});

test('a job that a pause meets after it has acted is not sent again for the same due time', async () => {
  await start({ schedule: { cron: '@daily' }, steps: [fix({ cooldown_seconds: 0 }), look] });
  let finish;
  answer = () => new Promise((resolve) => (finish = resolve));
  const id = await nextRun();
  await until('the call', () => finish);
  const { pause } = (await tocsin.post('/api/pause', { pipeline: 'nightly' })).body;
  await pass(0);
  finish({ confidence: 1, summary: 'fine' });
  await tocsin.ended(id);
  await tocsin.post(`/api/pauses/${pause.id}/lift`);
  await pass(MINUTE);
  expect([hooks(), (await runs()).length]).toEqual([['fix'], 1]);
});

test('a pause for its labels stops a check under way, which runs again at the end', async () => {
  await start({ schedule: { cron: '@daily', labels: { team: 'db' } } });
  answer = () => new Promise(() => undefined);
  const id = await nextRun();
  await until('the call', () => asked.length === 1);
  const { pause } = (await tocsin.post('/api/pause', { matchers: ['team="db"'] })).body;
  await tocsin.eventually('the run to stop', async () => (await tocsin.get(`/api/runs/${id}`)).status === 'cancelled');
  mend();
  await tocsin.post(`/api/pauses/${pause.id}/lift`);
  await tocsin.eventually('the second run', async () => (await runs())[1]?.status === 'completed');
  expect([asked[1], await tocsin.all('incidents')]).toEqual([asked[0], []]);
});

test('a check that flaps stays open until it is steady, and stops paging', async () => {
  await start({}, { incidents: { max_runs_per_day: 1 } });
  for (const change of [fail, mend, fail, mend, fail, mend, fail, mend, mend]) {
    change();
    await nextEnding();
  }
  const incidents = await tocsin.all('incidents');
  expect(incidents.map(({ status }) => status)).toEqual(['open', 'resolved']);
  await nextEnding();
  await nextEnding();
  await hooksSent(6);
  expect(hooks().sort()).toEqual(['close', 'close', 'complete', 'complete', 'page', 'page']);
  const { status, messages } = await tocsin.get(`/api/incidents/${incidents[0].id}`);
  expect([status, messages.filter(({ text }) => text.includes('is flapping')).length]).toEqual(['resolved', 1]);
});
