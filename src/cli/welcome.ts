import { relative } from 'node:path';
import type { App } from '../app.js';
import type { TokenFiles } from '../config/tokens.js';
import { executorsOf } from '../pipeline/walk.js';

/** What a pipeline will trip over when its alert comes, said while there is still time. */
export function gaps({ catalog, executors, env }: App): string[] {
  return catalog.all().flatMap(({ name, steps, variables }) => {
    const used = executorsOf(steps);
    const needs = [
      ...[...used].filter((executor) => !executors.has(executor)).map((executor) => `the ${executor} executor`),
      ...variables.filter((variable) => !variable.hasDefault && !env[variable.name]).map(({ name }) => `$${name}`),
    ];
    return needs.length > 0 ? [`the pipeline ${name} needs what is not set up: ${needs.join(', ')}`] : [];
  });
}

function inShell(path: string): string {
  const short = relative('.', path).startsWith('..') ? path : relative('.', path);
  return /^[\w./-]+$/.test(short) ? short : `'${short.replaceAll("'", String.raw`'\''`)}'`;
}

/** It names the token files and never the tokens, since this text ends up in logs. */
export function welcome({ url, service: { config } }: App, tokens: TokenFiles): string {
  const alert = {
    labels: { alertname: 'DiskFull', severity: 'warning' },
    annotations: { summary: 'db-1 is 97% full' },
  };
  const { executors, providers, slack } = config;
  const hasAgents =
    Boolean(executors.gateway ?? executors.openclaw) ||
    Object.values(providers).some((provider) => provider.api_key ?? provider.type === 'openai_compatible');
  return [
    `\ntocsin is listening on ${url}`,
    `Send it an alert:
  curl ${url}/webhook -H "Authorization: Bearer $(cat ${inShell(tokens.sender)})" \\
    -d '${JSON.stringify({ alerts: [alert] })}'`,
    `See what came of it, or open ${url} and sign in with the same token:
  curl ${url}/api/runs -H "Authorization: Bearer $(cat ${inShell(tokens.operator)})"`,
    !hasAgents &&
      `Connect agents: set ANTHROPIC_API_KEY, or "providers" or "executors" in ${inShell(config.file)}
  (docs/agents.md, docs/gateways.md). Until then each run fails and escalates, saying so.`,
    !slack.bot_token &&
      `Connect Slack: set SLACK_BOT_TOKEN and SLACK_APP_TOKEN, or "slack" in ${inShell(config.file)}
  (docs/slack.md). Until then messages go to this log and the console.`,
  ]
    .filter(Boolean)
    .join('\n\n')
    .concat('\n');
}
