// Jobs that failed, and CronJobs that do not start theirs.
import { conditionOf, lastSeen, type Objects, said, timeOf } from '../../objects.js';
import { blame, type Problem, WEIGHT } from '../problem.js';
import { LATELY, type Scene } from '../scene.js';
import { isBatch, type Workload } from '../workloads.js';

type Job = Objects['Job'];

/** The Jobs since the last one that completed, newest first, up to the first that failed. */
export function currentJobs({ controllers }: Workload): Job[] {
  const jobs = controllers.filter(({ kind }) => kind === 'Job') as Job[];
  const ended = jobs.findIndex((job) => hasEnded(job, 'Complete') || hasEnded(job, 'Failed'));
  return jobs.slice(0, ended === -1 ? undefined : ended + 1).filter((job) => !hasEnded(job, 'Complete'));
}

function hasEnded(job: Job, how: string): boolean {
  return conditionOf(job, how)?.status === 'True';
}

export function checkJobs(scene: Scene): Problem[] {
  return scene.workloads.filter(isBatch).flatMap((workload) => {
    const failed = currentJobs(workload).find((job) => hasEnded(job, 'Failed'));
    const failure = failed && conditionOf(failed, 'Failed');
    if (failure) {
      const cause = workload.kind === 'Job' ? 'it has failed' : `its last Job, ${failed.metadata.name}, has failed`;
      // Its pods say more, unless the deadline ended them.
      const weight = failure.reason === 'DeadlineExceeded' ? WEIGHT.failing + 6 : WEIGHT.failing;
      const since = timeOf(failure.lastTransitionTime);
      return blame(workload, { cause, evidence: said(failure), weight, since, isSymptom: true });
    }
    if (workload.kind === 'CronJob' && (workload.object as Objects['CronJob'] | undefined)?.spec?.suspend) {
      const since = timeOf(workload.object?.metadata.creationTimestamp);
      return blame(workload, { cause: 'it is suspended', evidence: 'spec.suspend: true', weight: WEIGHT.minor, since });
    }
    const missed = (workload.object ? scene.eventsOf('CronJob', workload.object) : []).find(
      (event) => event.type === 'Warning' && event.reason !== 'FailedCreate' && scene.now - lastSeen(event) < LATELY,
    );
    return missed
      ? blame(workload, { cause: 'it misses its schedule', evidence: said(missed), weight: WEIGHT.suspect })
      : [];
  });
}
