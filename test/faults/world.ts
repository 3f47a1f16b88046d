// The replicas and all their neighbours.
import { setTimeout as delay } from 'node:timers/promises';
import { startGateway } from '../support/gateway.js';
import { startPostgres } from '../support/postgres.js';
import { createSite } from '../support/site.js';
import { startSlack } from '../support/slack.js';
import { startTarget } from '../support/target.js';
import { startTocsin } from '../support/tocsin.js';
import { diceFor } from './dice.js';

export const ONCALL = 'S0ONCALL';
export const APPROVER = 'U0ANA';
export const TEAMS = ['red', 'green', 'blue', 'amber'];

/** Every step after the first says which answer, and which version of the pipeline, it builds on. */
function pipelinesOf(version, targetUrl) {
  const basis = `{{ steps.triage.summary }}-v${version}`;
  const agent = (name, rest) => ({
    name,
    executor: 'gateway',
    executor_config: { agent: name },
    prompt_template: `{{ labels.alertname }} ${rest}`,
    side_effect: false,
    on_error: 'retry',
    retry_delay_seconds: 0.2,
  });
  const triage = agent('triage', '{{ labels.kind }}');
  const checks = { parallel: { name: 'checks', steps: [agent('logs', basis), agent('metrics', basis)] } };
  const human = { name: 'sign-off', executor: 'human', prompt_template: 'Restart {{ labels.alertname }}?' };
  const url = `${targetUrl}/{{ labels.alertname }}/${basis}`;
  const restart = { name: 'restart', executor: 'http', executor_config: { method: 'POST', url } };
  const kinds = {
    look: [triage, checks],
    fix: [triage, checks, restart, agent('verify', basis)],
    doubt: [triage, restart],
    ask: [triage, checks, human, restart],
  };
  return TEAMS.flatMap((team) =>
    Object.entries(kinds).map(([kind, steps]) => [
      `${kind}-${team}`,
      { trigger: { match: { kind, team } }, slack: { channel: `#${team}`, quiet: true }, steps },
    ]),
  );
}

/** `onClose` takes what must be done at the end, last first. */
export async function startWorld(database, record, onClose) {
  const keep = (part) => (onClose(() => part.close()), part);
  const dice = diceFor(record.seed, 'neighbours');
  let answers = 0;
  const postgres = database === 'postgres' ? keep(await startPostgres()) : null;
  const slack = keep(await startSlack({ groups: { [ONCALL]: [APPROVER] } }));
  const gateway = await startGateway({
    record: false,
    async answer({ agent, message }) {
      const [, name, rest] = /(Case\d+) (\S+)/.exec(message);
      if (agent !== 'triage') record.cases.get(name).bases.add(rest);
      await delay(dice.between(20, 400));
      return { confidence: rest === 'doubt' ? 0.3 : 0.9, summary: `answer${++answers}` };
    },
  }).then(keep);
  const target = await startTarget(async ({ url }) => {
    const [, name, basis] = url.split('/');
    record.cases.get(name).bases.add(basis);
    record.cases.get(name).restartedAt.push(performance.now());
    return delay(dice.between(10, 200), {});
  }).then(keep);

  const site = createSite({
    config: {
      ...(postgres && { database: { url: postgres.url } }),
      executors: {
        gateway: { url: gateway.url, token: 'fault-run-token', max_concurrency: 128, read_only_agents: '*' },
      },
      slack: { ...slack.httpConfig, mention: [ONCALL] },
      approvals: { approvers: [ONCALL, 'operator:oncall'] },
      server: { shutdown_grace_seconds: 3 },
    },
  });
  onClose(site.remove);
  let version = 0;
  const editPipelines = () => pipelinesOf(++version, target.url).forEach((each) => site.writePipeline(...each));
  editPipelines();
  const replicas = await Promise.all(Array.from({ length: postgres ? 3 : 1 }, () => startTocsin({ site }).then(keep)));
  return { postgres, slack, gateway, replicas, editPipelines };
}
