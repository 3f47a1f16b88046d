// What was rolled out lately, and what it changed.
import { isDeepStrictEqual } from 'node:util';
import { truncate } from '../../../../base/text.js';
import { conditionOf, containersOf, MINUTE, type Objects, ownerOf, type Template, timeOf } from '../objects.js';
import { withoutCredentials } from '../redact.js';
import { historyOf, type Revision } from '../revisions.js';
import type { Snapshot } from './snapshot.js';
import { keyOf, type Workload } from './workloads.js';

export const ROLLOUT_WINDOW = 120 * MINUTE;
const RESTART = /restarted-?(at|by)$/i;
const LONGEST_VALUE = 80;

export interface Rollout {
  at: number;
  revision: number;
  /** Missing for a workload's first. */
  previous?: Template;
  changes: string[];
}

export function rolloutsOf(workloads: Workload[], { objects, now }: Snapshot): Map<Workload, Rollout> {
  const owned = new Map(workloads.map((workload) => [keyOf(workload), [] as Revision[]]));
  for (const revision of [...objects.ReplicaSet, ...objects.ControllerRevision]) {
    owned.get(keyOf(ownerOf(revision) ?? {}))?.push(revision);
  }
  const rollouts = new Map<Workload, Rollout>();
  for (const workload of workloads) {
    const [current, previous] = historyOf(owned.get(keyOf(workload)) ?? []);
    if (!current) continue;
    // A rollback takes up an old revision again, so its own age says nothing.
    const at = previous && current.createdAt < previous.createdAt ? takenUpAt(workload) : current.createdAt;
    if (now - at > ROLLOUT_WINDOW) continue;
    const changes = previous ? changesBetween(previous.template, current.template) : [];
    rollouts.set(workload, { at, revision: current.revision, previous: previous?.template, changes });
  }
  return rollouts;
}

function takenUpAt({ object, pods }: Workload): number {
  const progress = object && conditionOf(object as Objects['Deployment'], 'Progressing');
  return timeOf(progress?.lastUpdateTime ?? pods.at(-1)?.metadata.creationTimestamp);
}

export function changesBetween(before: Template, after: Template): string[] {
  const [old, current] = [settingsOf(before), settingsOf(after)];
  const [oldShown, shown] = [settingsOf(withoutCredentials(before)), settingsOf(withoutCredentials(after))];
  const changed = [...new Set([...current.keys(), ...old.keys()])].filter(
    (name) => !isDeepStrictEqual(old.get(name), current.get(name)),
  );
  return changed.map((name) => {
    if (RESTART.test(name)) return 'restarted';
    const [from, to] = [oldShown.get(name), shown.get(name)].map((value) => JSON.stringify(value ?? null));
    const isShort = [from, to].every((text = '') => text.length <= LONGEST_VALUE);
    if (from === to || !(isShort || name.endsWith('image'))) return `${name} changed`;
    const spell = (text: string = ''): string => (text === 'null' ? 'none' : text.replace(/^"(.*)"$/, '$1'));
    return truncate(`${name}: ${spell(from)} → ${spell(to)}`, 4 * LONGEST_VALUE);
  });
}

export function settingsButRestarts(template: Template): [string, unknown][] {
  return [...settingsOf(template)].filter(([name]) => !RESTART.test(name));
}

/** A template as a flat list, with the containers first. */
export function settingsOf(template: Template): Map<string, unknown> {
  const { containers, initContainers, ...pod } = template.spec ?? { containers: [] };
  const under = (prefix: string, values: object = {}): [string, unknown][] =>
    Object.entries(values).map(([key, value]) => [prefix + key, value]);
  return new Map([
    ...containersOf(template).flatMap(({ name, image, env = [], resources, ...rest }) => {
      const prefix = name === containers[0]?.name ? '' : `${name} `;
      const variables = Object.fromEntries(env.map((each) => [each.name, each.value ?? each.valueFrom]));
      return [
        ...under(prefix, { image, limits: resources?.limits, requests: resources?.requests, ...rest }),
        ...under(`${prefix}env `, variables),
      ];
    }),
    ...under('', pod),
    ...under('label ', template.metadata?.labels),
    ...under('annotation ', template.metadata?.annotations),
  ]);
}
