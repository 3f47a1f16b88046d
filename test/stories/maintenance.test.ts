import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { firing, group, resolved } from '../support/alerts.js';
import { startService } from '../support/app.js';
import { signIn } from '../support/console.js';
import { answer, startProvider, useTool } from '../support/provider.js';
import { startTarget } from '../support/target.js';

const MINUTE = 60_000;
const on = (host, severity = 'warning') => ({ alertname: 'Down', host, severity });
const look = {
  name: 'look',
  executor: 'gateway',
  executor_config: { agent: 'a' },
  prompt_template: "[{{ alerts | map(attribute='labels.host') | sort | join(' ') }}]",
};
const ask = { name: 'ask', executor: 'human', prompt_template: 'OK?' };
const send = (path, more) => ({
  name: 'fix',
  executor: 'http',
  executor_config: { method: 'POST', url: `${target.url}/${path}` },
  ...more,
});
const fixEach = () => ({ loop: { over: 'alerts', steps: [send('{{ item.labels.host }}')] } });

let tocsin, target, seen;
beforeEach(async () => void ([target, seen] = [await startTarget(), []]));
afterEach(() => Promise.all([tocsin.close(), target.close()]));

async function start(steps, more = {}, settings = {}) {
  const gateway = ({ prompt }) => (seen.push(/\[(.*?)\]/.exec(prompt)[1]), { confidence: 1, summary: 'fine' });
  const config = { notifications: { escalate: { channel: 'webhook', config: { url: `${target.url}/page` } } } };
  const pipelines = { triage: { trigger: {}, steps, ...more }, other: { trigger: { match: { team: 'b' } }, steps } };
  tocsin = await startService({ config: { ...config, ...settings }, pipelines, executors: { gateway } });
}

const pages = () => target.requests.map(({ body }) => JSON.parse(body));
const inMinutes = (minutes) => new Date(tocsin.clock.now() + minutes * MINUTE).toISOString();
const paths = () => target.requests.map(({ url }) => url.slice(1));
const statuses = async () => (await tocsin.all('runs')).reverse().map(({ status }) => status);
const runsEnd = (...wanted) =>
  tocsin.eventually(wanted.join(), async () => (await statuses()).join() === wanted.join());
const lift = ({ id }) => tocsin.post(`/api/pauses/${id}/lift`);

async function pause(body) {
  const reply = await tocsin.post('/api/pause', body);
  expect(reply).toMatchObject({ status: 200 });
  return reply.body.pause;
}

/** Lets each periodic task have a few turns. */
async function pass(minutes) {
  tocsin.clock.advance(minutes * MINUTE);
  let turns = 0;
  await tocsin.eventually('some turns', async () => (await tocsin.get('/api/status'), ++turns > 4));
}

test('only what a pause covers is held, and what still fires at its end is triaged once, across a restart', async () => {
  await start([look, fixEach()]);
  await pause({ matchers: ['host=~"db.*"'], ends_at: inMinutes(30), reason: 'upgrade' });
  const [held] = await tocsin.send(group('held', [firing(on('db1'))]));
  await tocsin.send(group('gone', [firing(on('db2'))]));
  await tocsin.send(group('gone', [resolved(on('db2'))]));
  await tocsin.send(group('mixed', [firing(on('db3', 'error')), firing(on('web'))]));
  await runsEnd('completed');
  await pass(20);
  expect([seen, paths()]).toEqual([['web'], ['web']]);
  expect(await tocsin.get(`/api/incidents/${held.id}`)).toMatchObject({ no_run: 'paused', runs: [] });
  expect((await tocsin.post(`/api/incidents/${held.id}/rerun`)).status).toBe(409);
  expect((await tocsin.get('/api/pauses')).items).toMatchObject([
    { status: 'active', reason: 'upgrade', incidents: 3 },
  ]);

  await tocsin.stop();
  tocsin.clock.advance(120 * MINUTE);
  await tocsin.start();
  // A call that is still under way would time out when the clock moves on.
  await tocsin.eventually(
    'both runs',
    async () => (await tocsin.all('runs')).filter((run) => run.finished_at).length === 3,
  );
  await pass(20);
  expect(seen.sort()).toEqual(['db1', 'db3 web', 'web']);
  expect(await tocsin.get(`/api/incidents/${held.id}`)).toMatchObject({
    no_run: null,
    runs: [{ status: 'completed' }],
  });
  expect((await tocsin.get('/api/pauses')).items).toEqual([]);
});

