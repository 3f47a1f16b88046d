import type { Clock } from '../../base/clock.js';
import type { Log } from '../../base/log.js';
import type { Masker } from '../../base/masker.js';
import { messageOf } from '../../base/text.js';
import type { Executor } from '../../engine/executor.js';

export interface Health {
  /** `unknown` until the first connection is tried. */
  state: 'unknown' | 'up' | 'down';
  /** For a person. When it is down: the cause and the cure. */
  detail: string;
  /** When this was learned, in milliseconds since the epoch. */
  at: number | null;
}

/** An executor whose agents live behind a gateway. */
export interface RemoteExecutor extends Executor {
  /** Connects and signs in now, asking no agent. It never rejects. */
  probe(): Promise<Health>;
  /** What the last connection showed. */
  health(): Health;
  close(): Promise<void>;
}

export interface RemoteDeps {
  clock: Clock;
  log: Log;
  masker: Masker;
}

export interface RemoteConfig {
  url: string;
  token?: string;
  max_concurrency: number;
}

export function isRemote(executor: Executor): executor is RemoteExecutor {
  return 'probe' in executor && 'health' in executor;
}

/** Keeps a gateway's last known state, and logs only its changes. */
export class HealthRecord {
  current: Health = { state: 'unknown', detail: 'not used yet', at: null };

  constructor(private readonly deps: RemoteDeps) {}

  up(detail: string): void {
    if (this.current.state === 'down') this.deps.log.info(detail);
    this.current = { state: 'up', detail, at: this.deps.clock.now() };
  }

  down(error: unknown): void {
    const detail = this.deps.masker.text(messageOf(error));
    if (detail !== this.current.detail) this.deps.log.warn(detail);
    this.current = { state: 'down', detail, at: this.deps.clock.now() };
  }
}
