// A group whose 100 pods are replaced in every body: does a body cost more once its incident has held 30,000 alerts?
// It exits with 1 if any ratio of CPU is over 1.5. POSTGRES=1 runs it on PostgreSQL.
import { startAlertmanager } from '../test/support/alertmanager.js';
import { firing, group, resolved } from '../test/support/alerts.js';
import { startPostgres } from '../test/support/postgres.js';
import { createSite } from '../test/support/site.js';
import { startSlack } from '../test/support/slack.js';
import { median, millisecondsOf, printTable, startBuilt } from './measure.js';
import { startInstantGateway } from './workload.js';

const [PODS, ALERTS, SAMPLES, WORST_RATIO] = [100, 30_000, 60, 1.5];
/** The young incident gives way to a new one after this many bodies. */
const YOUNG_BODIES = 10;
const LOOK = {
  name: 'look',
  executor: 'gateway',
  executor_config: { agent: 'look' },
  prompt_template: '{{ summary }}',
};
const ASK = {
  name: 'ask',
  executor: 'human',
  prompt_template: 'Go?',
  while_firing: { alertname: 'PodCrashLooping' },
};
const CASES = [
  { name: 'The old pods resolve', resolves: true, steps: [LOOK] },
  { name: 'They just disappear', resolves: false, steps: [LOOK] },
  { name: 'They disappear, while an approval waits', resolves: false, steps: [ASK] },
  { name: 'The same, with `alertmanager.url`', resolves: false, steps: [ASK], asks: 'its own' },
  { name: 'The same, from another Alertmanager', resolves: false, steps: [ASK], asks: 'another' },
];

const postgres = process.env.POSTGRES ? await startPostgres() : null;

async function startSite({ resolves, steps, asks = null }) {
  const [gateway, slack, alertmanager] = await Promise.all([startInstantGateway(), startSlack(), startAlertmanager()]);
  const config = {
    executors: { gateway: { url: gateway.url, token: gateway.token } },
    slack: slack.socketConfig,
    incidents: { rerun_after_seconds: 0, max_runs_per_day: 100_000 },
    ...(asks && { alertmanager: { url: alertmanager.url } }),
    ...(postgres && { database: { url: postgres.createDatabase() } }),
  };
  const site = createSite({ pipelines: { pods: { trigger: {}, steps } }, config });
  const server = await startBuilt(site);
  let [made, before, beforeKey] = [0, [], null];
  return {
    cpuMs: server.cpuMs,
    /** Resolves to the milliseconds from sending the next body to the agent call of the run that it starts, if any. */
    churn(groupKey) {
      const pods = Array.from({ length: PODS }, () => ({ alertname: 'PodCrashLooping', pod: `web-${made++}` }));
      const ended = resolves && groupKey === beforeKey ? before.map((labels) => resolved(labels)) : [];
      const body = JSON.stringify(group(groupKey, [...ended, ...pods.map((labels) => firing(labels))]));
      if (asks === 'its own') {
        before.forEach(alertmanager.end);
        pods.forEach(alertmanager.fire);
      }
      [before, beforeKey] = [pods, groupKey];
      return millisecondsOf(async () => {
        const calls = gateway.count;
        const [{ run_id }] = JSON.parse(await server.send(body)).incidents;
        if (run_id && steps.includes(LOOK)) await gateway.reached(calls + 1);
      });
    },
    async close() {
      await server.stop();
      await Promise.all([gateway.close(), slack.close(), alertmanager.close()]);
      site.remove();
    },
  };
}

async function measure(site, groupKeyOf) {
  const [cpuBefore, took] = [site.cpuMs(), []];
  for (let body = 0; body < SAMPLES; body++) took.push(await site.churn(groupKeyOf(body)));
  return { cpu: (site.cpuMs() - cpuBefore) / SAMPLES, time: median(took) };
}

const rows = [];
for (const each of CASES) {
  const site = await startSite(each);
  await measure(site, (body) => `warming up ${Math.floor(body / YOUNG_BODIES)}`);
  const young = await measure(site, (body) => `young ${Math.floor(body / YOUNG_BODIES)}`);
  for (let body = 0; body < ALERTS / PODS; body++) await site.churn('old');
  const old = await measure(site, () => 'old');
  await site.close();
  if (old.cpu / young.cpu > WORST_RATIO) process.exitCode = 1;
  rows.push([each.name, young.cpu, old.cpu, old.cpu / young.cpu, old.time / young.time]);
}
await postgres?.close();
printTable("Milliseconds of tocsin's CPU for a body", [
  ['Pods', `Up to ${YOUNG_BODIES * PODS} alerts`, `After ${ALERTS}`, 'Ratio', 'Ratio of the time taken'],
  ...rows,
]);