test('pauses are refused past their number, and before their regular expressions could fill the heap', async () => {
  await start([look]);
  const large = Array(10).fill(`host=~"${'.{990}'.repeat(5)}"`);
  await pause({ matchers: large });
  await lift(await pause({ matchers: large }));
  expect(await tocsin.post('/api/pause', { matchers: large })).toMatchObject({
    status: 409,
    body: { error: expect.stringContaining('more than 100000 parts') },
  });
  await Promise.all(Array.from({ length: 199 }, (_, n) => pause({ matchers: `host=db${n}` })));
  expect(await tocsin.post('/api/pause', { matchers: 'host=web' })).toMatchObject({
    status: 409,
    body: { error: expect.stringContaining('200 pauses already') },
  });
});

test('an alert waits for the last of its pauses, and resuming lifts only those of everything', async () => {
  await start([look]);
  const ofPipeline = await pause({ pipeline: 'triage' });
  await pause({ ends_at: inMinutes(60) });
  await pause({});
  await tocsin.send(group('a', [firing(on('a')), firing({ ...on('b'), team: 'b' })]));
  await tocsin.post('/api/resume');
  await runsEnd('completed');
  await pass(1);
  expect(seen).toEqual(['b']);
  expect([(await lift(ofPipeline)).status, (await lift(ofPipeline)).status]).toEqual([200, 409]);
  await runsEnd('completed', 'completed');
});

test('a window that starts withdraws the approvals of its alerts, and asks again for the others', async () => {
  await start([look, ask, fixEach()]);
  const window = await pause({ matchers: 'host=db', starts_at: inMinutes(10), ends_at: inMinutes(40) });
  expect(window.status).toBe('upcoming');
  await tocsin.send(group('g', [firing(on('db')), firing(on('web'))]));
  const [first] = await tocsin.pendingApprovals();
  tocsin.clock.advance(10 * MINUTE);
  await runsEnd('cancelled', 'waiting');
  expect(await tocsin.post(`/api/approvals/${first.id}`, { decision: 'approve' })).toMatchObject({
    status: 409,
    body: { error: 'it was withdrawn: a pause for maintenance covers an alert of its run' },
  });
  const [second] = await tocsin.pendingApprovals();
  await tocsin.post(`/api/approvals/${second.id}`, { decision: 'approve' });
  await runsEnd('cancelled', 'completed');
  expect([seen, paths()]).toEqual([['db web', 'web'], ['web']]);
  tocsin.clock.advance(30 * MINUTE);
  await runsEnd('cancelled', 'completed', 'waiting');
});

test('an approval that is given before the pause has reached its run sends nothing', async () => {
  await start([look, ask, send('{{ labels.host }}')]);
  await tocsin.send(group('g', [firing(on('db'))]));
  const [{ id, run_id }] = await tocsin.pendingApprovals();
  const added = await pause({ matchers: ['host="db"'] });
  await tocsin.post(`/api/approvals/${id}`, { decision: 'approve' });
  expect(await tocsin.ended(run_id)).toMatchObject({
    status: 'cancelled',
    ended_by: { reason: expect.stringContaining('a pause') },
  });
  expect(paths()).toEqual([]);
  await lift(added);
  await runsEnd('cancelled', 'waiting');
});

test('the thread is told when a pause cancels a run before it has sent what was approved', async () => {
  await start([ask, send('{{ labels.host }}')]);
  const [{ id: incident }] = await tocsin.send(group('g', [firing(on('db'))]));
  const [{ id }] = await tocsin.pendingApprovals();
  await pause({});
  await tocsin.post(`/api/approvals/${id}`, { decision: 'approve' });
  await pause({ matchers: ['host="db"'] });
  await runsEnd('cancelled');
  const { messages } = await tocsin.get(`/api/incidents/${incident}`);
  expect(messages.filter(({ text }) => /^Run cancelled by .*what was approved is not sent/.test(text))).toHaveLength(1);
  expect(paths()).toEqual([]);
});

