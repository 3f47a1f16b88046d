// The tool `metrics`.
import { escapeRegExp, plural, truncate } from '../../../base/text.js';
import type { ToolOutput } from '../source.js';
import { partialNote } from './figures.js';
import { matcher, matchersOf, selectorOf } from './promql.js';
import type { Asking, Input } from './tool.js';

const LOOK_BACK = 3600;
const [MOST_NAMES, MOST_PREFIXES, MOST_LABELS, MOST_VALUES] = [150, 40, 60, 8];
/** Up to this many metrics, some of their series are read for the values of their labels. */
const FEW_METRICS = 10;
const SERIES_READ = 500;

export async function metrics(input: Input<'metrics'>, asking: Asking): Promise<ToolOutput> {
  const { prometheus, now, signal } = asking;
  const words = input.search?.split(/\s+/).filter(Boolean) ?? [];
  const matchers = [
    ...(input.selector === undefined ? [] : matchersOf(input.selector)),
    ...words.map((word) => matcher('__name__', '=~', `(?i).*${escapeRegExp(word)}.*`)),
  ];
  const selector = matchers.length > 0 ? selectorOf(matchers) : undefined;
  const among = { selector, start: Math.floor(now) - LOOK_BACK, end: Math.ceil(now) };
  const [{ names, warnings }, { names: labelNames }] = await Promise.all([
    prometheus.list('metrics', among, signal),
    prometheus.list('labels', among, signal),
  ]);
  const values = selector && names.length <= FEW_METRICS ? await labelValues(selector, asking) : null;
  const labels = labelNames
    .filter((name) => name !== '__name__')
    .slice(0, MOST_LABELS)
    .map((name) => ({ name, values: [...(values?.get(name) ?? [])] }));

  const inconclusive = partialNote(warnings);
  const summary = `${plural(names.length, 'metric')} with samples in about the last hour. ${inconclusive ?? ''}`.trim();
  const lines = [
    summary,
    names.length > MOST_NAMES ? `Narrow it with \`search\`. By prefix: ${prefixes(names)}` : names.join(', '),
    ...(labels.length > 0 ? [`Labels: ${labels.map(describeLabel).join(values ? '\n' : ', ')}`] : []),
  ];
  return {
    data: {
      summary,
      count: names.length,
      metrics: names.slice(0, MOST_NAMES),
      labels: Object.fromEntries(labels.map(({ name, values }) => [name, values.slice(0, MOST_VALUES)])),
      ...(inconclusive && { inconclusive }),
    },
    text: lines.join('\n').trim(),
  };
}

async function labelValues(
  selector: string,
  { prometheus, masker, now, signal }: Asking,
): Promise<Map<string, Set<string>>> {
  const { series } = await prometheus.instant(`topk(${SERIES_READ}, ${selector})`, now, signal);
  const values = new Map<string, Set<string>>();
  for (const [name, value] of series.flatMap(({ labels }) => Object.entries(masker.value(labels)))) {
    values.set(name, (values.get(name) ?? new Set<string>()).add(truncate(value, 100)));
  }
  return values;
}

function describeLabel({ name, values }: { name: string; values: string[] }): string {
  const more = values.length > MOST_VALUES ? ', and more' : '';
  return values.length > 0 ? `${name} (${values.slice(0, MOST_VALUES).join(', ')}${more})` : name;
}

function prefixes(names: string[]): string {
  const counts = new Map<string, number>();
  for (const [prefix = ''] of names.map((name) => name.split(/[_:.]/)))
    counts.set(prefix, (counts.get(prefix) ?? 0) + 1);
  const commonest = [...counts].sort(([, a], [, b]) => b - a).slice(0, MOST_PREFIXES);
  return commonest.map(([prefix, count]) => `${prefix} (${count})`).join(', ');
}
