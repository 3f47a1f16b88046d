// The storm with one feature set up at a time, and then with all. ONLY is a pattern for the rows to run, beside the first.
// DATABASE=postgres starts a PostgreSQL for it.
import { startAlertmanager } from '../test/support/alertmanager.js';
import { clientOf } from '../test/support/client.js';
import { startPostgres } from '../test/support/postgres.js';
import { createSite } from '../test/support/site.js';
import { startSlack } from '../test/support/slack.js';
import { startTarget } from '../test/support/target.js';
import { until } from '../test/support/until.js';
import { cpuMeter, median, millisecondsOf, printTable, startBuilt } from './measure.js';
import { CALLS_A_RUN, distinctBody, siteFor, startInstantGateway, TRIAGE } from './workload.js';

const ONLY = new RegExp(process.env.ONLY ?? '');
const ROUNDS = Number(process.env.ROUNDS ?? 3);
const STORM = 2000;
const postgres = process.env.DATABASE === 'postgres' ? await startPostgres() : null;

/** Each changes the site's `config`, `pipeline`, `files` or `env`, and may use the stand-ins. */
const FEATURES = {
  Slack: ({ config }, { slack }) => (config.slack = slack.socketConfig),
  'Prices, and both budgets': ({ config, pipeline }) => {
    Object.assign(config, { prices: { '*': { input: 3, output: 15 } }, budget: { daily_cost: 1e6 } });
    pipeline.budget = { max_cost: 100 };
  },
  '`alertmanager.url`': ({ config }, { alertmanager }) => (config.alertmanager = { url: alertmanager.url }),
  '`correlate`, with an outage for each alert': ({ config }) => (config.correlate = { by: ['service'] }),
  '`redact` patterns': ({ config }) => (config.redact = { patterns: ['cust_[0-9]{8}', '[\\w.]+@example\\.com'] }),
  '`min_precision`, not yet earned': ({ pipeline }) => (pipeline.steps.at(-1).min_precision = 0.9),
  'A page for each run': ({ config }, { pager }) => {
    const page = { channel: 'webhook', config: { url: pager.url } };
    config.notifications = { complete: page, escalate: page };
  },
  'Shared steps': ({ pipeline, files }) => {
    files['steps/triage.yaml'] = JSON.stringify({ steps: pipeline.steps });
    pipeline.steps = [{ use: 'triage' }];
  },
  Traces: ({ env }, { collector }) => (env.OTEL_EXPORTER_OTLP_ENDPOINT = collector.url),
};

async function storm(features) {
  const [gateway, slack, alertmanager, pager, collector] = await Promise.all(
    [startInstantGateway, startSlack, startAlertmanager, startTarget, startTarget].map((start) => start()),
  );
  const url = postgres?.createDatabase();
  const setup = { config: url ? { database: { url } } : {}, pipeline: structuredClone(TRIAGE), files: {}, env: {} };
  for (const setUp of features) setUp(setup, { slack, alertmanager, pager, collector });
  const site = createSite({ ...siteFor(gateway, { triage: setup.pipeline }, setup.config), files: setup.files });
  const server = await startBuilt(site, [], setup.env);
  const client = clientOf(() => server.url);
  try {
    if (setup.config.slack) await until("Slack's socket", () => slack.connected > 0);
    const bodies = Array.from({ length: STORM }, () => distinctBody({ externalURL: alertmanager.url }));
    const cpuMs = await cpuMeter(server, url);
    const ms = await millisecondsOf(async () => {
      await Promise.all([server.sendAll(bodies), gateway.reached(STORM * CALLS_A_RUN)]);
      await until('the runs to end', async () => (await client.get('/api/status')).runs.running === 0);
      if (setup.config.notifications) await until('the pages', () => pager.requests.length >= STORM, 120_000);
    });
    return [(STORM * 1000) / ms, (await cpuMs()) / STORM, server.peakMemory()];
  } finally {
    await server.stop();
    await Promise.all([gateway, slack, alertmanager, pager, collector].map((each) => each.close()));
    site.remove();
  }
}

const wanted = [...Object.entries(FEATURES), ['All of them', ...Object.values(FEATURES)]];
const cases = [['Nothing'], ...wanted.filter(([name]) => ONLY.test(name))];
const rounds = cases.map(() => []);
for (let round = 0; round < ROUNDS; round++) {
  for (const [at, [, ...features]] of cases.entries()) rounds[at].push(await storm(features));
}
await postgres?.close();
const medians = rounds.map((each) => [0, 1, 2].map((figure) => median(each.map((round) => round[figure]))));
printTable(`A storm of ${STORM}, medians of ${ROUNDS}`, [
  ['Set up', 'Runs a second', 'Ratio', 'CPU ms a run', 'Ratio', 'Peak (MiB)'],
  ...medians.map(([rate, cpu, peak], at) => [cases[at][0], rate, rate / medians[0][0], cpu, cpu / medians[0][1], peak]),
]);
