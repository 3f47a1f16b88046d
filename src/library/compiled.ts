import { serialize } from 'node:v8';
import { mapStrings } from '../base/values.js';
import { compilePipeline } from '../pipeline/compile/index.js';
import { readSharedFiles } from '../pipeline/shared/files.js';
import type { LoadOptions, Pipeline } from '../pipeline/types.js';

const MOST_KEPT = 64;

// Keyed by content, so a definition that was changed since its last run is compiled afresh.
const kept = new Map<string, Pipeline>();

export function compiled(definition: object, options: LoadOptions): Pipeline {
  const key = cacheKey([definition, options, options.stepsDir && readSharedFiles(options.stepsDir)]);
  if (key === null) return compilePipeline(definition, options);
  const pipeline = kept.get(key) ?? compilePipeline(definition, options);
  // The map's order is that of last use.
  kept.delete(key);
  kept.set(key, pipeline);
  const [oldest = key] = kept.keys();
  if (kept.size > MOST_KEPT) kept.delete(oldest);
  // Executors and results hold on to these, and one run's changes must not reach the next.
  return { ...pipeline, vars: mapStrings(pipeline.vars, String) };
}

/** Not JSON, which spells NaN like null and leaves functions out. Null for what is not data at all. */
function cacheKey(value: unknown): string | null {
  try {
    return serialize(value).toString('latin1');
  } catch {
    return null;
  }
}
