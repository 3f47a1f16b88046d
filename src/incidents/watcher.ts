import type { Body } from '../alerts/body.js';
import type { Observer, RunInput } from '../engine/host.js';
import type { Pipeline } from '../pipeline/types.js';
import type { Run } from '../store/tables.js';

/** Hears of what has happened, for metrics and traces. It changes nothing and never throws. */
export interface Watcher {
  webhookAnswered(status: number, seconds: number): void;
  /** `ignored` counts the alerts that fit the config's `ignore`. */
  bodyTaken(body: Body, ignored: number, decisions: string[]): void;
  pipelineLoaded(pipeline: Pipeline): void;
  passBegan(pipeline: Pipeline, input: RunInput): Observer;
  runEnded(run: Run): void;
}
