import type { Clock } from '../../base/clock.js';
import type { Network } from '../../base/connections.js';
import type { Log } from '../../base/log.js';
import type { Masker } from '../../base/masker.js';
import { messageOf } from '../../base/text.js';
import type { Executor } from '../../engine/executor.js';

export interface Health {
  /** `unknown` until a connection is tried, and again once one is lost. */
  state: 'unknown' | 'up' | 'down';
  /** For a person. When it is down: the cause and the cure. */
  detail: string;
  /** When this was learned, in milliseconds since the epoch. */
  at: number | null;
}

/** An executor whose agents live behind a gateway. */
export interface RemoteExecutor extends Executor {
  /** Connects and signs in now, asking no agent. It never rejects. `setsModel` also checks the right to do that. */
  probe(needs?: { setsModel?: boolean }): Promise<Health>;
  /** What the last connection showed. */
  health(): Health;
  close(): Promise<void>;
}

export interface RemoteDeps {
  clock: Clock;
  log: Log;
  masker: Masker;
  network: Network;
}

export interface RemoteConfig {
  url: string;
  token?: string;
  max_concurrency: number;
  read_only_agents?: string[];
  allow_plaintext?: boolean;
}

export function isRemote(executor: Executor): executor is RemoteExecutor {
  return 'probe' in executor && 'health' in executor;
}

/** Keeps a gateway's last known state, and logs only its changes. */
export class HealthRecord {
  current: Health = { state: 'unknown', detail: 'not used yet', at: null };

  constructor(private readonly deps: RemoteDeps) {}

  /** The state once a trial connection has been made, and closed again, or has failed. */
  async after(dial: Promise<{ close(): void }>): Promise<Health> {
    const [dialled] = await Promise.allSettled([dial]);
    if (dialled.status === 'fulfilled') dialled.value.close();
    return this.current;
  }

  up(detail: string): void {
    if (this.current.state === 'down') this.deps.log.info(detail);
    this.current = { state: 'up', detail, at: this.deps.clock.now() };
  }

  /** One lost socket does not show that the gateway is down, but it is no longer known to be up. */
  lost(label: string, reason: string): void {
    const detail = this.deps.masker.text(`the connection to ${label} was lost: ${reason}`);
    this.current = { state: 'unknown', detail, at: this.deps.clock.now() };
  }

  down(error: unknown): void {
    const detail = this.deps.masker.text(messageOf(error));
    if (detail !== this.current.detail) this.deps.log.warn(detail);
    this.current = { state: 'down', detail, at: this.deps.clock.now() };
  }
}
