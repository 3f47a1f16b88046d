// The workload that a call asks about.
import { kindNamed } from '../kinds.js';
import type { Pod } from '../objects.js';
import type { Scene } from './scene.js';
import type { Workload } from './workloads.js';

export interface Focus {
  /** Where the search starts. */
  workload?: Workload;
  pod?: Pod;
  /** What was asked about and is not there. */
  missing?: string;
}

export function focusOf({ pod: podName, workload: named }: { pod?: string; workload?: string }, scene: Scene): Focus {
  const pod = scene.objects.Pod.find(({ metadata }) => metadata.name === podName);
  if (pod) return { pod, workload: scene.workloads.find(({ pods }) => pods.includes(pod)) };
  const workload = named === undefined ? undefined : workloadNamed(named, scene);
  if (workload) return { workload };
  if (podName === undefined) return named === undefined ? {} : { missing: `workload ${named}` };
  // An alert outlives its pod, whose name begins with its workload's.
  const owners = scene.workloads.filter(({ name }) => podName.startsWith(`${name}-`));
  return { workload: owners.sort((a, b) => b.name.length - a.name.length)[0], missing: `pod ${podName}` };
}

/** An alert may also have the name of a Service, or of a ReplicaSet or a Job under the workload. */
function workloadNamed(named: string, { workloads, backends }: Scene): Workload | undefined {
  const [name = '', kind] = named.split('/').reverse();
  const exact = workloads.find((each) => each.name === name && (!kind || each.kind === kind));
  if (exact) return exact;
  const wanted = kind && kindNamed(kind);
  const owner = workloads.find(({ controllers }) =>
    controllers.some((each) => each.metadata.name === name && (!wanted || each.kind === wanted)),
  );
  return owner ?? (!wanted || wanted === 'Service' ? backends.get(name)?.[0] : undefined);
}
