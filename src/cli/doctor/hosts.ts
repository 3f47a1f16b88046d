// Connects to the servers that no other check reaches, and sends them nothing: a request might be a side effect.
import type { Network } from '../../base/connections.js';
import { connectErrorIn } from '../../base/network/connect-error.js';
import { isSecure } from '../../base/network/proxies.js';
import { listSome, messageOf } from '../../base/text.js';
import type { Env } from '../../base/variables.js';
import type { Config } from '../../config/types.js';
import type { ConfigTemplate } from '../../pipeline/request/config-template.js';
import { fillDraft } from '../../pipeline/request/draft.js';
import { compileTemplate, withPlaceholders } from '../../pipeline/template/index.js';
import type { Notifications, Pipeline } from '../../pipeline/types.js';
import { tracesTarget } from '../../web/telemetry/collector.js';
import { targetsOf } from '../../pipeline/walk.js';
import { failed, type Finding, ok, warning, within } from './finding.js';

const MOST_NAMED = 3;

/** One finding for each server. */
export function examineHosts(config: Config, pipelines: Pipeline[], env: Env, seconds: number): Promise<Finding[]>[] {
  const users = new Map<string, Set<string>>();
  const add = (user: string, address: string | undefined): void => {
    const origin = URL.parse(address?.trim() ?? '')?.origin;
    if (origin?.startsWith('http')) users.set(origin, (users.get(origin) ?? new Set<string>()).add(user));
  };
  for (const pipeline of pipelines) {
    const requests = [
      ...targetsOf(pipeline, 'http').map((target) => target.config),
      ...webhooksOf(pipeline.notifications),
    ];
    for (const request of requests) add(pipeline.name, addressOf(request, pipeline.vars, env));
  }
  for (const request of webhooksOf(config.notifications)) add('notifications', addressOf(request, {}, env));
  for (const [name, { base_url }] of Object.entries(config.providers)) add(`provider ${name}`, base_url);
  add('alertmanager.url', config.alertmanager.url);

  const hosts = [...users].map(([origin, names]) => ({
    network: config.network,
    url: new URL(origin),
    names: [...names],
  }));
  const traces = tracesTarget(env, config.network);
  if (traces?.url) hosts.push({ network: traces.network, url: traces.url, names: ['traces'] });
  return hosts.map(({ network, url, names }) =>
    within(
      seconds,
      `host ${url.host}`,
      'check its address',
      examineHost(network, url, names).then((finding) => [finding]),
    ),
  );
}

function webhooksOf(notifications: Notifications): ConfigTemplate[] {
  return [...notifications.values()].flat().flatMap((item) => (item.channel === 'webhook' ? [item.config] : []));
}

/** No alert can choose a request's host, so it is known without one. An unset variable has a finding of its own. */
function addressOf(request: ConfigTemplate, vars: Pipeline['vars'], env: Env): string | undefined {
  try {
    const known = request.mapTemplates((template) =>
      compileTemplate(withPlaceholders(template, ({ path: [name = ''] }) => !Object.hasOwn(vars, name), 'x')),
    );
    const { urlStart } = known.render(vars);
    return fillDraft({ value: { urlStart } }, env, { add: () => undefined }).urlStart as string;
  } catch {
    return undefined;
  }
}

export async function examineHost(network: Network, url: URL, users: string[]): Promise<Finding> {
  const check = `host ${url.host}`;
  const usedBy = `for ${listSome(users, MOST_NAMED)}`;
  try {
    (await network.connect(url)).destroy();
    const found = isSecure(url) ? 'its certificate is trusted' : 'it takes connections';
    if (!network.isProxied(url)) return ok(check, `${found} (${usedBy})`);
    return ok(
      check,
      `${url.protocol === 'http:' ? 'its proxy takes connections' : `${found}, through the proxy`} (${usedBy})`,
    );
  } catch (error) {
    const { reason, cure } = connectErrorIn(error) ?? { reason: messageOf(error), cure: 'correct that variable' };
    // A server that is down may be up when it is needed, or may be in reach only from where the service runs.
    return cure
      ? failed(check, `${reason} (${usedBy})`, cure)
      : warning(check, `${reason} (${usedBy})`, 'check its address, and set HTTPS_PROXY if it needs a proxy');
  }
}
