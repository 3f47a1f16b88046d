// Reads what the graph of some alerts with one query shows.
import { type Alert, commonLabels } from '../../../../alerts/alert.js';
import type { Masker } from '../../../../base/masker.js';
import { oneLine, truncate } from '../../../../base/text.js';
import { ReplyTooLarge } from '../../../http.js';
import type { Point, Prometheus, Series } from '../client.js';
import { clockTime, figure, momentOf, seriesName } from '../figures.js';
import { highest, lowest } from '../statistics.js';
import { type Condition, conditionsOf, holds } from './conditions.js';
import { narrowed, ownSeries } from './own-series.js';

/** Its texts are masked, and its times are Unix seconds. */
export interface Graph {
  title: string;
  span: { start: number; end: number; step: number };
  began: number;
  lines: { legend: string; points: Point[] }[];
  threshold: { text: string; points: Point[] } | null;
  /** What it does not show. */
  note: string;
}

interface GraphRequest {
  query: string;
  alerts: readonly Alert[];
  end: number;
  /** The alerts' cluster, as `cluster=eu`, if the server is not known to be that cluster's. */
  unconfirmed?: string;
}

const [HOUR, STEP] = [3600, 15];
const MOST_LINES = 6;
const MOST_CONDITIONS = 3;
const BARS = '▁▂▃▄▅▆▇█';
const BARS_SHOWN = 20;

/** Null if Prometheus has no values for these alerts. */
export async function readGraph(
  prometheus: Prometheus,
  { query, alerts, end, unconfirmed }: GraphRequest,
  masker: Masker,
  signal: AbortSignal,
): Promise<Graph | null> {
  const span = { start: end - HOUR, end, step: STEP };
  const doubts: string[] = [];

  async function read(expression: string): Promise<Series[]> {
    const { series, warnings } = await prometheus.range(expression, span, signal).catch(async (error: unknown) => {
      if (!(error instanceof ReplyTooLarge)) throw error;
      const [sample] = (await prometheus.instant(`topk(1, ${expression}\n)`, end, signal)).series;
      return prometheus.range(narrowed(expression, sample?.labels ?? {}, alerts.slice(0, MOST_LINES)), span, signal);
    });
    doubts.push(...warnings);
    // Two alerts can be about one series, and then share its points.
    const distinct = new Map(alerts.flatMap((alert) => ownSeries(series, alert)).map((each) => [each.points, each]));
    return [...distinct.values()]
      .map(({ labels, points }) => ({ labels, points: points.filter(([, value]) => Number.isFinite(value)) }))
      .filter(({ points }) => points.length > 0);
  }

  async function readLimit(limit: string): Promise<Point[]> {
    if (!Number.isFinite(Number(limit))) return (await read(limit))[0]?.points ?? [];
    return [span.start, end].map((time) => [time, Number(limit)]);
  }

  async function plot({ value, threshold }: Condition): Promise<{ graph: Graph; isMet: boolean }> {
    const series = await read(value);
    const points = threshold && series.length > 0 ? await readLimit(threshold.limit) : [];
    const limit = points.at(-1)?.[1];
    const compared = threshold && limit !== undefined ? { operator: threshold.operator, limit } : null;
    const shown = series.slice(0, MOST_LINES).map((each) => ({ ...each, labels: masker.value(each.labels) }));
    const known = shown.length > 1 ? commonLabels(shown) : {};
    const notes = [
      unconfirmed && series.some(({ labels }) => !labels.cluster) && masker.evidence(`not known to be ${unconfirmed}`),
      series.length > MOST_LINES && 'more series are not shown',
      doubts.length > 0 && 'the data may be partial',
    ];
    const graph = {
      title: masker.evidence(oneLine(value)),
      span,
      began: lowest(alerts.map(({ starts_at }) => Date.parse(starts_at) / 1000)),
      lines: shown.map(({ labels, points }) => ({
        legend: masker.evidence(seriesName(labels, known).slice(1, -1)),
        points,
      })),
      threshold: compared && { text: `${compared.operator} ${figure(compared.limit)}`, points },
      note: notes.filter(Boolean).join(', and '),
    };
    const meets = ([, each]: Point): boolean => !compared || holds(each, compared.operator, compared.limit);
    return { graph, isMet: series.some((each) => each.points.some(meets)) };
  }

  let first: Graph | null = null;
  for (const condition of conditionsOf(query).slice(0, MOST_CONDITIONS)) {
    const { graph, isMet } = await plot(condition);
    if (isMet) return graph;
    if (graph.lines.length > 0) first ??= graph;
  }
  return first;
}

/** Its first series as a line of text. */
export function describeGraph({ title, span, began, lines, threshold, note }: Graph): string {
  const { legend = '', points = [] } = lines[0] ?? {};
  const values = points.map(([, value]) => value);
  const [min, max] = [lowest(values), highest(values)];
  const [time = span.end, last = NaN] = points.at(-1) ?? [];
  const width = Math.ceil(values.length / BARS_SHOWN);
  const bars = Array.from({ length: Math.ceil(values.length / width) }, (_, index) => {
    const part = values.slice(index * width, (index + 1) * width);
    const level = threshold?.text.startsWith('>') ? highest(part) : lowest(part);
    return BARS[Math.round(((level - min) / (max - min) || 0) * (BARS.length - 1))];
  });
  const facts = [
    `${bars.join('')} ${figure(last)} at ${clockTime(time)} UTC`,
    `${figure(min)} to ${figure(max)} in the last hour`,
    threshold && `threshold ${threshold.text}`,
    `alert since ${momentOf(began, span.end)} UTC`,
    note,
  ];
  const which = [truncate(legend, 100), lines.length > 1 && `1 of ${lines.length} series`].filter(Boolean).join(', ');
  return `${truncate(title, 120)}${which && ` (${which})`}: ${facts.filter(Boolean).join(' · ')}`;
}
