// Works out which alerts a side effect or an approval is about. Each set of labels needs a firing alert of its own.
import { type Alert, commonLabels, hasLabels, isMadeUp, type Labels } from '../../alerts/alert.js';
import { isMasked, MASK } from '../../base/masker.js';
import { escapeRegExp } from '../../base/text.js';
import { filterValues, isRecord, mapValues, own } from '../../base/values.js';
import type { ConfigTemplate } from '../../pipeline/request/config-template.js';
import { fillDraft } from '../../pipeline/request/draft.js';
import { overSource } from '../../pipeline/reads.js';
import { printValue } from '../../pipeline/template/index.js';
import type { Variables } from '../../pipeline/template/types.js';
import { FatalError, rendering } from '../errors.js';
import type { Destination } from '../executor.js';
import type { RunState } from '../run-state.js';
import type { Iteration, Scope } from '../scope.js';

type Label = [name: string, value: string];

/** A value that was read, and the key that it stood under. */
interface ReadValue {
  key: string;
  value: string;
}

/** These describe an alert. Any other annotation may name what is acted on. */
const PROSE = ['summary', 'description', 'message', 'title'];
const ALERT_DATA = ['labels', 'common_labels', 'annotations', 'alerts', 'severity', 'steps', 'previous_output'];

/**
 * The labels behind the items around `scope` and the values at `paths`, the innermost item's first.
 * With `fromDepth`, only the items from that depth on count.
 */
export function deriveBinding(scope: Scope, paths: string[][], variables: Variables, fromDepth?: number): Labels[] {
  const { alerts, source } = scope.run.input;
  if (isMadeUp(source)) return [];
  const ofItems = scope.iterations.slice(fromDepth).flatMap((each) => labelsOfItem(each, paths, alerts));
  const isAlertData = ([root = '', key]: string[]): boolean =>
    ALERT_DATA.includes(root) && (root !== 'steps' || key !== undefined);
  const readings = fromDepth === undefined ? paths.filter(isAlertData).flatMap((path) => readAt(variables, path)) : [];
  return intoSets([...ofItems.reverse(), ...readings.flatMap((each) => labelFor(each, alerts))], alerts);
}

/** The same pod's alert from another cluster must not keep an action alive. */
export function atDestination(sets: Labels[], destination: Destination | null, { run }: Scope): Labels[] {
  const place = filterValues(destination?.labels ?? {}, (value) => !isMasked(value));
  if (Object.keys(place).length === 0 || isMadeUp(run.input.source)) return sets;
  return (sets.length > 0 ? sets : [{}]).map((set) => ({ ...place, ...set }));
}

/** The item stands for alerts of its own, so it does not depend on the other items. */
export function isAboutOwnAlert(iteration: Iteration, alerts: readonly Alert[]): boolean {
  return labelsOfItem(iteration, [], alerts).length > 0;
}

/** The labels of a `while_firing` that the author wrote. */
export function writtenLabels(template: ConfigTemplate, variables: Variables, { host, input }: RunState): Labels {
  const draft = rendering('while_firing', true, (options) => template.render(variables, options));
  const wanted = fillDraft(draft, host.env, { add: () => undefined });
  const masked = Object.keys(wanted).find((name) =>
    input.alerts.some(({ labels }) => isMasked(own(labels, name) ?? '')),
  );
  if (masked) throw new FatalError(`while_firing: ${masked} was masked as ${MASK}, so the real value is not known`);
  return mapValues(wanted, (value) => printValue(value));
}

export function labelsOfItem({ entry, item, items }: Iteration, paths: string[][], alerts: readonly Alert[]): Label[] {
  if (typeof item === 'string' || typeof item === 'number') {
    const value = String(item);
    const mentioned = `${entry.as} ${overSource(entry.over)}`.split(/[^\w]+/);
    const listed = new Set(items.map(String));
    // Where several labels have this value, take the one that the author named, or else that the list came from.
    const fit = (name: string): number =>
      (mentioned.includes(name) ? items.length : 0) +
      new Set(alerts.map(({ labels }) => own(labels, name) ?? '').filter((each) => listed.has(each))).size;
    const [name] = namesWith(value, alerts).sort((a, b) => fit(b) - fit(a));
    return name === undefined ? labelContaining(value, mentioned, alerts) : [[name, value]];
  }
  const at = (path: string[]): Label[] => readAt({ [entry.as]: item }, path).flatMap((each) => labelFor(each, alerts));
  const read = paths.filter(([root]) => root === entry.as).flatMap(at);
  return read.length > 0 ? read : at([entry.as]);
}

/** For an item that is part of a label's value, as `db1` is of the instance `db1:9100`. */
function labelContaining(part: string, names: string[], alerts: readonly Alert[]): Label[] {
  const asWord = new RegExp(`(?<![a-z\\d])${escapeRegExp(part)}(?![a-z\\d])`, 'i');
  for (const name of part === '' ? [] : names) {
    const values = new Set(alerts.map(({ labels }) => own(labels, name) ?? '').filter((value) => asWord.test(value)));
    if (values.size > 0) return [[name, JSON.stringify([...values])]];
  }
  return [];
}

export function valueAt(variables: Variables, path: string[]): unknown {
  let value: unknown = variables;
  for (const key of path) value = typeof value === 'object' && value ? own(value as Variables, key) : undefined;
  return value;
}

function readAt(variables: Variables, path: string[]): ReadValue[] {
  const value = valueAt(variables, path);
  const fields = isRecord(value) ? (isRecord(value.labels) ? value.labels : value) : { [path.at(-1) ?? '']: value };
  return Object.entries(fields).flatMap(([key, each]) => (typeof each === 'string' ? [{ key, value: each }] : []));
}

function labelFor({ key, value }: ReadValue, alerts: readonly Alert[]): Label[] {
  const names = namesWith(value, alerts);
  const name = names.includes(key) ? key : names[0];
  if (name !== undefined) return [[name, value]];
  const annotated = alerts.filter(({ annotations }) => own(annotations, key) === value);
  const singlesOut = !PROSE.includes(key) && annotated.length > 0 && annotated.length < alerts.length;
  return singlesOut ? Object.entries(commonLabels(annotated)).filter(([, each]) => !each.includes(MASK)) : [];
}

function namesWith(value: string, alerts: readonly Alert[]): string[] {
  const names = alerts.flatMap(({ labels }) => Object.keys(labels).filter((name) => labels[name] === value));
  // A masked value could stand for anything, so it identifies no alert.
  return value === '' || isMasked(value) ? [] : [...new Set(names)];
}

/** Groups the labels into as few sets as possible, each of which a single alert matches. */
function intoSets(labels: Label[], alerts: readonly Alert[]): Labels[] {
  const sets: Labels[] = [];
  for (const [name, value] of labels) {
    const fits = (set: Labels): boolean =>
      (own(set, name) ?? value) === value && alerts.some((alert) => hasLabels(alert, { ...set, [name]: value }));
    const index = sets.findIndex(fits);
    sets[index === -1 ? sets.length : index] = { ...sets[index], [name]: value };
  }
  return sets;
}
