// `restart`, `scale` and `rollback`. Each reads first, refuses what would not do what it says, and sends one patch.
import { keyOf } from '../../../../base/hash.js';
import { isoTime, messageOf, plural, truncate } from '../../../../base/text.js';
import { CallError, type TargetState } from '../../../../engine/executor.js';
import { notSentError } from '../../../errors.js';
import type { ToolOutput } from '../../source.js';
import type { KubeApi } from '../api.js';
import { changesBetween, settingsButRestarts } from '../inspect/rollouts.js';
import { type Objects, ownerOf } from '../objects.js';
import { historyOf, type PastTemplate } from '../revisions.js';
import { progressOf } from '../state.js';
import { findWorkload, NoSuchWorkload, selectorOf, type Target } from './workload.js';

interface Input {
  namespace: string;
  workload: string;
}

export type WriteInput = Input & { replicas?: number };

interface Change {
  path: string;
  type: 'merge' | 'json';
  patch: unknown;
  summary: string;
  /** What the result has besides. */
  facts?: object;
}

async function write(
  api: KubeApi,
  input: Input,
  signal: AbortSignal,
  plan: (target: Target) => Change | Promise<Change>,
): Promise<ToolOutput> {
  const { namespace, workload } = input;
  const planned = findWorkload(api, namespace, workload, signal).then(async (target) => ({
    target,
    ...(await plan(target)),
  }));
  // Up to here it has only read, so any failure leaves the workload as it was.
  const { target, path, type, patch, summary, facts } = await planned.catch((error: unknown) => {
    throw new CallError(messageOf(error), {
      isRetryable: error instanceof CallError && error.failure.isRetryable,
      notSent: true,
    });
  });
  const request = {
    method: 'PATCH',
    type: `application/${type}-patch+json`,
    body: patch,
    query: { fieldManager: 'tocsin' },
  } as const;
  await api.json(path, request, signal);
  return {
    data: { summary, kind: target.kind, namespace, name: target.object.metadata.name, ...facts },
    text: summary,
  };
}

/** What a write takes for granted. Unless `isExact`, an autoscaler's moves count only if they turn a scale's direction. */
export async function targetState(
  api: KubeApi,
  input: WriteInput,
  isExact: boolean,
  signal: AbortSignal,
): Promise<TargetState> {
  const target = await findWorkload(api, input.namespace, input.workload, signal).catch((error: unknown) => {
    if (error instanceof NoSuchWorkload) return null;
    throw error;
  });
  // An earlier step of the run may yet make it.
  if (!target) return { text: `a missing workload (${input.workload} in ${input.namespace})`, key: '' };
  const { object, title } = target;
  const { uid } = object.metadata;
  if (input.replicas !== undefined) {
    const { replicas } = progressOf(object);
    return {
      text: `${title} with ${plural(replicas, 'replica')}`,
      key: keyOf(isExact ? [uid, replicas] : [uid, replicas === 0, replicas > input.replicas]),
      subject: `${uid}/replicas`,
    };
  }
  const template = object.spec?.template ?? {};
  const images = (template.spec?.containers ?? []).map(({ image }) => image).join(', ');
  return {
    text: `${title} with ${truncate(images, 200)}`,
    key: keyOf([uid, settingsButRestarts(template)]),
    subject: `${uid}/template`,
  };
}

function refuseUnlessRolling({ object, title }: Target): void {
  const { paused, updateStrategy } = (object.spec ?? {}) as { paused?: boolean; updateStrategy?: { type?: string } };
  if (paused) throw notSentError(`${title} is paused, so no pod would be replaced; resume it first`);
  if (updateStrategy?.type === 'OnDelete') throw notSentError(`${title} updates OnDelete, so no pod would be replaced`);
}

/** As `kubectl rollout restart` does it. */
export function restart(api: KubeApi, input: Input, signal: AbortSignal): Promise<ToolOutput> {
  return write(api, input, signal, (target) => {
    refuseUnlessRolling(target);
    if (progressOf(target.object).replicas === 0) throw notSentError(`${target.title} has no replicas to restart`);
    const annotations = { 'kubectl.kubernetes.io/restartedAt': isoTime(api.clock.now()) };
    const patch = { spec: { template: { metadata: { annotations } } } };
    return {
      path: target.path,
      type: 'merge',
      patch,
      summary: `Began a rolling restart of ${target.title}.${stallNote(target)}`,
    };
  });
}

