// The CPU time of replay, reports, `check` with shared steps and the tools, each on a small and a large input, with a 256 MB heap.
// Arguments name the parts to run (replay, reports, check, tools); with none, all run.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { stringify } from 'yaml';
import { clientOf } from '../test/support/client.js';
import { startKubernetes } from '../test/support/kubernetes.js';
import { app, crashing, event, node } from '../test/support/kubernetes-objects.js';
import { createSite } from '../test/support/site.js';
import { startTarget } from '../test/support/target.js';
import { until } from '../test/support/until.js';
import { printTable, signIn, startBuilt } from './measure.js';
import { copyToPastDays } from './past-days.js';
import { SMALL_HEAP, times } from './small-heap.js';
import { distinctBody, siteFor, startInstantGateway, TRIAGE } from './workload.js';

const READS = 20;
const gateway = await startInstantGateway();
const rows = [['Work', 'Small', 'Large', 'CPU ms, small', 'Large', 'Ratio']];

/** `measure` gives the CPU time of each kind of work, by name. */
async function compare(sizes, measure) {
  const [small, large] = [await measure(sizes[0]), await measure(sizes[1])];
  for (const name in small)
    rows.push([name, ...sizes.map(String), small[name], large[name], large[name] / small[name]]);
}

/** The CPU time of the whole command, which must print what is `expected`. */
async function tocsin(site, args, expected) {
  const ofChildren = () => {
    const [user, system] = readFileSync('/proc/self/stat', 'utf8').split(' ').slice(15, 17).map(Number);
    return 10 * (user + system);
  };
  const before = ofChildren();
  const command = [...SMALL_HEAP, 'dist/cli/main.js', ...args, '--config', site.configFile];
  const { stdout } = await promisify(execFile)(process.execPath, command, { env: {}, maxBuffer: Infinity });
  if (!expected.test(stdout)) throw new Error(`tocsin ${args.join(' ')} printed: ${stdout.slice(-500)}`);
  return ofChildren() - before;
}

async function withSite(options, use) {
  const site = createSite(options);
  return use(site).finally(() => site.remove());
}

async function serving(site, use) {
  const server = await startBuilt(site, SMALL_HEAP);
  const client = clientOf(() => server.url);
  const settle = () =>
    until('the runs', () => client.get('/api/status').then(({ runs }) => runs.queued + runs.running === 0), 120_000);
  const cpuOfRead = async (path, headers) => {
    await server.get(path, headers);
    const before = server.cpuMs();
    for (let read = 0; read < READS; read++) await server.get(path, headers);
    return (server.cpuMs() - before) / READS;
  };
  return use({ ...server, client, settle, cpuOfRead }).finally(() => server.stop());
}

const ask = (name, prompt_template) => ({ ...TRIAGE.steps[0], name, prompt_template });
const fanOut = (calls) => ({
  trigger: {},
  vars: { items: times(calls, (n) => `host-${n}`) },
  steps: [{ fan_out: { ...ask('each', 'Look at {{ item }}'), over: 'items', max_items: calls } }],
});

async function replay() {
  const recorded = (pipeline, runs, use) =>
    withSite(siteFor(gateway, { triage: pipeline }), async (site) => {
      const { items } = await serving(site, async ({ sendAll, settle, client }) => {
        await sendAll(times(runs, () => distinctBody()));
        await settle();
        return client.get('/api/runs?limit=1');
      });
      return use(site, ['replay', join(site.dir, 'pipelines/triage.yaml')], items[0].id);
    });
  await compare([1, 1000], (runs) =>
    recorded(TRIAGE, runs, async (site, args) => ({
      '`replay`: runs of ten calls': await tocsin(site, args, RegExp(` ${runs} the same`)),
    })),
  );
  await compare([100, 1000], (calls) =>
    recorded(fanOut(calls), 1, async (site, args, run) => {
      const exported = await tocsin(site, ['export', run], /^tests:/);
      // In the other order, each answer is the last of those that are left.
      site.writePipeline('triage', { ...fanOut(calls), vars: { items: fanOut(calls).vars.items.reverse() } });
      return {
        '`replay`: calls of one run, reordered': await tocsin(site, args, / 1 the same/),
        '`export`: calls of one run': exported,
      };
    }),
  );
}

async function reports() {
  await compare([10, 100], (runs) =>
    withSite(siteFor(gateway, { triage: fanOut(10) }), (site) =>
      serving(site, async ({ send, settle, client, cpuOfRead }) => {
        const [{ id }] = JSON.parse(await send(distinctBody())).incidents;
        await settle();
        for (let run = 1; run < runs; run++)
          await client.ended((await client.post(`/api/incidents/${id}/rerun`)).body.id);
        return { "An incident's report: runs of ten calls": await cpuOfRead(`/api/incidents/${id}/report`) };
      }),
    ),
  );
  await compare([20, 200], (count) => {
    const names = times(count, (n) => `team-${n}`);
    const pipelines = Object.fromEntries(names.map((name) => [name, { steps: [ask('look', 'Why?')] }]));
    return withSite(siteFor(gateway, pipelines), async (site) => {
      await serving(site, async ({ client }) => {
        for (const pipeline of names) {
          const { id } = await client.ended((await client.post('/api/runs', { pipeline })).body.id);
          await client.post(`/api/runs/${id}/marks`, { verdict: 'right' });
        }
      });
      await copyToPastDays(`sqlite:${site.dir}/data/tocsin.db`, 364, { daily_totals: {}, marks_by_day: {} });
      return serving(site, async (server) => ({
        "A year's report from the API: pipelines": await server.cpuOfRead('/api/report?from=2000-01-01'),
        'Its page': await server.cpuOfRead('/report?from=2000-01-01', await signIn(server)),
      }));
    });
  });
}

