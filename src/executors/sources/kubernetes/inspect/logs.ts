// Which logs are read, and reading them. However large the namespace, they are few.
import { Slots } from '../../../../base/slots.js';
import { ApiError, type KubeApi } from '../api.js';
import { isLive, isReady, mainContainerOf } from '../objects.js';
import { type LogRequest, readLog } from '../pod-log.js';
import type { Problem } from './problem.js';
import type { Scene } from './scene.js';
import { keyOf, type Workload } from './workloads.js';

const MOST_OF_FAILING = 12;
const MOST_IN_ALL = 48;
const AT_ONCE = 16;
const LINES = 100;
const RECENT_SECONDS = 300;

export interface Log {
  workload: Workload;
  request: LogRequest;
  /** What it was read to explain. Missing for a workload that looks well. */
  problem?: Problem;
  lines: string[];
  error?: unknown;
}

/** A log for each workload that fails, and then one of each of `others` that looks well. `problems` come in order of rank. */
export function chooseLogs(scene: Scene, problems: Problem[], others: Workload[]): Log[] {
  const { workloadsByKey } = scene;
  const failing = problems.flatMap((problem) => {
    const workload = workloadsByKey.get(keyOf(problem));
    return workload && problem.log ? { workload, request: problem.log, problem, lines: [] } : [];
  });
  const well = others.flatMap((workload) => {
    const pod = workload.pods.find((each) => isLive(each) && isReady(each));
    if (!pod || failing.some((log) => log.workload === workload)) return [];
    return {
      workload,
      request: { pod, container: mainContainerOf(pod), previous: false, sinceSeconds: RECENT_SECONDS },
      lines: [],
    };
  });
  return [...failing.slice(0, MOST_OF_FAILING), ...well].slice(0, MOST_IN_ALL);
}

/** Those that changed last come first, then those that most others call. */
export function likeliestFirst({ workloads, rollouts, callers, servicesOf }: Scene): Workload[] {
  const changedAt = (workload: Workload): number => rollouts.get(workload)?.at ?? 0;
  const calls = (workload: Workload): number =>
    (servicesOf.get(workload) ?? []).reduce((sum, { metadata }) => sum + (callers.get(metadata.name)?.length ?? 0), 0);
  return workloads.toSorted((a, b) => changedAt(b) - changedAt(a) || calls(b) - calls(a));
}

/** Fills in each one's lines, or its error. */
export async function readLogs(api: KubeApi, scene: Scene, logs: Log[], signal: AbortSignal): Promise<void> {
  const slots = new Slots(AT_ONCE);
  const linesOf = (request: LogRequest): Promise<string[]> => {
    const { pod, ...query } = request;
    return scene.once(JSON.stringify([pod.metadata.name, query]), signal, (shared) =>
      readLog(api, request, LINES, shared),
    );
  };
  const read = async (log: Log): Promise<void> => {
    const release = await slots.acquire();
    try {
      log.lines = await linesOf(log.request).catch((error: unknown) => {
        // There may have been no run before this one, or its log may be gone.
        if (!log.request.previous || !isAbsent(error)) throw error;
        return linesOf({ ...log.request, previous: false });
      });
    } catch (error) {
      if (!isAbsent(error)) log.error = error;
    } finally {
      release();
    }
  };
  await Promise.all(logs.map(read));
}

/** The container has not started, or the pod has gone. */
function isAbsent(error: unknown): boolean {
  return error instanceof ApiError && (error.status === 400 || error.status === 404);
}
