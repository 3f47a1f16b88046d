// The pages, the API and Slack say the same of an incident, and it is so.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { DeliveryHeartbeat } from '../../src/notify/outbox/heartbeat.js';
import { restart, signOff, startWorld, triage } from '../notify/world.js';
import { firing, group } from '../support/alerts.js';
import { OPERATOR_TOKEN, SENDER_TOKEN } from '../support/client.js';
import { signIn } from '../support/console.js';

const NEEDS_PERSON = 'Someone needs to look at this.';
const fix = { steps: [signOff(), restart] };

async function start(settings) {
  const world = await startWorld(settings);
  const { tocsin, eventually } = world;
  const markup = await signIn(tocsin.app.url);
  const textOf = (html) => html.replace(/<[^>]*>/g, ' ').replace(/\s+/g, ' ');
  const incident = (id) => tocsin.get(`/api/incidents/${id}`);
  return {
    ...world,
    markup,
    incident,
    page: async (path) => textOf(await markup(path)),
    onNow: async (section) =>
      textOf(new RegExp(`<section id="${section}">.*?</section>`).exec(await markup('/'))?.[0] ?? ''),
    ended: (id, count = 1) =>
      eventually('its runs to end', async () => {
        const { runs } = await incident(id);
        return runs.filter((run) => run.finished_at).length >= count && runs[0];
      }),
    asked: (id) => eventually('its approval', async () => (await incident(id)).approvals[0]),
  };
}

