import { unescape } from 'node:querystring';
import type { Value } from '../yaml/index.js';
import type { Expansions } from './expand.js';
import type { Settings } from './schema.js';

const SECRET_NAME = /token|secret|passw|credential|cookie|authorization|(?:^|[_-]|api)(?:key|auth|pass|pwd|pat|sig)$/i;
/** A namespace or Grafana's address also stands in alerts, which masking it would spoil. */
const NAMES_A_PLACE = /^mcp_servers\..*\.env\.(?!.*HOOK)(?:\w+_)?(?:URL|HOST|NAMESPACE|CLUSTER|CONTEXT|REGION)$/i;

/** Every credential in the config, and nothing as harmless as a channel or a model, which messages must show. */
export function findSecrets(root: Value, settings: Settings, expansions: Expansions): string[] {
  const { auth, executors, providers, slack, mcp_servers } = settings;
  const secrets = [
    ...(auth?.senders ?? []).flatMap(({ token, hmac_secret }) => [token, hmac_secret]),
    ...(auth?.operators ?? []).map(({ token }) => token),
    executors.gateway?.token,
    executors.openclaw?.token,
    ...Object.values(providers).map(({ api_key }) => api_key),
    slack.bot_token,
    slack.app_token,
    slack.signing_secret,
    ...Object.values(mcp_servers).flatMap(({ env, headers, args }) => [
      ...secretsAmong([...Object.entries(env), ...Object.entries(headers)]),
      ...secretsAmong([...args.join(' ').matchAll(/--?([\w-]+)[= ]([^\s-]\S*)/g)].map(([, a = '', b = '']) => [a, b])),
    ]),
    ...[...root.texts()].flatMap(([, text]) => secretsInUrl(text)),
    ...[...expansions].flatMap(([{ path }, used]) => {
      const isHidden = /^notifications\.|^mcp_servers\..*\.(?:env|headers)\./.test(path) && !NAMES_A_PLACE.test(path);
      if (isHidden) return [...used.values()];
      return path.startsWith('mcp_servers.') ? secretsAmong([...used]) : [];
    }),
  ];
  return [...new Set(secrets)].filter((secret): secret is string => !!secret && !/^\$\{\w+\}$/.test(secret));
}

/** Of a header such as `Bearer abc`, the token counts by itself too. */
function secretsAmong(named: [name: string, value: string][]): string[] {
  return named.filter(([name]) => SECRET_NAME.test(name)).flatMap(([, value]) => [value, value.replace(/^\w+ /, '')]);
}

function secretsInUrl(text: string): string[] {
  if (!/^[a-z][\w+.-]*:\/\/\S+$/i.test(text)) return [];
  const password = /^[^/]*\/\/[^/:@]*:([^/]*)@/.exec(text)?.[1] ?? '';
  const query = new URLSearchParams(/\?([^#]*)/.exec(text)?.[1]);
  return [password, unescape(password), ...secretsAmong([...query])];
}