async function check() {
  const params = { service: '{{ labels.service }}' };
  const restart = [
    ask('diagnose', 'Would a restart of {{ service }} help? {{ summary }}'),
    { name: 'ask', executor: 'human', prompt_template: '{{ steps.diagnose.summary }} Restart {{ service }}?' },
    {
      name: 'send',
      executor: 'http',
      executor_config: { method: 'POST', url: 'http://ops.test/{{ steps.diagnose.pod }}' },
    },
  ];
  const use = (name) => ({ use: name, with: { service: '{{ service }}' } });
  const checked = (pipelines, shared = {}) => {
    const files = Object.entries({ restart, ...shared }).map(([name, steps]) => [
      `steps/${name}.yaml`,
      stringify({ params, steps }),
    ]);
    const named = pipelines.map((steps, n) => [`team-${n}`, { vars: { service: 'cart' }, steps }]);
    const options = { ...siteFor(gateway, Object.fromEntries(named)), files: Object.fromEntries(files) };
    return withSite(options, (site) => tocsin(site, ['check'], /No problems/));
  };
  await compare([50, 500], async (count) => ({
    '`check`: pipelines that use three shared steps': await checked(times(count, () => [use('restart')])),
    'The same, with the steps written out': await checked(times(count, () => restart)),
    '`check`: uses in one pipeline': await checked([times(count, () => use('restart'))]),
  }));
  await compare([1, 9], async (depth) => {
    const chain = times(depth, (n) => [`level-${n}`, [...restart, use(n + 1 < depth ? `level-${n + 1}` : 'restart')]]);
    return { '`check`: files that use the next': await checked([[use('level-0')]], Object.fromEntries(chain)) };
  });
}

async function tools() {
  const [cluster, prometheus] = [await startKubernetes(), await startTarget()];
  const sources = {
    kubernetes: [{ kubeconfig: cluster.kubeconfig }],
    prometheus: [{ url: prometheus.url }],
    runbooks: [{ dir: '../runbooks' }],
  };
  await withSite({ config: { sources } }, async (site) => {
    const call = (tool, input, expected) => tocsin(site, ['tool', tool, '--input', JSON.stringify(input)], expected);
    await compare([50, 5000], async (pods) => {
      const apps = times(pods / 2, (n) => app(`app${n}`, { pods: [{}, n % 10 === 0 ? crashing() : {}] })).flat();
      const names = apps.filter(({ kind }) => kind === 'Pod').map(({ metadata }) => metadata.name);
      const events = names.map((name) => event(`Pod/${name}`, 'BackOff', `Back-off restarting ${name}`));
      cluster.objects = [...apps, ...events, node('node-1')];
      const namespace = 'shop';
      return {
        '`kubernetes/get`: pods': await call('kubernetes/get', { kind: 'Pod', namespace }, RegExp(`^${pods} `)),
        '`kubernetes/events`: events': await call('kubernetes/events', { namespace }, RegExp(`^${pods} events`)),
        '`kubernetes/inspect`: pods': await call('kubernetes/inspect', { namespace }, /app0/),
      };
    });
    await compare([20, 1000], async (series) => {
      const end = Math.floor(Date.now() / 1000);
      const result = times(series, (n) => ({
        metric: { __name__: 'latency_seconds', service: `service-${n}` },
        values: times(120, (at) => [
          end - 15 * (119 - at),
          String((n === 0 && at > 100 ? 9 : 1) + ((at * n) % 7) / 50),
        ]),
      }));
      const counts = [{ metric: { __name__: 'latency_seconds' }, value: [end, String(series)] }];
      prometheus.answer = ({ url }) => ({
        body: { status: 'success', data: { result: url.includes('last_over_time') ? counts : result } },
      });
      const changes = { selector: '{job="shop"}', by: 'service', at: new Date((end - 280) * 1000).toISOString() };
      return {
        '`prometheus/query`: series': await call('prometheus/query', { query: 'up', range: '30m' }, /gives \d+ series/),
        '`prometheus/changes`: series': await call('prometheus/changes', changes, /^service-0 /),
      };
    });
    await compare([30, 3000], async (kilobytes) => {
      const section = (n) => `<h2>Step ${n}</h2><p>${'Look at the <b>queue</b>, and then restart it. '.repeat(20)}</p>`;
      site.write('runbooks/disk.html', times(kilobytes, section).join('\n'));
      return { '`runbooks/read`: kB of HTML': await call('runbooks/read', { url: 'disk' }, /Step 1/) };
    });
  });
  await Promise.all([cluster.close(), prometheus.close()]);
}

const PARTS = { replay, reports, check, tools };
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) await PARTS[name]();
await gateway.close();
printTable('Small and large inputs', rows);