describe('needing a person', () => {
  /** As the API, Now and the card say it. */
  async function needsPerson({ incident, onNow, slack, pass, drained }, id) {
    await pass(2000);
    await drained();
    const { title, needs_person } = await incident(id);
    const card = slack.messages.find(({ body, thread_ts }) => !thread_ts && body.includes(id));
    const said = [needs_person, (await onNow('unhandled')).includes(title), card.body.includes(NEEDS_PERSON)];
    expect(said).toEqual([needs_person, needs_person, needs_person]);
    return needs_person;
  }

  test('an error that the pipeline goes on from needs nobody, unless it comes after a side effect', async () => {
    const optional = { ...triage, name: 'optional', executor_config: { agent: 'down' }, on_error: 'continue' };
    const gateway = ({ config }) => {
      if (config.agent === 'down') throw new Error('no logs');
      return { confidence: 0.9, summary: 'the disk' };
    };
    const pipelines = {
      before: { steps: [optional, triage, restart] },
      after: { steps: [restart, optional] },
      asks: { steps: [optional, signOff(), restart] },
    };
    const world = await start({ pipelines, executors: { gateway } });
    const { fire, resolve, ended, asked, page } = world;
    const needs = async ({ id }) => [(await ended(id)).status, await needsPerson(world, id)];

    expect(await needs(await fire('Before', { p: 'before' }))).toEqual(['failed', false]);
    expect(await page('/incidents')).toContain('It reached its end, with errors.');
    const waiting = await fire('Asks', { p: 'asks' });
    await asked(waiting.id);
    await resolve('Asks', { p: 'asks' });
    expect(await needs(waiting)).toEqual(['failed', false]);
    await world.pass(601_000, 60_000);
    expect(await needs(await fire('After', { p: 'after' }))).toEqual(['failed', true]);
  });

  test('an acknowledgement covers the alerts that fired then, and not the escalation of a later one', async () => {
    const notifications = { escalate: { channel: 'webhook', config: { url: '${TARGET_URL}' } } };
    const world = await start({ config: { notifications, incidents: { rerun_after_seconds: 1 } } });
    const { tocsin, target, ended, incident, onNow } = world;
    const alert = (pod, score) => firing({ alertname: 'Slow', p: 'triage', severity: 'warning', pod, score });
    const alerts = [alert('a', '0.3')];
    const [{ id }] = await tocsin.send(group('g', alerts));
    await ended(id);
    expect(await needsPerson(world, id)).toBe(true);
    await tocsin.post(`/api/incidents/${id}/acknowledge`);
    expect(await needsPerson(world, id)).toBe(false);
    expect(await onNow('open')).toMatch(/acknowledged Slow/);

    alerts.push(alert('b', '0.9'));
    await tocsin.send(group('g', alerts));
    await ended(id, 2);
    expect((await incident(id)).acknowledged_by).toBe('operator:oncall');

    alerts.push(alert('c', '0.3'));
    await tocsin.send(group('g', alerts));
    await ended(id, 3);
    expect(await needsPerson(world, id)).toBe(true);
    expect(target.requests.map(({ body }) => JSON.parse(body).page_key)).toEqual([id, `${id}-2`]);

    // A follow-up that ends well is about another alert, and answers nothing.
    alerts.push(alert('d', '0.9'));
    await tocsin.send(group('g', alerts));
    await ended(id, 4);
    expect(await needsPerson(world, id)).toBe(true);
  });

  test('a second critical alert ends the acknowledgement at once', async () => {
    const { tocsin, incident } = await start();
    const alert = (pod) => firing({ alertname: 'Down', p: 'triage', severity: 'critical', pod });
    const [{ id }] = await tocsin.send(group('g', [alert('a')]));
    await tocsin.post(`/api/incidents/${id}/acknowledge`);
    await tocsin.send(group('g', [alert('a'), alert('b')]));
    expect((await incident(id)).acknowledged_by).toBeNull();
  });

  test('a critical fix that was rejected, and a run that fails after the resolve, stay until someone takes them', async () => {
    let fail;
    const check = () => new Promise((_, reject) => (fail = reject));
    const checked = { steps: [restart, triage] };
    const world = await start({ pipelines: { fix, checked }, executors: { gateway: check }, clicks: 'http' });
    const { tocsin, slack, fire, resolve, asked, ended, eventually } = world;
    const rejected = await fire('Rejected', { p: 'fix', severity: 'critical' });
    await tocsin.post(`/api/approvals/${(await asked(rejected.id)).id}`, { decision: 'reject' });
    expect((await ended(rejected.id)).ended_by.reason).toBe('rejected by oncall');
    expect(await needsPerson(world, rejected.id)).toBe(true);

    const { id } = await fire('Broke', { p: 'checked' });
    await eventually('the check', () => fail);
    await tocsin.post(`/api/incidents/${id}/acknowledge`);
    await resolve('Broke', { p: 'checked' });
    fail(new Error('it is gone'));
    await ended(id);
    expect(await needsPerson(world, id)).toBe(true);
    await slack.click(slack.find('needs a person: Broke'), 'Acknowledge', 'U0ANA');
    expect(await needsPerson(world, id)).toBe(false);
  });

  test('an escalation that names nobody does not stand in for the call to a critical alert', async () => {
    const { slack, clock, fire, ended, drained, eventually } = await start({ config: { slack: { mention: [] } } });
    await ended((await fire('Unheard', { severity: 'critical', score: '0.3' })).id);
    await drained();
    const notified = () => slack.messages.flatMap((message) => message.notified);
    expect(notified()).toEqual([]);
    clock.advance(900_000);
    await eventually('the call', () => notified().length > 0);
    expect(notified()).toEqual(['channel']);
  });

  test('warnings that the daily budget left without an agent are followed by one call for them all', async () => {
    const gateway = ({ reportUsage }) => {
      reportUsage('test/m', { input_tokens: 1_000_000, output_tokens: 0 });
      return { confidence: 0.9, summary: 'Fine.' };
    };
    const config = { prices: { 'test/m': { input: 2, output: 2 } }, budget: { daily_cost: 1 } };
    const { tocsin, slack, clock, fire, ended, pass, drained } = await start({ config, executors: { gateway } });
    // The budget holds back only agents, which a stand-in function is not.
    tocsin.app.executors.get('gateway').isAgent = true;
    const calls = async (minutes) => {
      await drained();
      clock.advance(minutes * 60_000);
      await pass(3000);
      await drained();
      return slack.messages.filter(({ notified }) => notified.length > 0).map(({ body }) => body);
    };
    for (const name of ['Spends', 'First', 'Second', 'Third']) await ended((await fire(name)).id);
    expect(await calls(13)).toEqual([expect.stringContaining('Escalated: First')]);
    expect((await calls(2)).slice(1)).toEqual([expect.stringContaining('budget.daily_cost is spent')]);
    expect(await calls(30)).toHaveLength(2);
  });

  test('Now and the metrics say when no replica is delivering messages', async () => {
    const { tocsin, clock, page, pass } = await start({ slack: null });
    const gauge = async () => /^tocsin_outbox_delivering (\d)/m.exec((await tocsin.request('GET', '/metrics')).body)[1];
    const shared = { ...tocsin.app.service, config: { database: { url: 'postgres://shared' } } };
    const [leader, follower] = [new DeliveryHeartbeat(shared), new DeliveryHeartbeat(shared)];
    await pass(40_000, 5000);
    await leader.beat();
    expect([await gauge(), await follower.isAlive()]).toEqual(['1', true]);
    await tocsin.app.messaging.stop(0);
    clock.advance(31_000);
    expect([await gauge(), await follower.isAlive()]).toEqual(['0', false]);
    expect(await page('/')).toContain('No replica is delivering messages');
  });
});

