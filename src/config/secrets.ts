import { credentialsIn, credentialsOfVariable, credentialsOrToken, isPlainWord } from '../base/credentials.js';
import { credentialsOfSetting } from '../pipeline/request/credentials.js';
import type { Value } from '../base/yaml/index.js';
import type { Expansions } from './expand.js';
import type { Settings } from './schema.js';

/** Every credential in the config, and nothing as harmless as a channel or a model, which messages must show. */
export function findSecrets(root: Value, settings: Settings, expansions: Expansions): string[] {
  const { auth, executors, providers, slack, mcp_servers, sources } = settings;
  const tokens = [
    ...(auth?.senders ?? []).flatMap(({ token, hmac_secret }) => [token, hmac_secret]),
    ...(auth?.operators ?? []).map(({ token }) => token),
    auth?.oidc?.client_secret,
    executors.gateway?.token,
    executors.openclaw?.token,
    ...Object.values(providers).flatMap(({ api_key, secret_access_key, session_token, headers }) => [
      api_key,
      secret_access_key,
      session_token,
      // A gateway's key may go by any name. Masking a word such as `production`, or a link, would spoil messages.
      ...Object.values(headers).filter((value) => !isPlainWord(value) && !value.includes('://')),
    ]),
    slack.bot_token,
    slack.app_token,
    slack.signing_secret,
  ];
  const named = Object.values(mcp_servers).flatMap(({ env, headers, args }) => [
    ...Object.entries(env),
    ...Object.entries(headers),
    ['', args.join(' ')] as const,
  ]);
  const withHeaders = [sources.prometheus ?? [], Object.values(providers)].flat();
  named.push(...withHeaders.flatMap(({ headers }) => Object.entries(headers)));
  const variables = new Map([...expansions.values()].flatMap((used) => [...used]));
  const env = Object.fromEntries(variables);
  const secrets = [
    ...tokens.flatMap((token) => credentialsIn('token', token ?? '')),
    ...named.flatMap(([name, value]) => credentialsOrToken(name, value)),
    ...[...variables].flatMap(([name, value]) => credentialsOfVariable(name, value)),
    ...[...root.texts()].flatMap(([{ path }, text]) => {
      if (/^notifications\..*\.config\b/.test(path)) return credentialsOfSetting({ path, text }, env);
      return /^\S+:\/\/\S+$/.test(text) ? credentialsIn('', text) : [];
    }),
  ];
  // Offline, a variable that is not set stays as it was written.
  return [...new Set(secrets)].filter((secret) => secret && !/^\$\{(?:\w+|file:.+)\}$/.test(secret));
}
