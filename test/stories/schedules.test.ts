// Through the built command: what Slack and the pager get from schedules and from maintenance.
import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { firing, group } from '../support/alerts.js';
import { createSite, sites } from '../support/site.js';
import { startSlack } from '../support/slack.js';
import { steppedClock } from '../support/stepped-clock.js';
import { startTarget } from '../support/target.js';
import { runCommand, startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { closeAfterEach, use } from '../support/use.js';

closeAfterEach();

const HOUR = 3_600_000;
const { notifications } = parse(readFileSync('examples/notifications/pagerduty.yaml', 'utf8'));
const probe = (target) => ({
  name: 'probe',
  executor: 'http',
  executor_config: { method: 'GET', url: `${target.url}/{{ annotations.due_at }}` },
});

test('a check is silent while it passes, pages once while it fails, and resolves its page', async () => {
  const [slack, pager, target] = await Promise.all([startSlack(), startTarget(), startTarget()].map(use));
  const tocsin = await use(
    startTocsin({
      env: { PAGERDUTY_URL: pager.url, PAGERDUTY_ROUTING_KEY: 'R0UT1NGKEY0123456789ABCDEF012345' },
      config: { notifications, slack: { ...slack.config, mention: ['U0ANA'] } },
      pipelines: { backups: { schedule: { cron: '* * * * * *' }, steps: [probe(target)] } },
    }),
  );
  const ended = (status, count) =>
    until(`${count} ${status} runs`, async () => (await tocsin.all('runs', `status=${status}`)).length >= count);
  await ended('completed', 2);
  expect([slack.messages, pager.requests, await tocsin.all('incidents')]).toEqual([[], [], []]);

  target.answer = () => ({ status: 500 });
  await ended('failed', 3);
  target.answer = () => ({});
  await slack.waitFor('Its check has passed');
  await until('the resolve', () => pager.requests.length >= 2);
  const [{ id }, ...others] = await tocsin.all('incidents');
  const events = pager.requests.map(({ body }) => JSON.parse(body)).map((e) => `${e.event_action} ${e.dedup_key}`);
  expect([others, events]).toEqual([[], [`trigger tocsin-${id}`, `resolve tocsin-${id}`]]);
  expect([slack.cards.length, slack.messages.filter(({ notified }) => notified.length > 0).length]).toEqual([1, 1]);
});

test('a step of the clock forward makes one run, a short one back none, and a long one back starts it afresh', async () => {
  const [target, clock] = [await use(startTarget()), await use(steppedClock())];
  const minute = (new Date().getUTCMinutes() + 30) % 60;
  const pipelines = { hourly: { schedule: { cron: `${minute} * * * *` }, steps: [probe(target)] } };
  // On PostgreSQL the time is the database's.
  const config = { database: { url: 'sqlite:tocsin.db' } };
  const tocsin = await use(startTocsin({ config, env: clock.env, nodeArgs: clock.nodeArgs, pipelines }));
  const nextDue = async () => Date.parse((await tocsin.get('/api/schedules')).items[0].next_due_at);
  const first = await nextDue();
  let steps = 0;
  const step = (ms) => {
    clock.step(ms, tocsin);
    steps++;
    return until('the step', () => tocsin.output().split('the clock stepped').length > steps);
  };

  await step(48 * HOUR);
  await until('the run', () => target.requests.length === 1);
  await step(-2 * HOUR);
  expect(await nextDue()).toBe(first + 48 * HOUR);
  await step(-46 * HOUR);
  await until('the correction', async () => (await nextDue()) === first);
  expect(await tocsin.all('runs')).toHaveLength(1);
});

test('the card says why nothing ran, and after a crash the end of the pause starts one run on any replica', async () => {
  const [slack, target] = await Promise.all([startSlack(), startTarget()].map(use));
  const database = sites.newDatabase && { database: { url: sites.newDatabase() } };
  const steps = [{ name: 'fix', executor: 'http', executor_config: { method: 'POST', url: target.url } }];
  const site = { config: { ...database, slack: slack.config }, pipelines: { triage: { trigger: {}, steps } } };
  const replicas = await Promise.all((database ? [1, 2] : [1]).map(() => use(startTocsin(site))));
  const ends_at = new Date(Date.now() + HOUR).toISOString();
  const { body } = await replicas[0].post('/api/pause', {
    matchers: ['service="db"'],
    ends_at,
    reason: 'Upgrade to 17 <!here>',
  });
  await replicas[0].send(group('g', [firing({ alertname: 'Down', service: 'db', severity: 'critical' })]));
  await slack.waitFor('Upgrade to 17');
  expect(slack.cards).toMatchObject([
    { body: expect.stringContaining('A pause for maintenance keeps new runs'), notified: [] },
  ]);
  expect(slack.cards[0].body).not.toContain('Someone needs to look');

  await Promise.all(replicas.map(async (each) => (await each.kill(), each.start())));
  expect(await replicas[0].all('runs')).toEqual([]);
  await replicas.at(-1).post(`/api/pauses/${body.pause.id}/lift`);
  await until('the card', () => /Completed/.test(slack.cards[0].body) && !/pause/i.test(slack.cards[0].body));
  expect([target.requests.length, (await replicas[0].all('runs')).length]).toEqual([1, 1]);
});

test('check, doctor, run and test know a schedule', async () => {
  const target = await use(startTarget());
  const job = { name: 'job', executor: 'http', executor_config: { method: 'POST', url: target.url } };
  const tests = `pipeline: backups
tests:
  - name: it fails
    script: { probe: { error: down } }
    expect: { status: failed, messages: [{ kind: failure }] }
  - name: a pass would have to say something
    script: { probe: { response: { status: 200 } } }
    expect: { status: completed, messages: [{ kind: ending }] }
`;
  const pipelines = {
    backups: { schedule: { cron: '30 2 * * *', timezone: 'Asia/Tokyo' }, steps: [probe(target)] },
    eager: { schedule: { cron: '* * * * *' }, steps: [job] },
    plain: { steps: [job] },
    'backups.test': tests,
  };
  const site = await use(createSite({ pipelines }));
  const command = (...args) => runCommand(args, { cwd: site.dir });

  for (const name of ['check', 'doctor']) {
    const stdout = (await command(name)).stdout.replace(/\s+/g, ' ');
    expect(stdout).toMatch(/"30 2 \* \* \*" in Asia\/Tokyo, next due at \S+T17:30:00Z/);
    expect(stdout).toContain('eager is due more often than its step job may be sent');
  }
  expect(await command('run', 'pipelines/backups.yaml')).toMatchObject({ code: 0 });
  expect(decodeURIComponent(target.requests[0].url)).toMatch(/^\/\d{4}-.*Z$/);
  expect(await command('run', 'pipelines/plain.yaml')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--alert'),
  });
  const outcomes = (await command('test', '--json')).stdout.match(/(?<="outcome": ")\w+/g);
  expect(outcomes).toEqual(['passed', 'failed']);
});
