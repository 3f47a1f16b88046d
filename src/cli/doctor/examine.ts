import { existsSync } from 'node:fs';
import { systemClock } from '../../base/clock.js';
import { silentLog } from '../../base/log.js';
import { Masker } from '../../base/masker.js';
import type { Env } from '../../base/variables.js';
import { envOf, loadConfig } from '../../config/load.js';
import type { Config } from '../../config/types.js';
import { Servers } from '../../executors/tools/servers.js';
import type { RemoteDeps } from '../../executors/remote/health.js';
import type { Pipeline } from '../../pipeline/types.js';
import { executorsOf, targetsOf } from '../../pipeline/walk.js';
import { collectProblems, formatProblem, type Problem } from '../../base/yaml/index.js';
import { DatabaseCheck } from './database.js';
import { AGENTS_CURE, examineAgents, examineGateway, examineOpenClaw, gatewayCure } from './executors.js';
import { failed, type Finding, ok, warning, within } from './finding.js';
import { examineHosts } from './hosts.js';
import { examinePipelines, setsModel } from './pipelines.js';
import { NETWORK_CURE, probeSlack } from './slack.js';
import { examineSources } from './sources.js';

export interface ExamineOptions {
  config?: string;
  /** For each check, in seconds. */
  timeout: number;
  askModels?: boolean;
}

/** Tries all that the service will need, at the same time. No finding holds a secret. */
export async function examine(options: ExamineOptions, env: Env): Promise<Finding[]> {
  const problems: Problem[] = [];
  const config = collectProblems(problems, () => loadConfig({ path: options.config, env }));
  if (!config) {
    // What a broken config leaves out would fall to the defaults, and tokens would go to the wrong addresses.
    return [
      ...problems.map((each) =>
        failed('config', formatProblem(each), 'correct the file, set the variable, or give another --config'),
      ),
      warning('everything else', 'not tried, since the config does not load', 'mend it and run the doctor again'),
    ];
  }
  const masker = new Masker();
  for (const secret of config.secrets) masker.add(secret);
  const pipelines: Pipeline[] = [];
  const loading = examinePipelines(config, envOf(config, env)).then((found) => {
    pipelines.push(...found.pipelines);
    return found.findings;
  });
  return masker.value([
    existsSync(config.file)
      ? ok('config', `loaded ${config.file}`)
      : warning('config', `there is no ${config.file}, so the defaults apply`, 'give --config, or run `tocsin init`'),
    ...(await within(options.timeout, 'pipelines', 'see that every module under `plugins` loads', loading)),
    ...(await examineServices(config, pipelines, envOf(config, env), options, {
      clock: systemClock,
      log: silentLog,
      masker,
      network: config.network,
    })),
  ]);
}

async function examineServices(
  config: Config,
  pipelines: Pipeline[],
  env: Env,
  { timeout, askModels }: ExamineOptions,
  deps: RemoteDeps,
): Promise<Finding[]> {
  const timed = within.bind(null, timeout);
  const { gateway, openclaw } = config.executors;
  const oidc = config.auth?.oidc;
  const database = new DatabaseCheck(config.database.url, config.network.trust);
  const ofDatabase = timed('database', 'check database.url', database.examine());
  const needsAdmin = pipelines.some((pipeline) => targetsOf(pipeline, 'openclaw').some(setsModel));
  const withAgents = pipelines.filter(({ steps }) => executorsOf(steps).has('agent'));
  const servers = new Servers(config, deps);
  // One agent stands for all that have its model and options.
  const toAsk = new Map(
    Object.entries(askModels ? config.agents : {}).map(([agent, { model, options }]) => [
      JSON.stringify([model, options]),
      { agent, model },
    ]),
  );
  const channels = [config.slack.channel, ...pipelines.flatMap(({ slack }) => slack.channel ?? [])];
  const ofSlack = probeSlack(config, channels).then((all) =>
    all.map((one) => ({ ...one, check: `slack ${one.check}` })),
  );

  const findings = await Promise.all([
    ofDatabase,
    gateway ? timed('gateway', gatewayCure('gateway'), examineGateway(gateway, deps)) : [],
    openclaw
      ? ofDatabase.then(() =>
          timed('openclaw', gatewayCure('openclaw'), examineOpenClaw(openclaw, deps, database, needsAdmin)),
        )
      : [],
    examineSources(config, pipelines, servers, timeout),
    timed('agents', AGENTS_CURE, examineAgents(config, deps, servers, withAgents)),
    ...[...toAsk.values()].map(async ({ agent, model }) => {
      const { askModel } = await import('./models.js');
      return timed(`model ${model}`, AGENTS_CURE, askModel(config, agent, deps));
    }),
    ...examineHosts(config, pipelines, env, timeout),
    oidc
      ? timed(
          'sign-in',
          'check auth.oidc.issuer',
          import('./sign-in.js').then(({ examineSignIn }) => examineSignIn(config, oidc)),
        )
      : [],
    timed('slack', NETWORK_CURE, ofSlack),
  ]);
  await servers.close();
  return findings.flat();
}
