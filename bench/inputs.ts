// Small, large and hostile input through each interface, with a 256 MB heap.
import { spawnSync } from 'node:child_process';
import { runPipeline } from 'tocsin';
import { stringify } from 'yaml';
import { group } from '../test/support/alerts.js';
import { clientOf } from '../test/support/client.js';
import { createSite } from '../test/support/site.js';
import { median, medianOf, millisecondsOf, printTable, startBuilt } from './measure.js';
import { MIB, SMALL_HEAP, times } from './small-heap.js';
import { CALLS_A_RUN, distinctAlert, distinctBody, siteFor, startInstantGateway, TRIAGE } from './workload.js';

const gateway = await startInstantGateway();
const sizes = [['Work', 'Small (ms)', 'Ten times that (ms)', 'Ratio']];

/** `measure(size)` gives milliseconds by the name of the work. */
async function compare(size, measure) {
  const [small, large] = [await measure(size), await measure(size * 10)];
  for (const name of Object.keys(small))
    sizes.push([name.replace('N', `${size} and ${size * 10}`), small[name], large[name], large[name] / small[name]]);
}

async function serving(pipelines, use) {
  const site = createSite(siteFor(gateway, pipelines));
  const server = await startBuilt(site, SMALL_HEAP);
  try {
    return await use(
      server,
      clientOf(() => server.url),
    );
  } finally {
    await server.stop();
    site.remove();
  }
}

function tocsin(site, args, wanted = 0) {
  const done = spawnSync(process.execPath, [...SMALL_HEAP, 'dist/cli/main.js', ...args, '--config', site.configFile], {
    encoding: 'utf8',
    maxBuffer: 64 * MIB,
  });
  if (done.status !== wanted)
    throw new Error(`tocsin ${args[0]} exited with ${done.status}: ${done.stdout}${done.stderr}`.slice(0, 2000));
  return done.stdout + done.stderr;
}

await compare(1000, (count) =>
  serving({ triage: TRIAGE }, async (server, client) => {
    const rounds = [];
    for (let round = 0; round < 3; round++) {
      const body = JSON.stringify(group(`group ${round}`, times(count, distinctAlert)));
      let receipt;
      const opening = await millisecondsOf(async () => ([receipt] = JSON.parse(await server.send(body)).incidents));
      await client.ended(receipt.run_id);
      rounds.push([
        opening,
        await millisecondsOf(() => server.send(body)),
        await millisecondsOf(() => server.get(`/api/incidents/${receipt.id}`)),
      ]);
    }
    const names = ['Take a group of N alerts', 'Take its repeat', 'Get that incident from the API'];
    return Object.fromEntries(names.map((name, index) => [name, median(rounds.map((round) => round[index]))]));
  }),
);

const teams = (count) =>
  Object.fromEntries(
    times(count, (n) => [
      `team-${n}`,
      { ...TRIAGE, trigger: { match: { team: n ? `team-${n}` : 'payments' }, matchers: [`env =~ "prod|eu-${n}"`] } },
    ]),
  );

await compare(50, (count) =>
  serving(teams(count), async (server) => {
    const [bodies, calls] = [times(1000, () => distinctBody()), gateway.count + 1000 * CALLS_A_RUN];
    return {
      'Start with N pipelines': server.startMs,
      'Run 1,000 alerts among them': await millisecondsOf(() =>
        Promise.all([server.sendAll(bodies), gateway.reached(calls)]),
      ),
    };
  }),
);

await compare(20, async (count) => {
  const answer = { answer: { confidence: 0.9, summary: 'fine', services: ['a', 'b', 'c'] } };
  const script = Object.fromEntries(
    ['list', 'deploys', 'metrics', 'logs', 'each', 'decide'].map((step) => [step, answer]),
  );
  const testOf = ([name, { trigger }]) => {
    const test = {
      name: 'it completes',
      alert: { labels: { ...trigger.match, env: 'prod' } },
      script,
      expect: { route: name, status: 'completed' },
    };
    return [`pipelines/${name}.test.yaml`, stringify({ tests: [test] })];
  };
  const site = createSite({
    pipelines: teams(count),
    files: Object.fromEntries(Object.entries(teams(count)).map(testOf)),
  });
  const took = {
    '`tocsin check` on N pipelines': await medianOf(3, () => tocsin(site, ['check'])),
    '`tocsin test` on them': await medianOf(3, () => tocsin(site, ['test'])),
    '`tocsin route` among them': await medianOf(3, () => tocsin(site, ['route', 'team=payments', 'env=prod'])),
  };
  site.remove();
  return took;
});