test('the critical approval heads Now, and its page says what became of the action', async () => {
  const { tocsin, target, fire, asked, ended, page, onNow, eventually, pass } = await start({ pipelines: { fix } });
  const { id, run_id } = await fire('Grave', { p: 'fix', severity: 'critical' });
  const approval = `/approvals/${(await asked(id)).id}`;
  for (let count = 0; count < 11; count++) await asked((await fire(`Mild${count}`, { p: 'fix', severity: 'info' })).id);
  expect(await onNow('approvals')).toMatch(/approvals pending Grave critical 1 alert firing/);

  await tocsin.post('/api/pause');
  await tocsin.post(`/api${approval}`, { decision: 'approve' });
  expect(await page(approval)).toContain('restart has not been sent yet: tocsin is paused');
  expect(await page('/status')).toContain(' 1 held by the pause');
  expect(await page(`/runs/${run_id}`)).toContain('paused Held by the pause');
  await pass(3000);
  target.answer = () => ({ status: 500 });
  await tocsin.post('/api/resume');
  await eventually('the request', () => target.requests.length, 0);
  await ended(id);
  expect(await page(approval)).toMatch(/restart may or may not have been done; check by hand: .*500/);
  expect((await tocsin.get(`/api${approval}`)).outcomes).toMatchObject([{ step: 'restart', outcome: 'unknown' }]);
});

test("a side effect that a pause holds is not under way, and the pause is not the step's time", async () => {
  let answer;
  const gateway = () => new Promise((resolve) => (answer = resolve));
  const world = await start({ pipelines: { act: { steps: [triage, restart] } }, executors: { gateway } });
  const { tocsin, clock, fire, ended, page, posted, eventually } = world;
  const { id, run_id } = await fire('Held', { p: 'act' });
  await eventually('the read', () => answer);
  await tocsin.post('/api/pause');
  answer({ confidence: 0.9, summary: 'Restart it.' });
  await posted(/Paused\*: restart/);
  expect(await tocsin.get(`/api/runs/${run_id}`)).toMatchObject({ held: true, step_statuses: { restart: 'waiting' } });
  const held = await page(`/runs/${run_id}`);
  expect(held).toContain('Held by the pause at restart');
  expect(held).toContain('It has not been sent yet');

  clock.advance(600_000);
  await tocsin.post('/api/resume');
  await ended(id);
  expect(await page(`/runs/${run_id}`)).toMatch(/restart side effect completed [\d.]+ m?s .*Waited 10 min/);
});

test('scores are those that decided', async () => {
  const over = (name, items, body) => ({ fan_out: { name, over: items, confidence_threshold: 0.7, ...body } });
  const inner = over('inner', ['x'], { steps: [{ ...triage, name: 'deep' }] });
  const { name, ...call } = triage;
  const verifier = { executor: 'gateway', executor_config: { agent: 'sceptic' } };
  const gateway = ({ config, context: { labels, item } }) => {
    if (labels.down === config.agent) throw new Error('no key is set');
    const confidence = config.agent === 'sceptic' ? 0.41 : Number(labels[`score_${item}`] ?? labels.score ?? 0.9);
    return { confidence, summary: `said by ${config.agent}` };
  };
  const { fire, ended, page } = await start({
    executors: { gateway },
    pipelines: {
      nested: { steps: [over('outer', ['a'], { steps: [triage, inner] })] },
      partial: { steps: [over('each', ['a'], { ...call, on_failure: 'partial_ok' })] },
      doubted: { steps: [{ ...triage, verifier }] },
    },
  });
  const runPage = async (...alert) => page(`/runs/${(await ended((await fire(...alert)).id)).id}`);

  expect(await runPage('Weak', { p: 'nested', score_x: '0.3' })).toMatch(/ a weak escalated 0.30 (?:&lt;|<) 0.7/);
  await runPage('Fine', { p: 'nested' });
  expect(await page('/pipelines/nested')).toContain('outer 1 of 2 below 0.7');

  const doubted = await runPage('Doubted', { p: 'doubted', score: '0.82' });
  expect(doubted).toContain('agent 0.82 · verifier 0.41');
  expect(doubted).toContain('&quot;confidence&quot;: 0.82');
  expect(await runPage('Unverified', { p: 'doubted', down: 'sceptic' })).toContain('said by triage');

  await runPage('Keyless', { p: 'partial', down: 'triage' });
  await runPage('Close', { score: '0.748' });
  const runs = await page('/runs');
  expect(runs).toContain('no branch answered (each/0: no key is set)');
  expect(runs).toContain('confidence 0.748 is below 0.75');
  expect(runs).not.toMatch(/confidence (?:0|0.00|0.75) /);
});

