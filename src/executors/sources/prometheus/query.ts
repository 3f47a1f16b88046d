// The tool `query`.
import { commonLabels, type Labels } from '../../../alerts/alert.js';
import { oneLine, plural, truncate, UNIT_SECONDS } from '../../../base/text.js';
import { notSentError } from '../../errors.js';
import type { ToolOutput } from '../source.js';
import type { Series } from './client.js';
import { withErrorsAtZero } from './error-ratio.js';
import { clockTime, figure, momentOf, partialNote, seriesName } from './figures.js';
import { missingData, recentIn, serviceKey, type Span } from './missing-data.js';
import { highest, lowest } from './statistics.js';
import type { Asking, Input } from './tool.js';

interface Row {
  labels: Labels;
  /** The last one. These three are NaN or infinite where Prometheus says so. */
  value: number;
  min: number;
  max: number;
  points: Series['points'];
  /** What it lacks of the range, in words. */
  lack: string | undefined;
}

const LONGEST_RANGE = 7 * 86_400;
const POINTS = 120;
const SHORTEST_STEP = 5;
const [HIGHEST_SHOWN, LOWEST_SHOWN, POINTS_SHOWN] = [15, 5, 12];
const QUERY_CHARS = 160;

export async function query(input: Input<'query'>, asking: Asking): Promise<ToolOutput> {
  const { prometheus, masker, now, signal, isCheck } = asking;
  const at = input.at === undefined ? undefined : Date.parse(input.at) / 1000;
  const span = input.range === undefined ? null : spanOf(input.range, at ?? now);
  const sent = isCheck ? await withErrorsAtZero(input.query, at, asking) : { query: input.query, errors: [] };
  const { series, warnings } = await (span
    ? prometheus.range(sent.query, span, signal)
    : prometheus.instant(sent.query, at, signal));

  const rows = series.map((each) => rowOf(each, span)).sort((a, b) => sortKey(b) - sortKey(a) || 0);
  const inconclusive =
    partialNote(warnings) ??
    lackOfData(isCheck ? withoutIdle(rows) : rows, span && recentIn(span)) ??
    (isCheck ? await missingData(input.query, sent.errors, series, span, asking) : undefined);
  const [min, max] = [lowest(rows.map((row) => row.min)), highest(rows.map((row) => row.max))];
  const only = rows.length === 1 ? rows[0] : undefined;
  const shown = rows
    .filter((_, index) => index < HIGHEST_SHOWN || index >= rows.length - LOWEST_SHOWN)
    .map((row) => ({ ...row, labels: masker.value(row.labels) }));

  const spread = `from ${figure(min)} to ${figure(max)}`;
  const found = only
    ? `is ${figure(only.value)}${only.points.length > 1 ? `, and ranged ${spread}` : ''}`
    : `gives ${plural(rows.length, 'series', 'series')}${rows.length > 0 ? `, ${spread}` : ''}`;
  const asked = truncate(oneLine(masker.text(input.query)), QUERY_CHARS);
  const lacking = rows.filter(({ lack }) => lack).length;
  const gaps = only ? `It has ${only.lack ?? ''}.` : `Data is missing for part of that time in ${lacking} of them.`;
  const caveat = inconclusive ?? (lacking > 0 ? gaps : '');
  const summary = `${asked} ${found}${span ? ` over ${input.range ?? ''}` : ''}. ${caveat}`.trim();
  const common = commonLabels(shown);
  const lines = shown.map((row) => describe(row, only ? {} : common));
  const text = [
    summary,
    ...(rows.length > shown.length ? [`These are the ${HIGHEST_SHOWN} highest and the ${LOWEST_SHOWN} lowest.`] : []),
    ...(!only && seriesName(common) ? [`Each is ${seriesName(common)}.`] : []),
    ...shown.map((row, index) => `${lines[index] ?? ''}${course(row)}`),
  ];
  return {
    data: {
      summary,
      count: rows.length,
      // With no figures to compare, a check cannot take missing data for a recovery.
      ...(inconclusive ? { inconclusive } : { min, max, ...(only && { value: only.value }) }),
      series: shown.map(({ labels, ...row }) => ({
        labels,
        value: finite(row.value),
        ...(row.points.length > 1 && { min: finite(row.min), max: finite(row.max) }),
      })),
    },
    text: text.join('\n'),
    evidence: only ? [] : lines,
  };
}

