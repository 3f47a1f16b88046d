// Finds the one workload that `NAME` or `Kind/NAME` means.
import { CallError } from '../../../../engine/executor.js';
import { notSentError } from '../../../errors.js';
import { ApiError, type KubeApi } from '../api.js';
import { kindNamed, pathOf } from '../kinds.js';
import type { Objects, Selector } from '../objects.js';
import { isRolling, ROLLING, type RollingKind } from '../state.js';

export interface Target {
  kind: RollingKind;
  object: Objects[RollingKind];
  path: string;
  /** `Deployment shop/cart`. */
  title: string;
}

export class NoSuchWorkload extends CallError {
  constructor(message: string) {
    super(message, { isRetryable: false, notSent: true });
  }
}

export async function findWorkload(
  api: KubeApi,
  namespace: string,
  workload: string,
  signal: AbortSignal,
): Promise<Target> {
  const slash = workload.indexOf('/');
  const name = workload.slice(slash + 1);
  const named = slash === -1 ? undefined : kindNamed(workload.slice(0, slash));
  if (named && !isRolling(named)) throw notSentError(`${workload} is not a Deployment, a StatefulSet or a DaemonSet`);
  let refusal: ApiError | undefined;
  const lookUp = async (kind: RollingKind): Promise<Target[]> => {
    try {
      const object = await api.get(kind, namespace, name, signal);
      return [{ kind, object, path: pathOf(kind, namespace, name), title: `${kind} ${namespace}/${name}` }];
    } catch (error) {
      if (!(error instanceof ApiError && (error.status === 403 || error.status === 404))) throw error;
      if (error.status === 403) refusal ??= error;
      return [];
    }
  };
  const [found, other] = (await Promise.all((named ? [named] : ROLLING).map(lookUp))).flat();
  if (!found)
    throw (
      refusal ??
      new NoSuchWorkload(`there is no ${named ?? 'Deployment, StatefulSet or DaemonSet'} ${name} in ${namespace}`)
    );
  if (other)
    throw notSentError(
      `${name} is both a ${found.kind} and a ${other.kind}; write ${found.kind}/${name} or ${other.kind}/${name}`,
    );
  return found;
}

/** Its selector, as a query has it. */
export function selectorOf({ object }: Target): string {
  const { matchLabels = {}, matchExpressions = [] }: Selector = object.spec?.selector ?? {};
  const expressions = matchExpressions.map(({ key, operator, values = [] }) => {
    if (operator.endsWith('In')) return `${key} ${operator.toLowerCase()} (${values.join(',')})`;
    return operator === 'Exists' ? key : `!${key}`;
  });
  return [...Object.entries(matchLabels).map((pair) => pair.join('=')), ...expressions].join(',');
}