test.each([
  ['a more severe alert gets its run beside', 'critical', ['waiting', 'waiting']],
  ['one that is as severe waits for', 'warning', ['waiting']],
])("at a pause's end %s the run under way", async (_, severity, runs) => {
  await start([look, ask]);
  const added = await pause({ matchers: ['host="db"'] });
  await tocsin.send(group('g', [firing(on('db', severity)), firing(on('web'))]));
  await runsEnd('waiting');
  await lift(added);
  await pass(0);
  await runsEnd(...runs);
  expect(seen).toEqual(['web', 'db web'].slice(0, runs.length));
});

test('a side effect that would also touch a held alert is not sent, and people are called', async () => {
  await start([send('restart/{{ labels.alertname }}')]);
  await pause({ matchers: ['host="db"'] });
  const [{ run_id }] = await tocsin.send(group('g', [firing(on('db')), firing(on('web'))]));
  expect((await tocsin.ended(run_id)).ended_by.reason).toContain('covers an alert that it would touch');
  await tocsin.eventually('the page', () => paths().length > 0);
  expect(paths()).toEqual(['page']);
});

test('the page about an alert beside a held one is headed by that alert', async () => {
  await start([{ end: { status: 'escalated' } }]);
  await pause({ matchers: ['host="db"'] });
  await tocsin.send(group('g', [firing(on('db', 'critical')), firing({ ...on('web'), alertname: 'Slow' })]));
  await tocsin.eventually('the page', () => paths().length > 0);
  expect(JSON.parse(target.requests[0].body).text).toContain('Escalated: Slow');
});

test('the page about a warning does not stand in for a critical alert under a pause with no end', async () => {
  await start([{ end: { status: 'escalated' } }]);
  await pause({ matchers: ['host="db"'] });
  await tocsin.send(group('g', [firing(on('db', 'critical')), firing(on('web'))]));
  await runsEnd('escalated');
  await tocsin.eventually('the page', () => paths().length === 1);
  await pass(16);
  await tocsin.eventually('a second page', () => paths().length === 2);
  expect(JSON.parse(target.requests[1].body).text).toContain('It still fires after 16 min');
  expect(pages()[1].page_key).toBe(`${pages()[0].page_key}-2`);
});

test("a warning's timer does not page for a critical alert under a pause with an end", async () => {
  await start([look], { escalate_after_seconds: 600 });
  await pause({ matchers: ['host="db"'], ends_at: inMinutes(60) });
  await tocsin.send(group('g', [firing(on('db', 'critical')), firing({ ...on('web'), alertname: 'Slow' })]));
  await runsEnd('completed');
  await pass(11);
  await tocsin.eventually('the page', () => pages().length === 1);
  expect(pages()).toMatchObject([{ text: expect.stringContaining('Escalated: Slow'), severity: 'warning' }]);
});

test("in an outage, the page about a warning beside a held critical alert does not cover another's", async () => {
  await start([{ end: { status: 'escalated' } }], {}, { correlate: { by: ['alertname'] } });
  await pause({ matchers: ['host="db"'], ends_at: inMinutes(60) });
  await tocsin.send(group('g', [firing(on('db', 'critical')), firing(on('web'))]));
  await tocsin.eventually('the page', () => pages().length === 1);
  await tocsin.send(group('other', [firing(on('cart', 'critical'))]));
  await tocsin.eventually('a second page', () => pages().length === 2);
  expect(pages()[1]).toMatchObject({ severity: 'critical', page_key: `${pages()[0].page_key}-2` });
});

test.each([1, 3])(
  'an outage of %i groups rings once more for critical alerts under a pause with no end',
  async (size) => {
    await start([{ end: { status: 'escalated' } }], {}, { correlate: { by: ['alertname'] } });
    await pause({ matchers: ['severity="critical"'] });
    for (const host of ['a', 'b', 'c'].slice(0, size))
      await tocsin.send(group(host, [firing(on(host, 'critical')), firing(on(host))]));
    await tocsin.eventually("the warnings' pages", () => pages().length === size);
    await pass(16);
    await tocsin.eventually('the critical pages', () => pages().length === 2 * size);
    const [{ page_key: first }] = pages();
    const rung = new Set(pages().map(({ severity, page_key }) => `${severity} ${page_key}`));
    expect([...rung]).toEqual([`warning ${first}`, `critical ${first}-2`]);
  },
);

