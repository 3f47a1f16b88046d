// A workload's history: a Deployment keeps it in ReplicaSets, a StatefulSet or a DaemonSet in ControllerRevisions.
import { type Objects, type Template, timeOf } from './objects.js';

export type Revision = Objects['ReplicaSet'] | Objects['ControllerRevision'];

export interface PastTemplate {
  revision: number;
  createdAt: number;
  template: Template;
}

/** The newest first. Each template is as its workload had it. */
export function historyOf(revisions: Revision[]): PastTemplate[] {
  const history = revisions.map((each) => {
    const { annotations, creationTimestamp } = each.metadata;
    const isKept = 'revision' in each;
    const { metadata, spec } = (isKept ? each.data?.spec?.template : each.spec?.template) ?? {};
    const { 'pod-template-hash': hash, ...labels } = metadata?.labels ?? {};
    return {
      revision: isKept ? each.revision : Number(annotations?.['deployment.kubernetes.io/revision'] ?? 0),
      createdAt: timeOf(creationTimestamp),
      template: { metadata: Object.assign({}, metadata, { labels }), spec },
    };
  });
  return history.sort((a, b) => b.revision - a.revision || b.createdAt - a.createdAt);
}
