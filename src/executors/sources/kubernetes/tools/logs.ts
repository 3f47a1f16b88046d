// `kubernetes/logs`: the end of a container's log.
import { suggest } from '../../../../base/nearest.js';
import { plural } from '../../../../base/text.js';
import { notSentError } from '../../../errors.js';
import type { ToolOutput } from '../../source.js';
import type { KubeApi } from '../api.js';
import { shortened, lastWords } from '../inspect/log-signs.js';
import { containersOf, isReady, mainContainerOf, type Pod, statusesOf } from '../objects.js';
import { readLog } from '../pod-log.js';

import { findWorkload, selectorOf } from './workload.js';

const LONGEST_LINE = 1000;
const MOST_CHARS = 24_000;

interface Input {
  namespace: string;
  pod?: string;
  workload?: string;
  container?: string;
  previous?: boolean;
  lines?: number;
}

export async function logs(api: KubeApi, input: Input, signal: AbortSignal): Promise<ToolOutput> {
  const pod = await podOf(api, input, signal);
  const failing = statusesOf(pod).find(
    ({ ready, restartCount, state }) => !ready && (restartCount > 0 || state?.terminated?.exitCode),
  );
  const { container = failing?.name ?? mainContainerOf(pod), previous = false, lines: most = 100 } = input;
  const names = containersOf(pod).map(({ name }) => name);
  if (!names.includes(container))
    throw notSentError(`pod ${pod.metadata.name} has no container "${container}"${suggest(container, names)}`);

  const all = await readLog(api, { pod, container, previous }, most, signal);
  let room = MOST_CHARS;
  const short = all.map((line) => shortened(line, LONGEST_LINE));
  const lines = short.slice(short.findLastIndex((line) => (room -= line.length + 1) < 0) + 1);
  const of = `${pod.metadata.name}, container ${container}${previous ? ', before its last restart' : ''}`;
  const cut = lines.length < all.length ? `; ${all.length - lines.length} before them did not fit` : '';
  // The server answers for a pod that has never run as it does for one that is silent.
  const why = pod.spec?.nodeName ? '' : ': the pod is not on a node, so it has not started';
  const summary =
    lines.length === 0 ? `The log of ${of} is empty${why}` : `The last ${plural(lines.length, 'line')} of ${of}${cut}`;
  const telling = lastWords(lines);
  return {
    data: { summary, pod: pod.metadata.name, container, lines },
    text: [summary, ...lines].join('\n'),
    evidence: [...new Set([...(telling ? [telling] : []), ...lines.slice(-2)])],
  };
}

async function podOf(api: KubeApi, { namespace, pod, workload }: Input, signal: AbortSignal): Promise<Pod> {
  if (pod !== undefined) return api.get('Pod', namespace, pod, signal);
  if (workload === undefined) throw notSentError('give a `pod` or a `workload`');
  const target = await findWorkload(api, namespace, workload, signal);
  const { items } = await api.list('Pod', namespace, { labelSelector: selectorOf(target), most: 500 }, signal);
  const started = items.filter((each) =>
    statusesOf(each).some(({ state, lastState }) => !state?.waiting || lastState?.terminated),
  );
  const chosen = started.find((each) => !isReady(each)) ?? started[0] ?? items[0];
  if (!chosen) throw notSentError(`${target.title} has no pods`);
  return chosen;
}