test("what `redact` covers is not shown in a pause's matchers", async () => {
  await start([look], {}, { redact: { labels: ['customer'], patterns: ['\\d{16}'] } });
  await pause({ matchers: ['card!="1234567812345678"', 'customer="acme"'] });
  const read = await signIn(tocsin.app.url);
  for (const shown of [JSON.stringify(await tocsin.get('/api/pauses')), await read('/'), await read('/pauses')]) {
    expect(shown).toContain('card!=');
    expect(shown).not.toMatch(/1234567812345678|acme/);
  }
});

test('a run that was started by hand, and kept from beginning, is no longer called paused afterwards', async () => {
  await start([look]);
  await pause({});
  const { body: run } = await tocsin.post('/api/runs', { pipeline: 'triage', labels: on('db') });
  const added = await pause({ matchers: ['host="db"'] });
  await tocsin.post('/api/resume');
  await runsEnd('cancelled');
  const whyNoRun = async () => (await tocsin.get(`/api/incidents/${run.incident_id}`)).no_run;
  expect(await whyNoRun()).toBe('paused');
  await lift(added);
  await tocsin.eventually('the release', async () => (await whyNoRun()) === null);
  expect(await statuses()).toEqual(['cancelled']);
});

test('a run that was queued before the pause does not begin', async () => {
  await start([look]);
  await pause({});
  await tocsin.send(group('g', [firing(on('db'))]));
  const added = await pause({ matchers: ['host="db"'] });
  await tocsin.post('/api/resume');
  await runsEnd('cancelled');
  await lift(added);
  await runsEnd('cancelled', 'completed');
  expect(seen).toEqual(['db']);
});

test.each([
  ['the net for critical alerts', 'critical', {}],
  ['escalate_after_seconds', 'warning', { escalate_after_seconds: 600 }],
])('only a pause with an end holds back %s, which comes back when it is lifted', async (_, severity, more) => {
  await start([look], more);
  const ending = await pause({ matchers: ['host="db"'], ends_at: inMinutes(600) });
  await pause({ matchers: ['host="web"'] });
  const [db] = await tocsin.send(group('db', [firing(on('db', severity))]));
  const [web] = await tocsin.send(group('web', [firing(on('web', severity))]));
  const paged = () => target.requests.map(({ body }) => JSON.parse(body).incident_id);
  await pass(60);
  await pass(59);
  await tocsin.eventually('the page', () => paged().length > 0);
  await lift(ending);
  await runsEnd('completed');
  await pass(2);
  expect(paged()).toEqual([web.id]);
  await pass(60);
  await tocsin.eventually('the second page', () => paged().length > 1);
  expect(paged()).toEqual([web.id, db.id]);
});

test('a mistake is refused with its cause, and pauses nothing', async () => {
  await start([look]);
  const mistakes = [
    [{ matchers: ['host:db'] }, 'a matcher is a label'],
    [{ matchers: ['host=db env=prod'] }, 'put a comma'],
    [{ matchers: ['host=~"("'] }, 'RE2'],
    [{ matchers: ['host='] }, 'name no value'],
    [{ matchers: [''] }, 'name no value'],
    [{ matchers: [] }, 'matchers'],
    [{ matchers: { host: 'db' } }, 'must be a list'],
    [{ matcher: 'host=db' }, 'did you mean "matchers"'],
    [{ pipeline: 'triag' }, 'did you mean "triage"'],
    [{ pipeline: '' }, 'no pipeline'],
    [{ ends_at: inMinutes(-1) }, 'not after the present time'],
    [{ starts_at: inMinutes(9), ends_at: inMinutes(5) }, 'not after its start'],
    [{ ends_at: '2099-01-01T10:00:00' }, 'with its zone'],
  ];
  for (const [body, cause] of mistakes) {
    expect(await tocsin.post('/api/pause', body)).toMatchObject({
      status: 400,
      body: { error: expect.stringContaining(cause) },
    });
  }
  expect([(await tocsin.get('/api/pauses')).items, (await tocsin.get('/api/status')).paused]).toEqual([[], null]);
});

