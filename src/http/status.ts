import { isoTime } from '../base/text.js';
import { type Health, isRemote } from '../executors/index.js';
import type { Messaging } from '../notify/start.js';
import { readSetting } from '../store/settings.js';
import type { Parts } from './endpoint.js';

export interface Status {
  paused: { by: string; at: string } | null;
  /** `running` counts this replica's. */
  runs: { queued: number; running: number };
  pipelines: { count: number; loaded_at: string; problem: string | null };
  /** The other replicas that serve other pipelines than this one, and which those are. */
  disagreeing_replicas: { host: string; started_at: string; pipelines: string[] }[];
  messaging: Awaited<ReturnType<Messaging['health']>>;
  executors: Record<string, Health>;
}

export async function statusOf({ service, catalog, worker, messaging, executors }: Parts): Promise<Status> {
  const paused = await readSetting(service.store, 'paused');
  const remote = [...executors].flatMap(([name, executor]) =>
    isRemote(executor) ? [[name, executor.health()] as const] : [],
  );
  return service.masker.value({
    paused: paused && { by: paused.by, at: isoTime(paused.at) },
    runs: { queued: Math.max(0, service.backlog.size), running: worker.busy },
    pipelines: { count: catalog.all().length, loaded_at: isoTime(catalog.loadedAt), problem: catalog.problem },
    disagreeing_replicas: (await catalog.disagreements()).map(({ replica, pipelines }) => ({
      host: replica.host,
      started_at: isoTime(replica.started_at),
      pipelines,
    })),
    messaging: await messaging.health(),
    executors: Object.fromEntries(remote),
  });
}
