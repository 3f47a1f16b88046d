// Finds the entry of the config that may answer a call, or says why none may.
import type { Labels } from '../../alerts/alert.js';
import { labelOf } from '../../alerts/matchers.js';
import { labelText } from '../../base/lines.js';
import { sourceFor } from '../../config/sources/choose.js';
import type { SourceSettings } from '../../config/sources/index.js';
import type { SourceKind } from '../../pipeline/tools/index.js';
import type { ToolOutput } from './source.js';

export type SourceEntry = SourceSettings[SourceKind];

const CLUSTER = 'cluster';

/** With no alert at all, as in `tocsin tool`, a lone entry serves whatever its matchers. */
export function chooseEntry(
  kind: SourceKind,
  entries: SourceEntry[],
  alerts: Labels[],
): SourceEntry | { refusal: string } {
  const [first] = entries;
  if (!first) return { refusal: `sources.${kind} is not set up in the config` };
  if (alerts.length === 0 && entries.length === 1) return first;
  const [chosen, ...others] = new Set((alerts.length > 0 ? alerts : [{}]).map((labels) => sourceFor(entries, labels)));
  if (chosen && others.length === 0) return chosen;
  const names = [...new Set(entries.flatMap(({ matchers }) => matchers.map(({ name }) => name)))];
  const spell = (labels: Labels): string =>
    labelText(Object.fromEntries(names.map((name) => [name, labelOf(labels, name) || '""'])), {}, 200);
  if (alerts.length === 0)
    return { refusal: `sources.${kind} has several entries; give the ${names.join(', ')} label to choose one` };
  if (others.length === 0)
    return { refusal: `the matchers of sources.${kind} fit no alert with ${spell(alerts[0] ?? {})}` };
  const kinds = [...new Set(alerts.slice(0, 1000).map(spell))].slice(0, 3).join('; ');
  const cure = 'fan out over the alerts, or have the sender group by those labels';
  return { refusal: `no one entry of sources.${kind} serves all of this step's alerts (${kinds}); ${cure}` };
}

/** An entry with no matchers may be any cluster. Gives the one that the alerts name, as `cluster=eu`. */
export function unconfirmedCluster({ matchers }: SourceEntry, alerts: Labels[]): string | undefined {
  const cluster = matchers.length === 0 && alerts.map((labels) => labelOf(labels, CLUSTER)).find(Boolean);
  return cluster ? labelText({ cluster }, {}, 200) : undefined;
}

export function whyNoWrites(entry: SourceEntry, alerts: Labels[]): string | undefined {
  const cluster = unconfirmedCluster(entry, alerts);
  return cluster && `the alert is from ${cluster}, and ${entry.path} has no matchers to say that it is that cluster`;
}

/** The labels that tell these alerts from their namesakes in another cluster. */
export function placingLabels({ matchers }: SourceEntry, alerts: Labels[]): Labels {
  const names = new Set([CLUSTER, ...matchers.map(({ name }) => name)]);
  const pairs = [...names].flatMap((name): [string, string][] => {
    const values = [...new Set(alerts.map((labels) => labelOf(labels, name)))];
    if (!values.some(Boolean)) return [];
    return [[name, values.length === 1 ? (values[0] ?? '') : JSON.stringify(values.sort())]];
  });
  return Object.fromEntries(pairs);
}

/** What people call it. Undefined if the config gives it neither a name nor matchers. */
export function nameOf({ name, matchers }: SourceEntry): string | undefined {
  return name ?? (matchers.map(({ text }) => text).join(', ') || undefined);
}

/** Adds what people call the entry, and tells them and agents if it is not known to be the alerts' cluster. */
export function withOrigin(output: ToolOutput, entry: SourceEntry, alerts: Labels[]): ToolOutput & { source?: string } {
  const name = nameOf(entry);
  const cluster = unconfirmedCluster(entry, alerts);
  if (!cluster) return { ...output, source: name };
  return {
    ...output,
    text: `This may be about another cluster: ${whyNoWrites(entry, alerts) ?? ''}.\n${output.text}`,
    source: [name, `not known to be ${cluster}`].filter(Boolean).join(', '),
  };
}