test('a time is taken as people and `date` write it, if it has a zone', async () => {
  await start([look]);
  for (const ends_at of [
    '2099-03-01T21:00Z',
    '2099-03-01 22:00:00+01:00',
    '2099-03-01T22:00:00+0100',
    '2099-03-01 21:00 UTC',
  ]) {
    expect((await pause({ ends_at })).ends_at).toBe('2099-03-01T21:00:00.000Z');
  }
  for (const ends_at of ['2099-02-31T21:00Z', '2099-03-01', '2h']) {
    expect((await tocsin.post('/api/pause', { ends_at })).body.error).toContain('with its zone');
  }
});

test.each([
  ['a label', () => [send('{{ labels.upstream }}')]],
  ['its target', () => [send('db', { target: 'shop/db' })]],
  ['an item', () => [{ loop: { over: "['db']", steps: [send('{{ item }}')] } }]],
])("another incident's side effect that names what is paused, by %s, is not sent", async (_, steps) => {
  await start(steps());
  await pause({ matchers: ['host=~"db.*"', 'env="prod"'] });
  await pause({ matchers: ['rack=~".+"'] });
  const endingIn = async (env) => {
    const [{ run_id }] = await tocsin.send(group(env, [firing({ ...on('web'), upstream: 'db', env })]));
    return tocsin.ended(run_id);
  };
  expect((await endingIn('prod')).ended_by?.reason).toContain('paused for maintenance (host=~"db.*", env="prod")');
  await tocsin.eventually('the page', () => paths().length > 0);
  expect([(await endingIn('staging')).status, paths()]).toEqual(['completed', ['page', 'db']]);
});

const request = (path, json, more) => ({
  ...send('', more),
  executor_config: { method: 'POST', url: `${target.url}/${path}`, json },
});
const order = (prompt_template) => ({ ...look, prompt_template: `[] ${prompt_template}`, side_effect: true });

test.each([
  ['its path', 'escalated', () => request('restart/db')],
  ['its query', 'escalated', () => request('restart?service=db&why={{ summary }}')],
  ["a hook's name", 'escalated', () => request('hooks/restart-db')],
  ['its body', 'escalated', () => request('restart', { pods: [{ name: 'db-0' }], for: '{{ labels.host }}' })],
  ['a key', 'escalated', () => request('scale', { replicas: { db: 0 } })],
  ['a command', 'escalated', () => request('run', { command: 'systemctl restart db.service' })],
  ['an address', 'escalated', () => request('promote', { address: 'db.internal:5432' })],
  ['a variable', 'escalated', () => request('restart/${PAUSED:-db}')],
  ['a prompt', 'escalated', () => order('Restart db.')],
  ['a label, unbound', 'escalated', () => request('{{ labels.upstream }}', null, { while_firing: false })],
  ['a path with no prefix', 'escalated', () => request('api/restart')],
  ["an API's prefix", 'completed', () => request('api/v1/restart')],
  ["its URL's scheme", 'completed', () => request('restart', { see: 'https://example.com' })],
  ["other services' names", 'completed', () => request('restart/payments-db', { also: ['mongodb', 'db2'] })],
  ["an alert's summary", 'completed', () => request('restart?why={{ summary }}', { why: 'Since {{ summary }}' })],
  ['a branch that was not taken', 'completed', () => order('Restart {% if labels.x %}db{% else %}web{% endif %}.')],
])('a side effect that has the paused name in %s is %s', async (_, status, step) => {
  await start([step()]);
  await pause({ matchers: ['host=~"db|api|https?"'], ends_at: inMinutes(60) });
  const alert = firing({ ...on('web'), upstream: 'db' }, { annotations: { summary: 'web cannot reach db' } });
  const [{ run_id }] = await tocsin.send(group('web', [alert]));
  expect((await tocsin.ended(run_id)).status).toBe(status);
  expect([...paths().filter((path) => path !== 'page'), ...seen]).toHaveLength(status === 'completed' ? 1 : 0);
});

