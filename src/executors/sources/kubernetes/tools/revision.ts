// Which revision a rollback goes to.
import { sleep } from '../../../../base/clock.js';
import { keyOf } from '../../../../base/hash.js';
import { CallError } from '../../../../engine/executor.js';
import { notSentError } from '../../../errors.js';
import type { KubeApi } from '../api.js';
import { changesBetween, settingsOf } from '../inspect/rollouts.js';
import { type Objects, ownerOf, type Template } from '../objects.js';
import { historyOf, type PastTemplate } from '../revisions.js';
import { selectorOf, type Target } from './workload.js';

const LOOKS = 20;
const PAUSE_MS = 250;

/** Finds a template again in the history, where a revision gets a new number each time that it is taken up. */
export function templateKey(template: Template): string {
  return keyOf([...settingsOf(template)].sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** The newest first. The controller needs a moment after any change, such as the run's own last step. */
export async function readHistory(
  api: KubeApi,
  namespace: string,
  target: Target,
  signal: AbortSignal,
): Promise<PastTemplate[]> {
  const { kind, object, title } = target;
  const { name, uid, generation = 0 } = object.metadata;
  let { status } = object;
  for (let looks = 0; (status?.observedGeneration ?? 0) < generation; looks++) {
    if (looks === LOOKS) {
      const message = `${title} has just changed, and its history is not up to date yet`;
      throw new CallError(message, { isRetryable: true, notSent: true });
    }
    await sleep(api.clock, PAUSE_MS, signal);
    ({ status } = await api.get(kind, namespace, name, signal));
  }
  const { items, cut } = await api.list(
    kind === 'Deployment' ? 'ReplicaSet' : 'ControllerRevision',
    namespace,
    { labelSelector: selectorOf(target) },
    signal,
  );
  if (cut) throw notSentError(`the history of ${title} could not be read whole: ${cut}`);
  const owned: Objects['ReplicaSet' | 'ControllerRevision'][] = items.filter((each) => ownerOf(each)?.uid === uid);
  return historyOf(owned);
}

/** The current one and the wanted one. `undoneKey` is the `templateKey` from before the step that is being undone. */
export function chooseRevision(
  [current, ...earlier]: PastTemplate[],
  revision: number | undefined,
  undoneKey: unknown,
  title: string,
): [PastTemplate, PastTemplate] {
  if (!current || earlier.length === 0) throw notSentError(`${title} has no earlier revision`);
  const first = (fits: (each: PastTemplate) => boolean, otherwise: string): [PastTemplate, PastTemplate] => {
    const wanted = earlier.find(fits);
    if (!wanted) throw notSentError(otherwise);
    return [current, wanted];
  };
  if (revision !== undefined) {
    return first(
      (each) => each.revision === revision,
      `${title} is at revision ${current.revision}, and can go back to ${earlier.map((each) => each.revision).join(', ')}`,
    );
  }
  if (undoneKey !== undefined) {
    return first(
      ({ template }) => templateKey(template) === undoneKey,
      `no earlier revision of ${title} is the one from before the step that this undoes`,
    );
  }
  // A restart makes a revision too, and going back to the one before it would change nothing.
  return first(
    ({ template }) => changesBetween(current.template, template).some((change) => change !== 'restarted'),
    `the earlier revisions of ${title} differ from this one only by restarts`,
  );
}
