import type { Clock } from '../base/clock.js';
import type { Log } from '../base/log.js';
import type { Config } from '../config/types.js';
import { InProcessQueue } from './in-process.js';
import type { Queue } from './queue.js';

export function openQueue(config: Config, clock: Clock, log: Log): Promise<Queue> {
  return Promise.resolve(new InProcessQueue(config.runs.max_concurrency, clock, log));
}
