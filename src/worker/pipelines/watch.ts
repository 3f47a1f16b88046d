import { type Clock, sleep } from '../../base/clock.js';
import { keyOf } from '../../base/hash.js';
import { messageOf } from '../../base/text.js';
import type { Config } from '../../config/types.js';
import type { Service } from '../../incidents/service.js';
import { readPipelineFiles } from '../../pipeline/load.js';
import { readSharedFiles } from '../../pipeline/shared/files.js';
import { StoreUnavailable } from '../../store/store.js';
import type { Catalog } from './catalog.js';
import { reloadUnasked } from './reload.js';

const LOOK_EVERY_MS = 500;
/** Looking may take up to a hundredth of the time. */
const REST_FACTOR = 100;

type Folders = Pick<Config, 'pipelines_dir' | 'steps_dir'>;

export function filesKey({ pipelines_dir, steps_dir }: Folders): string {
  try {
    return keyOf([readPipelineFiles(pipelines_dir), readSharedFiles(steps_dir)]);
  } catch (error) {
    return messageOf(error);
  }
}

/**
 * Reloads when the files differ from `loaded`. It reads them, since file events miss a ConfigMap's symlink swap and
 * most network mounts, and waits until two looks agree, since half a pipeline may well be valid.
 */
export async function watchPipelines(
  deps: { catalog: Catalog; service: Service },
  { folders, loaded, clock, signal }: { folders: Folders; loaded: string; clock: Clock; signal: AbortSignal },
): Promise<void> {
  const { catalog } = deps;
  let seen = loaded;
  let took = 0;
  let { problem } = catalog;
  for (;;) {
    await sleep(clock, seen === loaded ? Math.max(LOOK_EVERY_MS, took * REST_FACTOR) : LOOK_EVERY_MS, signal);
    if (signal.aborted) return;
    const [before, began] = [seen, clock.monotonic()];
    seen = filesKey(folders);
    took = Math.min(clock.monotonic() - began, LOOK_EVERY_MS / 10);
    // Someone's reload may have met a fault that came and went between two looks.
    if ((seen === loaded && catalog.problem === problem) || seen !== before) continue;
    // The catalog reports a bad set. Only a good one that could not be stored is worth another try.
    const error = await reloadUnasked(deps, 'file').catch((thrown: unknown) => thrown);
    if (!(error instanceof StoreUnavailable)) [loaded, problem] = [seen, catalog.problem];
  }
}
