// The replicas and all their neighbours.
import { setTimeout as delay } from 'node:timers/promises';
import { startAlertmanager } from '../support/alertmanager.js';
import { startPostgres } from '../support/postgres.js';
import { createSite } from '../support/site.js';
import { startSlack } from '../support/slack.js';
import { startTarget } from '../support/target.js';
import { startAgents } from './agents.js';
import { makeClockSteppable, STEPPABLE_CLOCK } from './clock-faults.js';
import { diceFor } from './dice.js';
import { pipelinesOf } from './pipelines.js';
import { startReplica } from './replica.js';

export const ONCALL = 'S0ONCALL';
export const APPROVER = 'U0ANA';
export const CRITICAL_AFTER_SECONDS = 15;

/** `onClose` takes what must be done at the end, last first. */
export async function startWorld(database, record, onClose) {
  const keep = (part) => (onClose(() => part.close()), part);
  const dice = diceFor(record.seed, 'target');
  const postgres = database === 'postgres' ? keep(await startPostgres(STEPPABLE_CLOCK)) : null;
  if (postgres) await makeClockSteppable(postgres);
  const slack = keep(await startSlack({ groups: { [ONCALL]: [APPROVER] } }));
  const alertmanager = keep(await startAlertmanager());
  const agents = keep(await startAgents(record));
  const target = await startTarget(async ({ url }) => {
    const [, name, pod, run, basis] = url.split('/');
    const triagedAt = agents.triagedAt[/^answer(\d+)/.exec(basis)[1]];
    record.cases.get(name).buildsOn(run, basis);
    record.cases.get(name).restarts.push({ pod, at: performance.now(), triagedAt });
    return delay(dice.between(10, 200), {});
  }).then(keep);
  const pager = await startTarget(({ body }) => {
    record.cases.get(JSON.parse(body).labels.alertname).recoveredAt.push(performance.now());
    return {};
  }).then(keep);

  const site = createSite({
    config: {
      ...(postgres && { database: { url: postgres.url } }),
      executors: { gateway: { url: agents.gateway.url, token: 'fault-run-token', max_concurrency: 128 } },
      alertmanager: { url: alertmanager.url },
      slack: { ...slack.httpConfig, mention: [ONCALL] },
      approvals: { approvers: [ONCALL, 'operator:oncall'] },
      notifications: { resolved: { channel: 'webhook', config: { url: pager.url } } },
      // Shortened, so that what follows minutes later happens under faults too.
      incidents: { rerun_after_seconds: 1, escalate_critical_after_seconds: CRITICAL_AFTER_SECONDS },
      server: { shutdown_grace_seconds: 3 },
    },
  });
  onClose(site.remove);
  let version = 0;
  const editPipelines = () => pipelinesOf(++version, target.url).forEach((each) => site.writePipeline(...each));
  editPipelines();
  const starts = Array.from({ length: postgres ? 3 : 1 }, () => startReplica(site, record).then(keep));
  return { postgres, slack, alertmanager, agents, replicas: await Promise.all(starts), editPipelines };
}
