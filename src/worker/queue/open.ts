import type { Clock } from '../../base/clock.js';
import type { Log } from '../../base/log.js';
import type { Config } from '../../config/types.js';
import { sqlitePath } from '../../store/open.js';
import { InProcessQueue } from './in-process.js';
import type { Queue } from '../../incidents/runs/queue.js';

export async function openQueue({ database, runs, network }: Config, clock: Clock, log: Log): Promise<Queue> {
  if (sqlitePath(database.url) !== null) return new InProcessQueue(runs.max_concurrency, clock, log);
  return (await import('./bullmq.js')).openBullQueue(database.url, network.trust, runs.max_concurrency, clock, log);
}