await compare(100, async (count) => {
  const definition = {
    steps: [
      { fan_out: { over: times(count, String), max_items: count, executor: 'look', prompt_template: '{{ item }}' } },
    ],
  };
  const run = async () => {
    const { status } = await runPipeline(definition, {
      executors: { look: async () => ({ confidence: 1, summary: 'fine' }) },
    });
    if (status !== 'completed') throw new Error(`the run ended ${status}`);
  };
  await medianOf(20, run);
  return { '`runPipeline`, a fan-out of N': await medianOf(21, run) };
});
printTable('Sizes', sizes);

const empty = createSite();
const bare = await medianOf(5, () => spawnSync(process.execPath, ['-e', '']));
const starts = [['Start', 'ms', 'Times a bare `node`']];
for (const [name, start] of [
  ['`tocsin --help`', () => tocsin(empty, ['--help'])],
  ['Import the library', () => spawnSync(process.execPath, ['dist/index.js'])],
]) {
  const took = await medianOf(5, start);
  starts.push([name, took, took / bare]);
}
printTable('Starts', starts);

const refusals = [['Input', 'ms', 'What tocsin says']];
async function refuse(name, provoke, cause) {
  let said;
  const took = await millisecondsOf(async () => (said = await provoke()));
  if (!cause.test(said)) throw new Error(`${name}: ${String(said).slice(0, 500)}`);
  refusals.push([name, took, cause.exec(said)[0]]);
}

const ask = (more) => ({
  steps: [{ name: 'ask', executor: 'gateway', executor_config: { agent: 'x' }, prompt_template: 'Why?', ...more }],
});
await serving(
  { answer: ask({}), template: ask({ prompt_template: '{{ summary * 10**8 }}' }) },
  async (server, client) => {
    const bodies = [
      ['A body of 17 MiB', ' '.repeat(17 * MIB), 413, /larger than the limit/],
      ['15 MiB of `{},`', `{"alerts": [${'{},'.repeat(5 * MIB)}{}]}`, 400, /more than \d+ values/],
      ['15 MiB of `[`', '['.repeat(15 * MIB), 400, /nested more than \d+ levels/],
      ['50,001 alerts', JSON.stringify({ alerts: times(50_001, (n) => ({ labels: { n } })) }), 400, /the limit is \d+/],
    ];
    for (const [name, body, status, cause] of bodies) await refuse(name, () => server.send(body, status), cause);
    const incidentOf = async (body) =>
      server.get(`/api/incidents/${JSON.parse(await server.send(JSON.stringify(body))).incidents[0].id}`);
    await refuse(
      'A label of 15 MiB',
      () => incidentOf({ alerts: [{ labels: { x: 'x'.repeat(15 * MIB) } }] }),
      /longer than \d+ characters/,
    );
    const crowded = Object.fromEntries(times(500_000, (n) => [`l${n}`, 'x']));
    await refuse('500,000 labels', () => incidentOf({ alerts: [{ labels: crowded }] }), /more than \d+ labels/);
    const reasonOf = async (pipeline) =>
      (await client.ended((await client.post('/api/runs', { pipeline })).body.id)).ended_by.reason;
    gateway.answer = () => 'x'.repeat(10 * MIB);
    await refuse('An answer of 10 MiB', () => reasonOf('answer'), /over \d+ characters/);
    await refuse('A template that prints gigabytes', () => reasonOf('template'), /limit of \d+ characters/);
    const fullest = JSON.stringify({
      groupKey: 'fullest',
      alerts: times(50_000, (n) => ({ labels: { n, text: 'x'.repeat(280) } })),
    });
    await refuse('50,000 alerts in 15 MiB, just inside the limits', () => server.send(fullest), /opened/);
  },
);
empty.write(
  'pipelines/bomb.yaml',
  ['vars:', '  a0: &a0 [x, x]', ...times(40, (n) => `  a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`)].join('\n'),
);
await refuse('YAML aliases that double 40 times', () => tocsin(empty, ['check'], 1), /(more than|over) [\d,]+ \w+/);
empty.remove();
await gateway.close();
printTable('At and past the limits', refusals);
