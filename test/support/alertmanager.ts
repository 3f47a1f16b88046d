import { fingerprintOf } from '../../src/alerts/fingerprint.js';
import { startTarget } from './target.js';

/**
 * A stand-in for Alertmanager's API; it sends no webhooks. `fire(labels)`, `suppress(labels)` and `end(labels)` set what
 * it holds, `restart(at)` empties it, and `fault` is a `{status, body}` or a promise to answer with instead.
 * `listedSilences` is what it gives as its silences.
 * A body with `externalURL: alertmanager.url` counts as its own at once; any other, once the API has listed its alerts.
 */
export async function startAlertmanager() {
  const held = new Map();
  const hold =
    (state, silencedBy = []) =>
    (labels) =>
      void held.set(fingerprintOf(labels), { labels, status: { state, silencedBy } });
  let startedAt = 0;
  const listing = (query) => {
    const filters = query.getAll('filter').map((filter) => /^(\w+)="(.*)"$/.exec(filter));
    return [...held]
      .filter(([, { labels }]) => filters.every(([, name, value]) => labels[name] === value))
      .filter(([, { status }]) => status.state === 'active' || query.get('silenced') !== 'false')
      .map(([fingerprint, alert]) => ({ fingerprint, ...alert }));
  };
  const alertmanager = Object.assign(
    await startTarget(({ method, url, body }) => {
      if (alertmanager.fault) return alertmanager.fault;
      const { pathname, searchParams } = new URL(url, alertmanager.url);
      switch (`${method} ${pathname}`) {
        case 'GET /api/v2/alerts':
          return { body: listing(searchParams) };
        case 'GET /api/v2/status':
          return { body: { uptime: new Date(startedAt).toISOString(), cluster: { status: 'disabled' } } };
        case 'GET /api/v2/silences':
          return { body: alertmanager.listedSilences };
        case 'POST /api/v2/silences':
          return { body: { silenceID: `silence-${alertmanager.silences.push(JSON.parse(body))}` } };
        default:
          return { status: 404, body: { code: 404, message: `path ${pathname} was not found` } };
      }
    }),
    {
      fault: null,
      silences: [],
      listedSilences: [],
      fire: hold('active'),
      suppress: hold('suppressed', ['silence-0']),
      end: (labels) => void held.delete(fingerprintOf(labels)),
      restart(at = Date.now()) {
        held.clear();
        startedAt = at;
      },
    },
  );
  return alertmanager;
}
