// What an incident's graph is of. This much needs neither Prometheus nor the code that draws.
import type { Alert } from '../alerts/alert.js';
import { queryIn } from '../alerts/link-query.js';
import { sourceFor } from '../config/sources/choose.js';
import type { SourceSettings } from '../config/sources/index.js';
import { LONGEST_QUERY } from '../pipeline/tools/prometheus.js';
import { sliceOfAlerts } from '../store/queries/incidents.js';
import type { Service } from './service.js';

interface GraphSubject {
  query: string;
  /** The query goes here, and never to the host in the link. */
  source: SourceSettings['prometheus'];
  alerts: Alert[];
}

const ALERTS_READ = 50;

/** The query of the most pressing alert that has one, with the alerts that share it. */
export async function graphSubject({ config, store }: Service, incident: string): Promise<GraphSubject | null> {
  if (config.sources.prometheus.length === 0) return null;
  const stored = await sliceOfAlerts(store, { incident, limit: ALERTS_READ, offset: 0 });
  const each = stored.flatMap(({ alert }) => {
    const query = alert.query ?? queryIn(alert.links.source);
    const source = sourceFor(config.sources.prometheus, alert.labels);
    return query && query.length <= LONGEST_QUERY && source ? [{ query, source, alert }] : [];
  });
  const [first] = each;
  if (!first) return null;
  const alike = each.filter(({ query, source }) => query === first.query && source === first.source);
  return { query: first.query, source: first.source, alerts: alike.map(({ alert }) => alert) };
}
