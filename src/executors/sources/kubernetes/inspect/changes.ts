// The recent changes that an inspection tells of: rollouts, and edits of ConfigMaps.
import { isoTime, plural } from '../../../../base/text.js';
import { span } from '../objects.js';
import { changedAt } from './configmaps.js';
import { ROLLOUT_WINDOW } from './rollouts.js';
import type { Scene } from './scene.js';
import type { Workload } from './workloads.js';

const MOST = 5;
const MOST_DETAILS = 4;

interface Change {
  kind: string;
  name: string;
  at: string;
  /** Null for a ConfigMap. */
  revision: number | null;
  changes: string[];
}

/** Those of the workloads in `first`, and then the latest. A first deployment comes last. */
export function latestChanges({ rollouts, configMaps, now }: Scene, first: (Workload | undefined)[]): Change[] {
  const ofWorkloads = [...rollouts].map(([workload, { at, revision, changes }]) => {
    const more = changes.length > MOST_DETAILS ? [plural(changes.length - MOST_DETAILS, 'more change')] : [];
    const place = (revision === 1 ? 2 : 0) + (first.includes(workload) ? 0 : 1);
    return {
      kind: workload.kind,
      name: workload.name,
      at,
      revision,
      changes: [...changes.slice(0, MOST_DETAILS), ...more],
      place,
    };
  });
  const ofConfigMaps = [...configMaps].flatMap(([name, configMap]) => {
    const at = changedAt(configMap);
    return at && now - at < ROLLOUT_WINDOW
      ? { kind: 'ConfigMap', name, at, revision: null, changes: [], place: 1 }
      : [];
  });
  const sorted = [...ofWorkloads, ...ofConfigMaps].sort((a, b) => a.place - b.place || b.at - a.at);
  return sorted.slice(0, MOST).map(({ place, ...change }) => ({ ...change, at: isoTime(change.at) }));
}

export function spellChange({ kind, name, at, revision, changes }: Change, now: number): string {
  const what = revision === null ? 'was changed' : revision === 1 ? 'was first deployed' : 'was rolled out';
  return `${kind} ${name} ${what} ${span(now - Date.parse(at))} ago${changes.length > 0 ? ` (${changes.join('; ')})` : ''}.`;
}
