import type { Labels } from '../../alerts/alert.js';
import type { Clock } from '../../base/clock.js';
import type { Log } from '../../base/log.js';
import { messageOf, plural } from '../../base/text.js';
import { loadPipelines, readPipelineFiles } from '../../pipeline/load.js';
import { createRouter } from '../../pipeline/route.js';
import { packVersion } from '../../pipeline/shared/version.js';
import type { Pipeline } from '../../pipeline/types.js';
import { pipelineVersions, readSetting, savePipelineVersions } from '../../store/queries/settings.js';
import type { Db, Store } from '../../store/store.js';
import type { PipelineVersion, Replica, Run } from '../../store/tables.js';
import { LoadError } from '../../base/yaml/index.js';
import { differingNames, type Replicas, type ServedSet, setOf } from './replicas.js';
import type { Pipelines } from '../../incidents/service.js';

interface CatalogDeps {
  dir: string;
  options: Parameters<typeof loadPipelines>[1];
  store: Store;
  replicas: Replicas;
  clock: Clock;
  log: Log;
  /** Called with each pipeline before it is first used. */
  prepare: (pipeline: Pipeline) => void;
  /** What a set lacks in this config and environment. */
  warningsOf: (pipelines: Pipeline[]) => string[];
}

/** Another replica, and the names of the pipelines that it serves in another version, or that only one of the two has. */
export interface Disagreement {
  replica: Replica;
  pipelines: string[];
}

const MOST_OLD_VERSIONS = 100;

class MissingVersion extends Error {}

/** This replica's last good set of pipelines, and the other versions that its runs use. */
export class Catalog implements Pipelines {
  /** Why the files on disk are not the ones that are serving. */
  problem: string | null = null;
  /** What the serving set lacks, and will fail on when its alert comes. */
  warnings: string[] = [];
  loadedAt = 0;
  private byName = new Map<string, Pipeline>();
  private router = createRouter([]);
  private set: ServedSet = { set_id: '', versions: [] };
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
      if (!(await this.inTurn(() => this.serveStored()).catch(() => false))) throw error;
      this.report('start');
    }
  }

  /** Rejects with the problems of a bad set, and then leaves the last good one serving. */
  reload(by: string): Promise<Pipeline[]> {
    return this.inTurn(async () => {
      const { dir, options, log } = this.deps;
      try {
        const pipelines = loadPipelines(readPipelineFiles(dir), options);
        await this.save(pipelines);
        this.serve(pipelines);
        this.problem = null;
        log.info(`loaded ${plural(pipelines.length, 'pipeline')}`, { by });
        return pipelines;
      } catch (error) {
        this.problem = messageOf(error);
        if (this.set.set_id) this.report(by);
        throw error;
      }
    });
  }

  leave(): Promise<void> {
    return this.inTurn(() => this.deps.replicas.leave());
  }

  heartbeat(): Promise<void> {
    return this.inTurn(() => this.deps.replicas.heartbeat(this.set));
  }

  async disagreements(db: Db = this.deps.store): Promise<Disagreement[]> {
    return (await this.deps.replicas.disagreeing(db, this.set)).map((replica) => ({
      replica,
      pipelines: differingNames(this.all(), replica.versions).sort(),
    }));
  }

  async forRun(db: Db, { pipeline: name, pipeline_sha256: sha256, status }: Run): Promise<Pipeline | 'later' | null> {
    const own = this.named(name);
    if (own?.sha256 === sha256) return own;
    const others = (await this.disagreements(db)).flatMap((each) =>
      each.pipelines.includes(name) ? each.replica : [],
    );
    if (own && status === 'queued') {
      // It was mended while the run stood in the queue. Where replicas disagree, this one's may be the old file.
      if (others.length === 0) return own;
      if (!others.some((replica) => this.deps.replicas.isKnownAlive(replica))) return 'later';
    }
    try {
      return await this.version(name, sha256, db);
    } catch (error) {
      if (!(error instanceof LoadError || error instanceof MissingVersion)) throw error;
      // In a rolling deploy, a version may need an agent or a plugin that only the other config has.
      return others.some(({ versions }) => versions.some((version) => version.sha256 === sha256)) ? 'later' : null;
    }
  }

  async version(name: string, sha256: string, db: Db = this.deps.store): Promise<Pipeline> {
    const current = this.named(name);
    if (current?.sha256 === sha256) return current;
    const key = `${sha256}/${name}`;
    const pipeline = this.oldVersions.get(key) ?? (await this.stored(db, [{ name, sha256 }]))[0];
    if (!pipeline) throw new MissingVersion(`version ${sha256} of ${name} is not stored`);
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

  private async serveStored(): Promise<boolean> {
    const { store } = this.deps;
    const set = await readSetting(store, 'pipelines');
    if (set) this.serve(await this.stored(store, set.versions));
    return set !== null;
  }

  private serve(pipelines: Pipeline[]): void {
    const set = setOf(pipelines);
    pipelines.forEach(this.deps.prepare);
    this.byName = new Map(pipelines.map((pipeline) => [pipeline.name, pipeline]));
    this.router = createRouter(pipelines);
    if (set.set_id !== this.set.set_id) {
      this.warnings = this.deps.warningsOf(pipelines);
      for (const warning of this.warnings) this.deps.log.warn(warning);
    }
    this.set = set;
    this.loadedAt = this.deps.clock.now();
  }

  /** Any replica may have to go on with a run of theirs. */
  private save(pipelines: Pipeline[]): Promise<void> {
    const rows = pipelines.map(({ name, sha256, file, source, shared }) => ({
      name,
      sha256,
      path: file ?? name,
      text: packVersion({ source, shared }),
    }));
    return this.deps.store.write(async (tx) => {
      await savePipelineVersions(tx, rows);
      await this.deps.replicas.announce(tx, setOf(pipelines));
    });
  }

  private async stored(db: Db, versions: PipelineVersion[]): Promise<Pipeline[]> {
    const wanted = new Map(versions.map(({ name, sha256 }) => [name, sha256]));
    const rows = await pipelineVersions(db, { hashes: [...wanted.values()] });
    const files = rows.filter(({ name, sha256 }) => wanted.get(name) === sha256);
    return loadPipelines(files, { ...this.deps.options, isStored: true });
  }
}
