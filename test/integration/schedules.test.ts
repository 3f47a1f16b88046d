// A schedule on several built servers with one PostgreSQL.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { sqlOn, startPostgres } from '../support/postgres.js';
import { startTarget } from '../support/target.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { closeAfterEach, use } from '../support/use.js';

const SLOW_MS = 300_000;
const PATIENCE_MS = 60_000;

let postgres;
beforeAll(async () => void (postgres = await startPostgres()));
afterAll(() => postgres?.close());
closeAfterEach();

const job = (target, cron, path = '{{ annotations.due_at }}') => ({
  schedule: { cron },
  steps: [
    {
      name: 'job',
      executor: 'http',
      executor_config: { method: 'POST', url: `${target.url}/${path}` },
      cooldown_seconds: 0,
      max_per_hour: 0,
    },
  ],
});

test(
  'a schedule fires exactly once on three replicas while they are being killed',
  async () => {
    const target = await use(startTarget());
    const url = postgres.createDatabase();
    const site = { config: { database: { url } }, pipelines: { job: job(target, '* * * * * *') } };
    const replicas = [await use(startTocsin(site)), await use(startTocsin(site)), await use(startTocsin(site))];
    const fires = (more) => {
      const wanted = target.requests.length + more;
      return until(`${more} more requests`, () => target.requests.length >= wanted, PATIENCE_MS);
    };
    const restart = async (victims) => {
      await Promise.all(victims.map((each) => each.kill()));
      for (const each of victims) await each.start();
    };

    // Each in turn, then two at once, then all, and then all with a request in flight.
    for (const victims of [...replicas.map((each) => [each]), replicas.slice(1), replicas]) {
      await fires(2);
      await restart(victims);
    }
    await fires(1);
    target.answer = () => new Promise(() => undefined);
    await fires(1);
    target.answer = () => ({});
    await restart(replicas);
    await fires(3);
    await Promise.all(replicas.map((each) => each.kill()));

    const rows = await sqlOn(
      url,
      'select created_at, status, input from runs join results on run_id = id order by created_at',
    );
    const runs = rows.map(({ created_at, status, input }) => ({
      status,
      takenAt: Number(created_at),
      due: JSON.parse(input).alerts[0].annotations.due_at,
    }));
    const sent = target.requests.map((request) => decodeURIComponent(request.url.slice(1)));
    expect(new Set(runs.map(({ due }) => due)).size).toBe(runs.length);
    expect(new Set(sent).size).toBe(sent.length);
    expect(sent).toEqual(
      expect.arrayContaining(runs.filter(({ status }) => status === 'completed').map(({ due }) => due)),
    );
    // None is lost: a time has no run of its own only if it had passed when the run before it was queued.
    const afterGap = runs.filter(({ due }, index) => index > 0 && Date.parse(due) > runs[index - 1].takenAt + 1000);
    expect(afterGap).toEqual([]);
    // The request whose outcome nobody knows was not sent again, and was not passed over in silence.
    expect(runs.map(({ status }) => status)).toContain('escalated');
  },
  SLOW_MS,
);

test(
  'while replicas have different files the stored schedule stays, and then the one that is left takes over',
  async () => {
    const target = await use(startTarget());
    const config = { database: { url: postgres.createDatabase() } };
    const count = (path) => target.requests.filter(({ url }) => url === path).length;
    const old = await use(startTocsin({ config, pipelines: { job: job(target, '* * * * * *', 'old') } }));
    await until('the first run', () => count('/old') > 0, PATIENCE_MS);
    const [edited] = await Promise.all(
      [{ job: job(target, '*/2 * * * * *', 'new') }, {}].map((pipelines) => use(startTocsin({ config, pipelines }))),
    );
    const before = count('/old');
    await until('more runs', () => count('/old') >= before + 4, PATIENCE_MS);
    expect(count('/new')).toBe(0);
    await old.kill('SIGTERM');
    await until('the edited schedule', () => count('/new') >= 2, PATIENCE_MS);
    expect(await edited.all('incidents')).toEqual([]);
  },
  SLOW_MS,
);
