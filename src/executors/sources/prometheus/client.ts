// The query API, which Prometheus, Thanos, Mimir and VictoriaMetrics share.
import type { Labels } from '../../../alerts/alert.js';
import { systemClock, withDeadline } from '../../../base/clock.js';
import { oneLine, truncate } from '../../../base/text.js';
import { isRecord } from '../../../base/values.js';
import { latest } from '../../../config/rotation.js';
import { notSentError } from '../../errors.js';
import { sendHttp } from '../../http.js';
import type { RemoteDeps } from '../../remote/health.js';

/** Unix seconds, and a value. */
export type Point = [time: number, value: number];

export interface Series {
  labels: Labels;
  points: Point[];
}

export interface Answer {
  series: Series[];
  /** The server's reasons why data may be missing. */
  warnings: string[];
}

export interface Prometheus {
  /** Times are Unix seconds. With no `time`, it is the server's present. */
  instant(query: string, time: number | undefined, signal: AbortSignal): Promise<Answer>;
  range(query: string, span: { start: number; end: number; step: number }, signal: AbortSignal): Promise<Answer>;
  list(
    what: 'metrics' | 'labels',
    among: { selector?: string; start: number; end: number },
    signal: AbortSignal,
  ): Promise<{ names: string[]; warnings: string[] }>;
}

interface Endpoint {
  url: string;
  headers: Record<string, string>;
}

interface Reply {
  data: unknown;
  warnings: string[];
}

interface RawSeries {
  metric?: Labels;
  value?: [number, string];
  values?: [number, string][];
  histogram?: [number, RawHistogram];
  histograms?: [number, RawHistogram][];
}

type RawHistogram = Record<'count' | 'sum', string>;

const QUERY_SECONDS = 20;
const WARNING_CHARS = 200;

export function connectPrometheus(
  endpoint: Endpoint,
  { network, masker }: Pick<RemoteDeps, 'network' | 'masker'>,
): Prometheus {
  const ask = async (path: string, query: object, signal: AbortSignal): Promise<Reply> => {
    // The URL may have a prefix, such as Mimir's /prometheus, and parameters of its own.
    const url = endpoint.url.replace(/(?:\/api\/v1)?\/*(?=\?|$)/, `/api/v1/${path}`);
    const { body } = await withDeadline(systemClock, { ms: (QUERY_SECONDS + 2) * 1000, signal }, (deadline) =>
      sendHttp(network, { url, query, headers: latest(endpoint.headers, masker) }, deadline),
    );
    return readReply(body);
  };
  const evaluate = async (path: string, query: object, signal: AbortSignal): Promise<Answer> => {
    const { data, warnings } = await ask(path, { ...query, timeout: `${QUERY_SECONDS}s` }, signal);
    return { series: readResult(data), warnings };
  };
  return {
    instant: (query, time, signal) => evaluate('query', time === undefined ? { query } : { query, time }, signal),
    range: (query, span, signal) => evaluate('query_range', { query, ...span }, signal),
    async list(what, { selector, ...span }, signal) {
      const path = what === 'metrics' ? 'label/__name__/values' : 'labels';
      const { data, warnings } = await ask(path, { ...span, 'match[]': selector ?? [] }, signal);
      return { names: Array.isArray(data) ? data.map(String) : [], warnings };
    },
  };
}

function readReply(body: unknown): Reply {
  // A proxy's sign-in page also answers 200, and must not read as "no series".
  if (!isRecord(body) || body.status !== 'success') {
    const said = isRecord(body) && typeof body.error === 'string' ? body.error : null;
    throw notSentError(said ?? 'the reply is not from a Prometheus query API; check `url` and `headers`');
  }
  // Thanos and Mimir report a store that did not answer as a warning. Some versions of Prometheus put hints there too.
  const warnings = (Array.isArray(body.warnings) ? body.warnings : [])
    .map((warning) => truncate(oneLine(String(warning)), WARNING_CHARS))
    .filter((warning) => !warning.startsWith('PromQL info'));
  // VictoriaMetrics has a field for it.
  if (body.isPartial === true) warnings.push('some storage nodes did not answer');
  return { data: body.data, warnings };
}

function readResult(data: unknown): Series[] {
  const { resultType, result } = isRecord(data) ? data : {};
  if (resultType === 'string') throw notSentError('the query gives a string, not numbers');
  return ((resultType === 'scalar' ? [{ value: result }] : (result ?? [])) as RawSeries[]).flatMap(readSeries);
}

/** A native histogram becomes the `_sum` and `_count` series that a classic one has. */
function readSeries({ metric: labels = {}, value, values, histogram, histograms }: RawSeries): Series[] {
  const native = histograms ?? (histogram && [histogram]);
  if (!native) {
    return [{ labels, points: (values ?? (value ? [value] : [])).map(([time, text]) => [time, readNumber(text)]) }];
  }
  return (['sum', 'count'] as const).map((part) => ({
    labels: { ...labels, __name__: `${labels.__name__ ?? 'histogram'}_${part}` },
    points: native.map(([time, parts]) => [time, readNumber(parts[part])]),
  }));
}

function readNumber(text: string): number {
  return Number(text.endsWith('Inf') ? `${text}inity` : text);
}
