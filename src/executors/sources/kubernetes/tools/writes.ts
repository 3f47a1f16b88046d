// `restart`, `scale` and `rollback`. Each reads first, refuses what would not do what it says, and sends one patch.
import { keyOf } from '../../../../base/hash.js';
import { isoTime, messageOf, plural, truncate } from '../../../../base/text.js';
import { CallError, type TargetState, type Undone } from '../../../../engine/executor.js';
import { notSentError } from '../../../errors.js';
import type { ToolOutput } from '../../source.js';
import type { KubeApi } from '../api.js';
import { changesBetween, settingsButRestarts } from '../inspect/rollouts.js';
import { progressOf } from '../state.js';
import { chooseRevision, readHistory, templateKey } from './revision.js';
import { findWorkload, NoSuchWorkload, type Target } from './workload.js';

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
      facts: forUndo(target),
    };
  });
}

function forUndo({ object }: Target): object {
  return { previous_template: templateKey(object.spec?.template ?? {}) };
}

/** The result of the step that is being undone, if that wrote to this workload. */
function ifAbout({ kind, object: { metadata } }: Target, undone: Undone): Undone {
  const isSame = undone?.kind === kind && undone.namespace === metadata.namespace && undone.name === metadata.name;
  return isSame ? undone : undefined;
}

function stallNote({ kind, object }: Target): string {
  const { ready, replicas } = progressOf(object);
  return kind === 'StatefulSet' && ready < replicas
    ? ' It may wait at a pod that is not ready, until that pod is deleted.'
    : '';
}

export function scale(
  api: KubeApi,
  input: Input & { replicas: number },
  signal: AbortSignal,
  undone?: Undone,
): Promise<ToolOutput> {
  const { namespace, replicas } = input;
  return write(api, input, signal, async (target) => {
    const { kind, object, path, title } = target;
    if (kind === 'DaemonSet') throw notSentError(`${title} has a pod on each node, and cannot be scaled`);
    const before = progressOf(object).replicas;
    const earlier = ifAbout(target, undone);
    // Somebody else, or an autoscaler, chose that number.
    if (earlier?.previous_replicas === before && earlier.replicas === before && replicas !== before) {
      throw notSentError(
        `${title} had ${plural(before, 'replica')} before the run scaled it, so there is nothing to undo`,
      );
    }
    // Without the right to list them, it scales as kubectl would.
    const { items } = await api.list('HorizontalPodAutoscaler', namespace, {}, signal).catch(() => ({ items: [] }));
    const scaler = items.find(
      ({ spec }) => spec?.scaleTargetRef.kind === kind && spec.scaleTargetRef.name === object.metadata.name,
    );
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
export function rollback(
  api: KubeApi,
  input: Input & { revision?: number },
  signal: AbortSignal,
  undone?: Undone,
): Promise<ToolOutput> {
  return write(api, input, signal, async (target) => {
    const { object, path, title } = target;
    refuseUnlessRolling(target);
    const history = await readHistory(api, input.namespace, target, signal);
    const undoneKey = ifAbout(target, undone)?.previous_template;
    const [current, wanted] = chooseRevision(history, input.revision, undoneKey, title);
    const changes = changesBetween(current.template, wanted.template);
    // If someone has rolled out meanwhile, the server refuses the patch.
    const patch = [
      { op: 'test', path: '/metadata/generation', value: object.metadata.generation },
      { op: 'replace', path: '/spec/template', value: wanted.template },
    ];
    const summary = `Began to roll ${title} back from revision ${current.revision} to ${wanted.revision} (${changes.slice(0, 4).join('; ')}).${stallNote(target)}`;
    return {
      path,
      type: 'json',
      patch,
      summary,
      facts: { revision: wanted.revision, previous_revision: current.revision, changes, ...forUndo(target) },
    };
  });
}
