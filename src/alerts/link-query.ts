// The PromQL in an alert's link.
import { tryParseJson } from '../base/json.js';
import { isRecord } from '../base/values.js';

/** Loki's ruler makes the same links. Its queries take a range of a selector that names no metric. */
const LOGQL = /(?:rate|rate_counter|_over_time)\s*\((?:[\s\d.]+,)?[\s(]*\{\s*(?!__name__)\w/;

/**
 * Prometheus, Thanos and Mimir put it in `g0.expr`, and VictoriaMetrics's own pages have that after the `#`.
 * Grafana's Explore has it in `panes`, or before version 10 in `left`. The link may be relative.
 */
export function queryIn(link: string = ''): string | undefined {
  const { search = '', hash = '' } = URL.parse(link, 'http://relative.invalid') ?? {};
  const parameters = new URLSearchParams(`${search}&${hash.replace(/^[^?]*\??/, '')}`);
  const json = (name: string): unknown => tryParseJson(parameters.get(name) ?? '');
  const panes = json('panes');
  const query = parameters.get('g0.expr') ?? exploredIn(isRecord(panes) ? Object.values(panes)[0] : json('left'));
  return query?.trim() && !LOGQL.test(query) ? query.trim() : undefined;
}

/** In its oldest form a pane is a list of the times, the data source and then the queries. */
function exploredIn(pane: unknown): string | undefined {
  const queries = isRecord(pane) ? pane.queries : pane;
  const shown = (Array.isArray(queries) ? queries : []).filter(isRecord).filter(({ hide }) => hide !== true);
  return shown.map(({ expr }) => expr).find((expr) => typeof expr === 'string');
}
