// A stand-in for a Kubernetes API server, which serves the objects that it is given.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { scratch } from './scratch.js';

const pluralOf = (kind) =>
  kind === 'Endpoints' ? 'endpoints' : `${kind.toLowerCase().replace(/y$/, 'ie').replace(/s$/, 'se')}s`;

/** An answer that says no. */
export const refuse = (code, message) => [code, { kind: 'Status', status: 'Failure', code, message }];

/** Only `a=b` and `a!=b`. */
function fits(selector, valueOf) {
  return (selector ? selector.split(',') : []).every((term) => {
    const [, key, not, value] = /^(.*?)(!?)=(.*)$/.exec(term);
    return (valueOf(key) === value) !== Boolean(not);
  });
}

/**
 * `objects` have a `kind`. `logs` go by `POD` or `POD/CONTAINER`, each a text, `{current, previous}` or `{error}`.
 * `intercept({method, path, query, headers, body})` may give `[status, body, headers]` in place of the usual answer; 0 hangs up.
 * A patch is recorded in `requests` and changes nothing.
 */
export async function startKubernetes({ objects = [], logs = {}, intercept } = {}) {
  function log(pod, query) {
    const container = query.container ?? pod.spec.containers[0].name;
    const found = cluster.logs[`${pod.metadata.name}/${container}`] ?? cluster.logs[pod.metadata.name] ?? '';
    const { current = '', previous = current, error } = typeof found === 'string' ? { current: found } : found;
    if (error) return refuse(500, error);
    const lines = (query.previous ? previous : current).split(/(?<=\n)/);
    return [200, lines.slice(-query.tailLines).join('').slice(0, query.limitBytes)];
  }

  function answer({ method, path, query }) {
    if (path === '/version') return [200, { gitVersion: 'v1.33.0' }];
    if (path.endsWith('/selfsubjectaccessreviews')) return [201, { status: { allowed: true } }];
    const [, namespace, resource, name, part] =
      /^\/(?:api|apis\/[^/]+)\/v\d(?:\/namespaces\/([^/]+))?\/(\w+)(?:\/([^/]+))?(?:\/(\w+))?$/.exec(path) ?? [];
    const all = cluster.objects.filter(
      ({ kind, metadata }) => pluralOf(kind) === resource && metadata.namespace === namespace,
    );
    if (name) {
      const object = all.find(({ metadata }) => metadata.name === name);
      if (!object) return refuse(404, `${resource} "${name}" not found`);
      return method === 'GET' && part === 'log' ? log(object, query) : [200, object];
    }
    const chosen = all.filter(
      (object) =>
        fits(query.labelSelector, (key) => object.metadata.labels?.[key]) &&
        fits(query.fieldSelector, (key) => key.split('.').reduce((value, field) => value?.[field], object)),
    );
    const from = Number(query.continue ?? 0);
    const to = from + Number(query.limit ?? chosen.length);
    const items = chosen.slice(from, to).map(({ kind, apiVersion, ...item }) => item);
    return [200, { metadata: { continue: to < chosen.length ? String(to) : undefined }, items }];
  }

  const server = createServer(async (incoming, response) => {
    const { pathname: path, searchParams } = new URL(incoming.url, 'http://cluster');
    const sent = await text(incoming);
    const { method, headers } = incoming;
    const request = { method, path, query: Object.fromEntries(searchParams), headers, body: sent && JSON.parse(sent) };
    cluster.requests.push(request);
    const [status, body, more] = (await cluster.intercept?.(request)) ?? answer(request);
    if (status === 0) return response.destroy();
    response.writeHead(status, more).end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const folder = scratch();
  const cluster = {
    url,
    objects,
    logs,
    intercept,
    requests: [],
    write: folder.write,
    kubeconfig: folder.write('kubeconfig', kubeconfigOf({ server: url, 'insecure-skip-tls-verify': true })),
    close() {
      folder.remove();
      server.closeAllConnections();
      return new Promise((resolve) => server.close(resolve));
    },
  };
  return cluster;
}

export function kubeconfigOf(cluster, user = { token: 'made-up-cluster-token' }, context = {}) {
  return JSON.stringify({
    clusters: [{ name: 'test', cluster }],
    users: [{ name: 'test', user }],
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test', ...context } }],
    'current-context': 'test',
  });
}