function stallNote({ kind, object }: Target): string {
  const { ready, replicas } = progressOf(object);
  return kind === 'StatefulSet' && ready < replicas
    ? ' It may wait at a pod that is not ready, until that pod is deleted.'
    : '';
}

export function scale(api: KubeApi, input: Input & { replicas: number }, signal: AbortSignal): Promise<ToolOutput> {
  const { namespace, replicas } = input;
  return write(api, input, signal, async ({ kind, object, path, title }) => {
    if (kind === 'DaemonSet') throw notSentError(`${title} has a pod on each node, and cannot be scaled`);
    // Without the right to list them, it scales as kubectl would.
    const { items } = await api.list('HorizontalPodAutoscaler', namespace, {}, signal).catch(() => ({ items: [] }));
    const scaler = items.find(
      ({ spec }) => spec?.scaleTargetRef.kind === kind && spec.scaleTargetRef.name === object.metadata.name,
    );
    const before = progressOf(object).replicas;
    const note = scaler && replicas > 0 ? ` Autoscaler ${scaler.metadata.name} may change that again.` : '';
    const summary = `Scaled ${title} from ${before} to ${plural(replicas, 'replica')}.${note}`;
    return {
      path: `${path}/scale`,
      type: 'merge',
      patch: { spec: { replicas } },
      summary,
      facts: { replicas, previous_replicas: before },
    };
  });
}

/** As `kubectl rollout undo` does it. */
export function rollback(api: KubeApi, input: Input & { revision?: number }, signal: AbortSignal): Promise<ToolOutput> {
  return write(api, input, signal, async (target) => {
    const { kind, object, path, title } = target;
    refuseUnlessRolling(target);
    const { uid, generation } = object.metadata;
    if (object.status?.observedGeneration !== generation) {
      throw new CallError(`${title} has just changed, and its history is not up to date yet`, {
        isRetryable: true,
        notSent: true,
      });
    }
    const { items, cut } = await api.list(
      kind === 'Deployment' ? 'ReplicaSet' : 'ControllerRevision',
      input.namespace,
      { labelSelector: selectorOf(target) },
      signal,
    );
    if (cut) throw notSentError(`the history of ${title} could not be read whole: ${cut}`);
    const owned: Objects['ReplicaSet' | 'ControllerRevision'][] = items.filter((each) => ownerOf(each)?.uid === uid);
    const [current, wanted] = chooseRevision(historyOf(owned), input.revision, title);
    const changes = changesBetween(current.template, wanted.template);
    // If someone has rolled out meanwhile, the server refuses the patch.
    const patch = [
      { op: 'test', path: '/metadata/generation', value: generation },
      { op: 'replace', path: '/spec/template', value: wanted.template },
    ];
    const summary = `Began to roll ${title} back from revision ${current.revision} to ${wanted.revision} (${changes.slice(0, 4).join('; ')}).${stallNote(target)}`;
    return {
      path,
      type: 'json',
      patch,
      summary,
      facts: { revision: wanted.revision, previous_revision: current.revision, changes },
    };
  });
}

function chooseRevision(
  [current, ...earlier]: PastTemplate[],
  revision: number | undefined,
  title: string,
): [PastTemplate, PastTemplate] {
  if (!current || earlier.length === 0) throw notSentError(`${title} has no earlier revision`);
  // A restart makes a revision too, and going back to the one before it would change nothing.
  const differs = ({ template }: PastTemplate): boolean =>
    changesBetween(current.template, template).some((change) => change !== 'restarted');
  const wanted = earlier.find((each) => (revision === undefined ? differs(each) : each.revision === revision));
  if (wanted) return [current, wanted];
  if (revision === undefined)
    throw notSentError(`the earlier revisions of ${title} differ from this one only by restarts`);
  throw notSentError(
    `${title} is at revision ${current.revision}, and can go back to ${earlier.map((each) => each.revision).join(', ')}`,
  );
}
