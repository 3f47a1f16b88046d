import { isoTime } from '../../base/text.js';
import { type Health, isRemote } from '../../executors/index.js';
import type { Messaging } from '../../notify/start.js';
import type { DatabaseStatus } from '../../worker/database-health.js';
import { countLines } from '../../store/queries/lines.js';
import { countHeld } from '../../incidents/pause.js';
import { readSetting } from '../../store/queries/settings.js';
import { StoreUnavailable } from '../../store/store.js';
import type { HttpDeps } from './endpoint.js';

export interface Status {
  database: DatabaseStatus;
  paused: { by: string; at: string; reason?: string } | null;
  /** `running` counts this replica's. `waiting_for` counts those in each line, queued or not. `held` is by a pause. */
  runs: { queued: number; running: number; held: number; waiting_for: Record<string, number> };
  pipelines: { count: number; loaded_at: string; problem: string | null; warnings: string[] };
  /** The other replicas that serve other pipelines than this one, and which those are. */
  disagreeing_replicas: { host: string; started_at: string; pipelines: string[] }[];
  messaging: Awaited<ReturnType<Messaging['health']>>;
  executors: Record<string, Omit<Health, 'state'> & { state: Health['state'] | 'hanging' }>;
}

export async function statusOf(deps: HttpDeps): Promise<Status> {
  const { service, catalog, worker, messaging, executors } = deps;
  const [database, paused, lines, disagreements, messagingHealth] = await Promise.all([
    deps.database.check(),
    readSetting(service.store, 'paused').catch(unlessDown),
    countLines(service.store, {}).catch(unlessDown),
    catalog.disagreements().catch(unlessDown),
    messaging.health(),
  ]);
  const held = paused && (await countHeld(service.store).catch(unlessDown));
  const remote = [...executors].flatMap(([name, executor]) =>
    isRemote(executor) ? [[name, executor.health()] as const] : [],
  );
  const at = service.clock.now();
  const hanging = [...worker.hangs.current()].map(
    ([name, detail]) => [name, { state: 'hanging' as const, detail, at }] as const,
  );
  return service.masker.value({
    database,
    paused: paused && { ...paused, at: isoTime(paused.at) },
    runs: {
      queued: Math.max(0, service.backlog.size),
      running: worker.busy,
      held: held ?? 0,
      waiting_for: Object.fromEntries((lines ?? []).map(({ line, count }) => [line, count])),
    },
    pipelines: {
      count: catalog.all().length,
      loaded_at: isoTime(catalog.loadedAt),
      problem: catalog.problem,
      warnings: catalog.warnings,
    },
    disagreeing_replicas: (disagreements ?? []).map(({ replica, pipelines }) => ({
      host: replica.host,
      started_at: isoTime(replica.started_at),
      pipelines,
    })),
    messaging: messagingHealth,
    executors: { ...Object.fromEntries(remote), ...Object.fromEntries(hanging) },
  });
}

/** Null while the database is down, so that the status still answers when it is needed most. */
function unlessDown(error: unknown): null {
  if (error instanceof StoreUnavailable) return null;
  throw error;
}
