import type { App } from '../app.js';
import { shipped } from '../base/shipped.js';
import type { TokenFiles } from '../config/tokens.js';
import { shellWord, shownPath } from './terminal.js';

const inShell = (path: string): string => shellWord(shownPath(path));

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
    `See what came of it: open ${url} and sign in with the token in ${inShell(tokens.operator)}, or ask the API:
  curl ${url}/api/runs -H "Authorization: Bearer $(cat ${inShell(tokens.operator)})"`,
    !hasAgents &&
      `Connect agents: set ANTHROPIC_API_KEY, or "providers" or "executors" in ${inShell(config.file)}
  (${inShell(shipped('docs/agents.md'))}), and restart. Until then each run fails and says so.`,
    !slack.bot_token &&
      `Connect Slack: set SLACK_BOT_TOKEN and SLACK_APP_TOKEN, or "slack" in ${inShell(config.file)}
  (${inShell(shipped('docs/slack.md'))}), and restart. Until then messages go to this log and the console.`,
  ]
    .filter(Boolean)
    .join('\n\n')
    .concat('\n');
}