test.each([
  ['db-0', 'escalated', 0],
  ['web-0', 'completed', 1],
])('a side effect whose agent chooses to restart %s is %s', async (pod, status, restarts) => {
  const provider = await startProvider(({ results }) =>
    results.length > 0 ? answer() : useTool('ops__restart', { pod }),
  );
  try {
    const ops = { command: process.execPath, args: [resolve('test/executors/agent/ops-server.mjs'), 'ops.log'] };
    const agents = { fixer: { model: 'main/scripted', write_tools: ['ops/restart'] } };
    const fix = { ...order('Restart what is at fault.'), executor: 'agent', executor_config: { agent: 'fixer' } };
    const config = { ...provider.config, agents, mcp_servers: { ops } };
    tocsin = await startService({ config, pipelines: { triage: { trigger: {}, steps: [fix] } } });
    await pause({ matchers: ['host="db"'] });
    const [{ run_id }] = await tocsin.send(group('web', [firing(on('web'))]));
    expect((await tocsin.ended(run_id)).status).toBe(status);
    expect(readFileSync(`${tocsin.site.dir}/config/ops.log`, 'utf8').match(/^restart/gm) ?? []).toHaveLength(restarts);
  } finally {
    await provider.close();
  }
});

test('an alert that no pipeline matches pages once no pause covers it, or one beside it', async () => {
  const unmatched = { channel: 'webhook', config: { url: `${target.url}/page` } };
  tocsin = await startService({ config: { notifications: { unmatched } }, pipelines: { manual: { steps: [ask] } } });
  const pauses = [await pause({ matchers: ['host="db"'] }), await pause({ matchers: ['host=~"d.*"'] })];
  const [db] = await tocsin.send(group('db', [firing(on('db'))]));
  await lift(pauses[0]);
  await pass(1);
  await tocsin.send(group('web', [firing(on('dns'))]));
  const [web] = await tocsin.send(group('web', [firing(on('dns')), firing(on('web'))]));
  await tocsin.eventually('the page', () => paths().length > 0);
  expect(await tocsin.get(`/api/incidents/${db.id}`)).toMatchObject({ no_run: 'paused', needs_person: false });
  await lift(pauses[1]);
  await tocsin.eventually('the second page', () => paths().length > 1);
  expect(target.requests.map(({ body }) => JSON.parse(body).incident_id)).toEqual([web.id, db.id]);
  expect(await tocsin.get(`/api/incidents/${db.id}`)).toMatchObject({ no_run: 'unmatched', needs_person: true });
});

test.each([
  ['escalate', { end: { status: 'escalated' } }],
  ['approval', ask],
])('a held alert does not make the %s page urgent, and gets a new page after the pause', async (entry, step) => {
  const json = { says: '{{ labels.host }} {{ severity_rank }} {{ page_key }}' };
  await start([step], { notifications: { [entry]: { channel: 'webhook', config: { url: target.url, json } } } });
  await pause({ matchers: ['host="db"'], ends_at: inMinutes(1) });
  const added = await pause({ matchers: ['host="db"'], ends_at: inMinutes(60) });
  const [{ id }] = await tocsin.send(group('g', [firing(on('db', 'critical')), firing(on('web'))]));
  await tocsin.eventually('the page', () => paths().length > 0);
  if (entry === 'approval') await tocsin.post(`/api/incidents/${id}/acknowledge`);
  for (const each of await tocsin.all('approvals'))
    await tocsin.post(`/api/approvals/${each.id}`, { decision: 'approve' });
  await tocsin.eventually('the delivery', async () =>
    (await tocsin.get(`/api/incidents/${id}`)).messages.every(({ status }) => status !== 'pending'),
  );
  await pass(2);
  await lift(added);
  await tocsin.eventually('the second page', () => paths().length > 1);
  expect(target.requests.map(({ body }) => JSON.parse(body).says)).toEqual([`web 3 ${id}`, `db 1 ${id}-2`]);
});