test('the prompt and the page name the service that heads the card, and a reopened one awaits its run', async () => {
  const prompts = [];
  const gateway = ({ prompt }) => (prompts.push(prompt), new Promise(() => {}));
  const pipelines = { triage: { steps: [{ ...triage, prompt_template: '{{ labels.service }}' }] } };
  const { tocsin, incident, fire, resolve, ended, page, eventually } = await start({
    pipelines,
    executors: { gateway },
  });
  const starts = { startsAt: new Date(tocsin.clock.now()).toISOString() };
  const alerts = [...'qwertyuiop'].map((service) => firing({ alertname: 'Many', p: 'triage', service }, starts));
  const [{ id }] = await tocsin.send(group('g', alerts));
  await eventually('the prompt', () => prompts.length);
  const { labels, alerts: listed } = await incident(id);
  expect([prompts[0], listed[0].labels.service]).toEqual([labels.service, labels.service]);

  const back = await fire('Back');
  await eventually('its prompt', () => prompts.length > 1);
  await resolve('Back');
  await ended(back.id);
  await fire('Back');
  expect(await page('/incidents')).toContain('A follow-up run will look at this.');
});

test("a gate's figures count the runs that passed it and wait for approval", async () => {
  const { fire, ended, asked, page, tocsin, eventually } = await start({
    pipelines: { triage: { steps: [triage, signOff(), restart] } },
  });
  await ended((await fire('Weak', { score: '0.3' })).id);
  const { id, run_id } = await fire('Sure');
  const approval = await asked(id);
  await eventually('the wait', async () => (await tocsin.get(`/api/runs/${run_id}`)).status === 'waiting');
  expect(await page('/pipelines/triage')).toContain('triage 1 of 2 below 0.75');
  await tocsin.post(`/api/approvals/${approval.id}`, { decision: 'approve' });
  await ended(id);
  expect(await page('/pipelines/triage')).toContain('triage 1 of 2 below 0.75');
  expect(await page(`/runs/${run_id}`)).toContain('waiting included');
});

test('Re-run is not offered under maintenance or for a removed pipeline, and the removal is logged', async () => {
  const world = await start({ clicks: 'http', pipelines: { old: { steps: [triage] } } });
  const { tocsin, slack, fire, ended, page, eventually, pass, drained } = world;
  const offers = async ({ id }) => {
    await pass(2000);
    await drained();
    const card = slack.cards.find(({ body }) => body.includes(id));
    return [card.buttons.includes('Re-run'), (await page(`/incidents/${id}`)).includes('Re-run')];
  };
  const old = await fire('Old', { p: 'old' });
  await ended(old.id);
  expect(await offers(old)).toEqual([true, true]);

  rmSync(join(tocsin.site.dir, 'pipelines/old.yaml'));
  const entry = await eventually('the reload', async () => (await tocsin.all('audit', 'action=reload'))[0]);
  expect(entry).toMatchObject({ who: null, via: 'file', outcome: 'done', details: { changed: ['old'] } });
  await tocsin.post(`/api/incidents/${old.id}/acknowledge`);
  expect(await offers(old)).toEqual([false, false]);

  expect((await tocsin.post('/api/pause', { matchers: ['service=db env=prod'] })).body.error).toContain('comma');
  await tocsin.post('/api/pause', { matchers: ['service="db"'] });
  expect(await offers(await fire('Held', { service: 'db' }))).toEqual([false, false]);
});

