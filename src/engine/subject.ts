// Which of a run's alerts a call is about. That decides which cluster answers it, so in doubt it is about them all.
import { type Alert, hasLabels, type Labels } from '../alerts/alert.js';
import { isRecord, own, toList } from '../base/values.js';
import { requestReferences } from '../pipeline/reads.js';
import type { Step } from '../pipeline/types.js';
import type { RunInput } from './host.js';
import type { Iteration } from './scope.js';
import { labelsOfItem } from './side-effects/binding.js';

const OF_THE_LEAD = ['labels', 'annotations', 'summary'];
const OF_ANY_ALERT = ['alerts', 'common_labels'];
/** These may speak of any alert, which a read can risk and a side effect cannot. */
const ANSWERS = ['steps', 'previous_output'];

/** The labels of each such alert. `iterations` are the `fan_out` and `loop` items around the step. */
export function subjectOf(step: Step, iterations: readonly Iteration[], { alerts, lead }: RunInput): Labels[] {
  const roots = requestReferences(step).map(({ path: [root = ''] }) => root);
  const reads = (names: string[]): boolean => roots.some((root) => names.includes(root));
  const isAboutLead =
    iterations.length === 0 && reads(OF_THE_LEAD) && !reads(OF_ANY_ALERT) && !(step.side_effect && reads(ANSWERS));
  const about = isAboutLead ? alerts.slice(lead, lead + 1) : iterations.reduce(narrow, alerts);
  const subject = about.map(({ labels }) => labels);
  return [...subject, ...iterations.flatMap(({ item }) => otherCluster(item, subject))];
}

/** An item that names a cluster which none of the alerts is from must not be answered from theirs. */
function otherCluster(item: unknown, subject: Labels[]): Labels[] {
  const cluster = isRecord(item) ? item.cluster : undefined;
  const [first] = subject;
  const isOther =
    typeof cluster === 'string' && cluster && first?.cluster && subject.every((each) => each.cluster !== cluster);
  return isOther ? [{ ...first, cluster }] : [];
}

/** The alerts that the item holds, or else whose labels it names. If it names none, all of them. */
function narrow(alerts: Alert[], iteration: Iteration): Alert[] {
  const { item } = iteration;
  const held = new Set(fingerprintsIn(item, 2));
  const tests: ((alert: Alert) => boolean)[] = [({ fingerprint }) => held.has(fingerprint)];
  if (isRecord(item)) {
    // Its cluster first, so that a name which both clusters have, or only the other, cannot outweigh it.
    const fields = Object.entries(isRecord(item.labels) ? item.labels : item);
    for (const [name, value] of fields.sort(([a], [b]) => Number(b === 'cluster') - Number(a === 'cluster'))) {
      tests.push(({ labels }) => toList<unknown>(value).includes(own(labels, name) ?? ''));
    }
  } else if (!Array.isArray(item)) {
    const named = Object.fromEntries(labelsOfItem(iteration, [], alerts));
    tests.push((alert) => hasLabels(alert, named));
  }
  return tests.reduce((left, test) => (left.some(test) ? left.filter(test) : left), alerts);
}

/** An item may be an alert, a list of them, or a group from `groupby`. */
function fingerprintsIn(value: unknown, depth: number): unknown[] {
  if (isRecord(value) && typeof value.fingerprint === 'string') return [value.fingerprint];
  if (depth === 0 || typeof value !== 'object' || value === null) return [];
  return Object.values(value).flatMap((each) => fingerprintsIn(each, depth - 1));
}
