import type { Alert, Labels } from '../alerts/alert.js';
import type { Clock } from '../base/clock.js';
import type { Log } from '../base/log.js';
import type { Masker } from '../base/masker.js';
import type { WakeUp } from '../base/repeat.js';
import type { Env } from '../base/variables.js';
import type { Config } from '../config/types.js';
import type { Pipeline } from '../pipeline/types.js';
import type { Queue } from './runs/queue.js';
import type { Db, Store } from '../store/store.js';
import type { Run } from '../store/tables.js';
import type { Alertmanager } from './alertmanager/client.js';
import type { AuditLog } from './audit/audit-log.js';
import type { Notifier } from './events.js';
import type { Pauses } from './maintenance/pauses.js';
import type { Groups } from './people.js';
import type { Spending } from './totals/spending.js';
import type { Watcher } from './watcher.js';

/** The pipelines that this replica serves now. */
export interface Pipelines {
  named(name: string): Pipeline | undefined;
  route(labels: Labels): Pipeline | null;
  /** Any that was ever served. Rejects if it no longer loads. */
  version(name: string, sha256: string): Promise<Pipeline>;
  /** The version that a run is to use. With `later` this replica should leave the run for now; null if none loads. */
  forRun(db: Db, run: Run): Promise<Pipeline | 'later' | null>;
}

/** What the use cases work with. app.ts makes the one. */
export interface Service {
  config: Config;
  /** Where a pipeline's `${VAR}` is looked up. */
  env: Env;
  clock: Clock;
  log: Log;
  store: Store;
  queue: Queue;
  pipelines: Pipelines;
  notifier: Notifier;
  watcher: Watcher;
  masker: Masker;
  /** Null without `alertmanager.url`. */
  alertmanager: Alertmanager | null;
  /** An alert as it may be stored: secrets masked and `redact` applied. */
  redactAlert(alert: Alert): Alert;
  /** Queued runs. Counting them for each alert would cost too much, so the sweep keeps this true. */
  backlog: { size: number };
  /** Those that have any mark, so that the runs of the others ask for none. The sweep adds other replicas'. */
  markedPipelines: Set<string>;
  /** Make this replica poll at once for what has just been stored: a running run's decision, a `check_at`, a question. */
  wakeUps: { decisions: WakeUp; alertChecks: WakeUp; questions: WakeUp };
  pauses: Pauses;
  groups: Groups;
  spending: Spending;
  audit: AuditLog;
}