test("the audit log knows an operator in Slack, and a closed incident's page says who closed it and why", async () => {
  const operators = [{ name: 'oncall', token: OPERATOR_TOKEN, slack_user: 'U0ANA' }];
  const auth = { senders: [{ name: 'prometheus', token: SENDER_TOKEN }], operators };
  const { tocsin, slack, fire, ended, posted, page } = await start({ clicks: 'http', config: { auth } });
  const { id } = await fire('Slow');
  await ended(id);
  await slack.click(await posted(id), 'Acknowledge', 'U0ANA');
  await tocsin.post(`/api/incidents/${id}/close`, { reason: 'a false alarm' });

  for (const who of ['oncall', 'U0ANA']) {
    const entries = await tocsin.all('audit', `who=${who}&incident=${id}`);
    expect(entries.map(({ action }) => action).sort()).toEqual(['acknowledge', 'close']);
  }
  expect(await page('/audit')).toContain('oncall (U0ANA): acknowledge');
  expect(await page(`/incidents/${id}`)).toContain('Closed by oncall: a false alarm');
});

test("an incident's report lists its outage, and does not give the alert's summary as a finding", async () => {
  const { tocsin, fire, ended } = await start({ config: { correlate: { by: ['cluster'] } } });
  const first = await fire('Down', { cluster: 'eu', service: 'db' });
  const second = await fire('Slow', { cluster: 'eu', service: 'cart', score: 'error' });
  await ended(second.id);
  const report = await tocsin.get(`/api/incidents/${second.id}/report`);
  expect(report).toContain('One outage of 2 incidents');
  expect(report).toContain(`Down on db (open), \`${first.id}\``);
  expect(report).not.toContain('Run 1: Slow on cart');
});

test('the flow chart has what the file says', async () => {
  const { name, ...ask } = signOff({ min_approvals: 2 });
  const steps = [
    { loop: { name: 'each', over: ['a', 'b'], parallel: true, on_error: 'continue', steps: [restart] } },
    { fan_out: { name: 'ask', over: ['a'], ...ask } },
  ];
  const { page } = await start({ pipelines: { chart: { steps } } });
  const chart = (await page('/pipelines/chart')).split('Source, version')[0];
  expect(chart).toContain('[&quot;a&quot;,&quot;b&quot;] · in parallel · goes on after an error');
  expect(chart).toContain('2 people approve');
  expect(chart).not.toContain('lowest score');
});

test("an incident's own approval and run come before the rest of its outage", async () => {
  const { fire, page, asked } = await start({
    config: { correlate: { by: ['cluster'] } },
    pipelines: { triage: fix },
  });
  await fire('Down', { cluster: 'eu', service: 'db' });
  const { id } = await fire('Slow', { cluster: 'eu', service: 'cart' });
  await asked(id);
  expect(await page(`/incidents/${id}`)).toMatch(/ Review Runs .* Related incidents /);
  expect(await page(`/approvals/${(await asked(id)).id}`)).toMatch(/ Your decision .* Related incidents One outage /);
});

test("an incident's page and its run's begin with where it fires and the runbook", async () => {
  const { fire, page } = await start();
  const annotations = { summary: 'It is slow', runbook_url: 'https://wiki.example/slow' };
  const { id, run_id } = await fire('Slow', { service: 'cart', severity: 'critical' }, annotations);
  const top = 'It is slow service=cart, p=triage · Runbook (wiki.example) ';
  expect(await page(`/incidents/${id}`)).toContain(top);
  expect(await page(`/runs/${run_id}`)).toContain(`critical ${top}`);
});

test("Status says when the outbox's last error was", async () => {
  const { slack, fire, posted, page } = await start();
  slack.fail('chat.postMessage', 'service_unavailable');
  await fire('Late');
  await posted('Late');
  expect(await page('/status')).toMatch(/Last error, 2027-01-01 00:0\d UTC : Slack: service_unavailable/);
});

test("a link to an incident's report leads someone with no session to the incident, where they can sign in", async () => {
  const { tocsin, fire } = await start();
  const { id } = await fire('Down');
  const response = await fetch(`${tocsin.app.url}/incidents/${id}/report`, { headers: { accept: 'text/html' } });
  expect([response.status, response.url]).toEqual([401, `${tocsin.app.url}/incidents/${id}`]);
  expect(await response.text()).toContain('Operator token');
});

test('a missing pipeline is not put down to retention', async () => {
  const { page } = await start();
  expect(await page('/incidents/gone')).toContain('retention_days');
  expect(await page('/pipelines/gone')).not.toContain('retention_days');
});
