// How long the urgent waits behind a backlog of warnings, on the built server with default limits.
import { setTimeout as delay } from 'node:timers/promises';
import { firing, group } from '../test/support/alerts.js';
import { clientOf } from '../test/support/client.js';
import { startGateway } from '../test/support/gateway.js';
import { startPostgres } from '../test/support/postgres.js';
import { createSite } from '../test/support/site.js';
import { startTarget } from '../test/support/target.js';
import { median, millisecondsOf, printTable, startBuilt } from './measure.js';

const WARNINGS = 2000;
const ROUNDS = 10;
const SLOTS = 10;
const TARGET_MS = 1000;
const SURE = { confidence: 1, summary: 'sure' };

const AGENTS = { hung: (call) => call.hold(), 'slow (2 s)': () => delay(2000, SURE) };

const body = (p, n, severity) =>
  JSON.stringify(group(`${p}-${n}`, [firing({ alertname: 'Down', p, n: String(n), severity })]));
const ask = (agent) => ({ name: agent, executor: 'gateway', executor_config: { agent }, prompt_template: 'Look' });
const on = (p, ...steps) => ({ trigger: { match: { p } }, steps });

async function measure(database, answerWarning) {
  let arrived = () => undefined;
  const timeToArrival = (cause) =>
    millisecondsOf(() => Promise.all([new Promise((resolve) => (arrived = resolve)), cause()]));
  const gateway = await startGateway({
    record: false,
    answer: (call) => (call.agent === 'warning' ? answerWarning(call) : (arrived(), SURE)),
  });
  const target = await startTarget(() => (arrived(), {}));
  const restart = { name: 'restart', executor: 'http', executor_config: { method: 'POST', url: target.url } };
  const site = createSite({
    pipelines: {
      warning: on('warning', ask('warning')),
      critical: on('critical', ask('critical')),
      restart: on('restart', { name: 'ok', executor: 'human', prompt_template: 'Restart?' }, restart),
    },
    config: { executors: { gateway: { url: gateway.url } }, ...database },
  });
  const server = await startBuilt(site);
  try {
    const client = clientOf(() => server.url);
    await server.sendAll(Array.from({ length: ROUNDS }, (_, n) => body('restart', n, 'warning')));
    const approvals = await client.pendingApprovals(ROUNDS);
    let isArriving = true;
    const warnings = Array.from({ length: WARNINGS }, (_, n) => body('warning', n, 'warning'));
    const storm = server.sendAll(warnings).finally(() => (isArriving = false));
    const amid = [];
    do {
      await delay(200);
      amid.push(await timeToArrival(() => server.send(body('critical', ROUNDS + amid.length, 'critical'))));
    } while (isArriving);
    await storm;

    // The first rounds come while the backlog is still being sorted into its line.
    const [actions, calls] = [[], []];
    for (const [n, { id }] of approvals.entries()) {
      actions.push(await timeToArrival(() => client.post(`/api/approvals/${id}`, { decision: 'approve' })));
      calls.push(await timeToArrival(() => server.send(body('critical', n, 'critical'))));
      await delay(500);
    }
    const isMet = Math.max(...actions, ...calls, ...amid) < TARGET_MS && gateway.mostAtOnce <= SLOTS;
    const spread = (times) => [median(times), Math.max(...times)];
    return [
      ...[actions, calls, amid].flatMap(spread),
      gateway.mostAtOnce,
      server.peakMemory(),
      isMet ? 'met' : 'MISSED',
    ];
  } finally {
    gateway.dropSockets();
    await Promise.all([gateway.close(), server.stop(), target.close()]);
    site.remove();
  }
}

const postgres = await startPostgres();
const rows = [];
try {
  for (const [agents, answerWarning] of Object.entries(AGENTS)) {
    rows.push(['SQLite', agents, ...(await measure({}, answerWarning))]);
    rows.push([
      'PostgreSQL',
      agents,
      ...(await measure({ database: { url: postgres.createDatabase() } }, answerWarning)),
    ]);
  }
} finally {
  await postgres.close();
}
printTable(`${ROUNDS} of each behind ${WARNINGS} warnings, in ms; the target is ${TARGET_MS}`, [
  [
    'Database',
    'Agents',
    'Approved action',
    'worst',
    'Critical call',
    'worst',
    'While they arrive',
    'worst',
    'Calls at once',
    'Peak MiB',
    '',
  ],
  ...rows,
]);
