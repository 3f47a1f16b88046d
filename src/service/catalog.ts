import type { Labels } from '../alerts/alert.js';
import type { Clock } from '../base/clock.js';
import { keyOf } from '../base/hash.js';
import type { Log } from '../base/log.js';
import { messageOf, plural } from '../base/text.js';
import { loadPipelines, readPipelineFiles } from '../pipeline/load.js';
import { createRouter } from '../pipeline/route.js';
import type { Pipeline } from '../pipeline/types.js';
import { pipelineVersions, readSetting, savePipelineVersions, writeSetting } from '../store/settings.js';
import { type Store, StoreUnavailable } from '../store/store.js';
import type { Pipelines } from './service.js';

interface CatalogDeps {
  dir: string;
  options: Parameters<typeof loadPipelines>[1];
  store: Store;
  clock: Clock;
  log: Log;
  /** Called with each pipeline before it is first used. */
  prepare: (pipeline: Pipeline) => void;
  onServing: (pipelines: Pipeline[]) => void;
}

interface Version {
  name: string;
  sha256: string;
}

const MOST_OLD_VERSIONS = 100;

/** The last good set of pipelines, which all replicas share through the store, and older versions that runs began on. */
export class Catalog implements Pipelines {
  /** Why the files on disk are not the ones that are serving. */
  problem: string | null = null;
  loadedAt = 0;
  private byName = new Map<string, Pipeline>();
  private router = createRouter([]);
  private setId: string | null = null;
  private readonly oldVersions = new Map<string, Pipeline>();
  /** One change at a time, so that an older set cannot land after a newer one. */
  private turn: Promise<unknown> = Promise.resolve();

  constructor(private readonly deps: CatalogDeps) {}

  all(): Pipeline[] {
    return [...this.byName.values()];
  }

  named(name: string): Pipeline | undefined {
    return this.byName.get(name);
  }

  route(labels: Labels): Pipeline | null {
    return this.router(labels);
  }

  /** Loads the files, or else the stored set; fails if there is neither. */
  async start(): Promise<void> {
    try {
      await this.reload('start');
    } catch (error) {
      if (!(await this.follow().catch(() => false))) throw error;
      this.report('start');
    }
  }

  /** Rejects with the problems of a bad set, and then leaves the last good one serving. */
  reload(by: string): Promise<Pipeline[]> {
    return this.inTurn(async () => {
      const { dir, options, log } = this.deps;
      try {
        const pipelines = loadPipelines(readPipelineFiles(dir), options);
        this.serve(pipelines, await this.save(pipelines, by));
        this.problem = null;
        log.info(`loaded ${plural(pipelines.length, 'pipeline')}`, { by });
        return pipelines;
      } catch (error) {
        this.problem = messageOf(error);
        if (this.setId !== null) this.report(by);
        throw error;
      }
    });
  }

  /** Takes up the stored set if another replica has replaced it. Resolves to whether it did. */
  follow(): Promise<boolean> {
    return this.inTurn(async () => {
      const { store } = this.deps;
      const loaded = await readSetting(store, 'pipelines_loaded');
      if (!loaded || loaded.id === this.setId) return false;
      try {
        this.serve(await this.stored((await readSetting(store, 'pipelines'))?.versions ?? []), loaded.id);
        return true;
      } catch (error) {
        if (error instanceof StoreUnavailable) throw error;
        // Trying again would only fail again.
        this.setId = loaded.id;
        this.problem = `the stored pipelines do not load here:\n${messageOf(error)}`;
        this.deps.log.error(this.problem);
        return false;
      }
    });
  }

  async version(name: string, sha256: string): Promise<Pipeline> {
    const current = this.named(name);
    if (current?.sha256 === sha256) return current;
    const key = `${sha256}/${name}`;
    const pipeline = this.oldVersions.get(key) ?? (await this.stored([{ name, sha256 }]))[0];
    if (!pipeline) throw new Error(`version ${sha256} of ${name} is not stored`);
    if (this.oldVersions.size >= MOST_OLD_VERSIONS) this.oldVersions.clear();
    this.oldVersions.set(key, pipeline);
    this.deps.prepare(pipeline);
    return pipeline;
  }

  private report(by: string): void {
    this.deps.log.error(`the pipelines did not load, so the last good set stays:\n${this.problem ?? ''}`, { by });
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    return (this.turn = this.turn.then(work, work));
  }

  private serve(pipelines: Pipeline[], setId: string): void {
    pipelines.forEach(this.deps.prepare);
    this.byName = new Map(pipelines.map((pipeline) => [pipeline.name, pipeline]));
    this.router = createRouter(pipelines);
    if (setId !== this.setId) this.deps.onServing(pipelines);
    this.setId = setId;
    this.loadedAt = this.deps.clock.now();
  }

  private async save(pipelines: Pipeline[], by: string): Promise<string> {
    const versions = pipelines.map(({ name, sha256 }) => ({ name, sha256 }));
    const rows = pipelines.map(({ name, sha256, file, source }) => ({
      name,
      sha256,
      path: file ?? name,
      text: source,
    }));
    const id = keyOf(versions);
    await this.deps.store.write(async (tx) => {
      await writeSetting(tx, 'pipelines_loaded', { id, by, at: this.deps.clock.now() });
      await writeSetting(tx, 'pipelines', { versions });
      await savePipelineVersions(tx, rows);
    });
    return id;
  }

  private async stored(versions: Version[]): Promise<Pipeline[]> {
    const wanted = new Map(versions.map(({ name, sha256 }) => [name, sha256]));
    const rows = await pipelineVersions(this.deps.store, { hashes: [...wanted.values()] });
    const files = rows.filter(({ name, sha256 }) => wanted.get(name) === sha256);
    return loadPipelines(files, this.deps.options);
  }
}