function spanOf(range: string, end: number): Span {
  const parts = [...range.matchAll(/(\d+)(\w)/g)];
  const seconds = parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNIT_SECONDS[unit] ?? 0), 0);
  if (seconds > LONGEST_RANGE) throw notSentError('`range` can be at most 7d');
  const step = Math.max(SHORTEST_STEP, Math.ceil(seconds / POINTS));
  // Whole steps, so that the last point is the end itself.
  return { start: Math.floor(end) - Math.floor(seconds / step) * step, end: Math.floor(end), step };
}

function rowOf({ labels, points }: Series, span: Span | null): Row {
  const values = points.map(([, value]) => value);
  const lack = span ? lackIn(points, span) : undefined;
  return { labels, points, lack, value: points.at(-1)?.[1] ?? NaN, min: lowest(values), max: highest(values) };
}

/** Unless it is said, an old value reads as the present one, and a few points as the whole range. */
function lackIn(points: Series['points'], span: Span): string | undefined {
  const times = points.filter(([, value]) => !Number.isNaN(value)).map(([time]) => time);
  const [first, last] = [times[0], times.at(-1)];
  if (first === undefined || last === undefined) return undefined;
  const spell = (time: number): string => `${momentOf(time, span.end)} UTC`;
  if (last < recentIn(span)) return `no data after ${spell(last)}`;
  if (first > span.start + 2 * span.step) return `no data before ${spell(first)}`;
  const missing = Math.round((last - first) / span.step) + 1 - times.length;
  return missing > 0 ? `no data at ${plural(missing, 'point')}` : undefined;
}

const sortKey = ({ max }: Row): number => (Number.isNaN(max) ? -Infinity : max);
const finite = (value: number): number | null => (Number.isFinite(value) ? value : null);

/** A path or a pod with no requests has a ratio of NaN, while others of its service have figures. */
function withoutIdle(rows: Row[]): Row[] {
  const serving = new Set(rows.filter(({ value }) => Number.isFinite(value)).map(serviceKey));
  return rows.filter(
    (row) => !Number.isNaN(row.value) || Math.abs(row.max) === Infinity || !serving.has(serviceKey(row)),
  );
}

function lackOfData(rows: Row[], recently: number | null): string | undefined {
  if (rows.length === 0) return 'There is no data: nothing matches, or it is not being scraped.';
  if (rows.some(({ value, min, max }) => !Number.isFinite(value + min + max))) {
    return 'A value is NaN or infinite, as when a ratio has no requests to divide by.';
  }
  const newest = highest(rows.map(({ points }) => points.at(-1)?.[0] ?? 0));
  return recently !== null && newest < recently ? `There is no data after ${clockTime(newest)} UTC.` : undefined;
}

function describe(
  { labels: { __name__: metric = '', ...labels }, value, min, max, points, lack }: Row,
  common: Labels,
): string {
  const name = seriesName({ ...labels, __name__: common.__name__ ? '' : metric }, common);
  const spread = points.length > 1 ? ` (min ${figure(min)}, max ${figure(max)})` : '';
  return `${name} ${figure(value)}${spread}${lack ? `, ${lack}` : ''}`.trim();
}

/** A few of its points, the highest and the lowest among them. */
function course({ points, min, max }: Row): string {
  if (points.length < 2) return '';
  const every = Math.ceil(points.length / POINTS_SHOWN);
  const extremes = [min, max].map((extreme) => points.findIndex(([, value]) => value === extreme));
  const kept = points.filter((_, index) => (points.length - 1 - index) % every === 0 || extremes.includes(index));
  const spansDays = (points.at(-1)?.[0] ?? 0) - (points[0]?.[0] ?? 0) >= 86_400;
  const day = (time: number): string => (spansDays ? `${new Date(time * 1000).toISOString().slice(5, 10)} ` : '');
  return `\n  UTC ${kept.map(([time, value]) => `${day(time)}${clockTime(time)} ${figure(value)}`).join(', ')}`;
}
