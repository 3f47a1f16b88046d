import type { Pipeline } from './types.js';
import { allEntries } from './walk.js';

/** Some `on_abort` of the pipeline names this `notifications` entry. */
export function namesOnAbort({ steps }: Pipeline, name: string): boolean {
  return [...allEntries(steps)].some(
    (entry) => ('gate' in entry && entry.gate?.on_abort === name) || ('on_abort' in entry && entry.on_abort === name),
  );
}

/** Its aborts send the config's entry of this name. */
export function claimsConfigEntry(pipeline: Pipeline, name: string): boolean {
  return !pipeline.notifications.has(name) && namesOnAbort(pipeline, name);
}
