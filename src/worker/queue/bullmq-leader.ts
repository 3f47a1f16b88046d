// A leader's task is a job that never ends: the replica that holds its lock leads.
import { type Job, Queue, Worker } from 'bullmq';
import { newId } from '../../base/ids.js';
import type { Backend } from './bullmq-backend.js';
import { LockWatch, NO_EXPIRY_MS, OWN_LOCKING, RENEW_MS } from './bullmq-locks.js';
import type { LeaderTask } from '../../incidents/runs/queue.js';

const LOCK_MS = 5000;
const TRY_EVERY_MS = 500;

/** Does the task whenever this replica can get it, until `stopping` aborts or the task is over. */
export async function contendFor(
  backend: Backend,
  name: string,
  task: LeaderTask,
  stopping: AbortSignal,
): Promise<void> {
  const { connection, factory } = backend;
  const jobName = `duty-${name}`;
  const queue = new Queue(jobName, { connection, skipMetasUpdate: true }, factory);
  const worker = new Worker(jobName, null, { connection, ...OWN_LOCKING }, factory);
  const lock = new LockWatch(backend, worker, LOCK_MS);
  const over = new AbortController();
  await backend.repeat(TRY_EVERY_MS, AbortSignal.any([stopping, over.signal]), async () => {
    const state = await queue.getJobState(jobName);
    if (state === 'unknown') await queue.add(jobName, {}, { jobId: jobName });
    if (state === 'active' && (await lock.reclaim()).length === 0) return;
    const token = newId();
    const job = (await worker.getNextJob(token, { block: false })) as Job | undefined;
    if (job && (await lead(backend, job, token, task, stopping))) over.abort();
  });
}

/** Resolves to false if another replica took over. */
async function lead(
  backend: Backend,
  job: Job,
  token: string,
  task: LeaderTask,
  stopping: AbortSignal,
): Promise<boolean> {
  const [lostLock, returned] = [new AbortController(), new AbortController()];
  const renewing = backend.repeat(RENEW_MS, returned.signal, async () => {
    if (!(await job.extendLock(token, NO_EXPIRY_MS))) lostLock.abort();
  });
  try {
    await task(AbortSignal.any([stopping, lostLock.signal]));
  } finally {
    returned.abort();
    await renewing;
  }
  if (lostLock.signal.aborted) return false;
  await job.moveToWait(token);
  return true;
}
