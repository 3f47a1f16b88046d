// The database's past runs, read beside a running service.
import { systemClock } from '../../base/clock.js';
import { messageOf } from '../../base/text.js';
import type { Config } from '../../config/types.js';
import { type Standing, standingOf, type StandingQuestion } from '../../engine/trust/standing.js';
import { latestMarks } from '../../incidents/marks/track-record.js';
import { loadPipelines } from '../../pipeline/load.js';
import type { LoadOptions, Pipeline } from '../../pipeline/types.js';
import { refuseNewerSchema, versionOf } from '../../store/migrate.js';
import { recordings } from '../../store/migrations/012-recordings.js';
import { openReader } from '../../store/open.js';
import { verdictsOfRuns } from '../../store/queries/marks.js';
import { findRecorded, type ListedRun, runsBefore, schemaVersions } from '../../store/queries/past-runs.js';
import { pipelineVersions } from '../../store/queries/settings.js';
import type { Reader } from '../../store/store.js';
import type { MarkedVerdict } from '../../store/mark-tables.js';
import { prove, type ProvenRun } from './replay-run.js';

export interface Selection {
  /** Milliseconds since the epoch. */
  since?: number;
  limit?: number;
}

const PAGE = 200;
/** Sorts after every id. */
const NEWEST = '~';
const NO_RECORDING = 'it has no recording: an earlier version of tocsin stored it';

export class Archive {
  private readonly versions = new Map<string, Promise<Pipeline>>();
  private readonly standings = new Map<string, Standing>();

  private constructor(
    readonly db: Reader,
    private readonly hasRecordings: boolean,
    private readonly names: LoadOptions,
  ) {}

  static async open({ database, network }: Config, names: LoadOptions): Promise<Archive> {
    const db = await openReader(database.url, network.trust);
    const { length: version } = await schemaVersions(db, {});
    refuseNewerSchema(version);
    // The config may since have lost an agent or a notification that an old version names.
    const { agents, notifications, ...lasting } = names;
    return new Archive(db, version >= versionOf(recordings), { ...lasting, isStored: true });
  }

  /** The pipeline's ended runs, the latest first. */
  async *runsOf(pipeline: string, { since = 0, limit = Infinity }: Selection): AsyncGenerator<ListedRun> {
    for (let before: string | undefined = NEWEST; before;) {
      const page: ListedRun[] = await runsBefore(this.db, { pipeline, before, limit: PAGE });
      for (const run of page) {
        if (run.created_at < since || limit === 0) return;
        if (run.finished_at === null) continue;
        limit--;
        yield run;
      }
      before = page.at(-1)?.id;
    }
  }

  /** The run, or why it cannot be replayed. */
  async read({ id, status, verdict, finished_at, ...run }: ListedRun): Promise<ProvenRun | string> {
    if (finished_at === null) return 'it has not ended';
    if (!this.hasRecordings) return NO_RECORDING;
    const row = await findRecorded(this.db, { run: id });
    if (!row?.result.steps.length)
      return `it has no step on record: it ${status === 'cancelled' ? 'never began' : 'broke off'}`;
    const { input, recording, result: progress } = row;
    if (!input || !recording) return NO_RECORDING;
    let pipeline: Pipeline;
    try {
      pipeline = await this.version(run.pipeline, run.pipeline_sha256);
    } catch (error) {
      return `the version of the pipeline that it ran no longer loads: ${messageOf(error)}`;
    }
    const proven = await prove({ input, recording, progress, status, ended_by: verdict?.ended_by ?? null }, pipeline);
    return proven ?? 'its recording does not lead to the ending that it had';
  }

  marksOf({ id }: ListedRun): Promise<MarkedVerdict[]> {
    return verdictsOfRuns(this.db, { runs: [id] });
  }

  /** By today's marks. */
  async standing(question: StandingQuestion): Promise<Standing> {
    const { record, score, minPrecision } = question;
    const key = `${record} ${score} ${minPrecision}`;
    const standing =
      this.standings.get(key) ?? standingOf(await latestMarks(this.db, record, systemClock.now()), question);
    this.standings.set(key, standing);
    return standing;
  }

  private version(name: string, sha256: string): Promise<Pipeline> {
    const load = async (): Promise<Pipeline> => {
      const rows = await pipelineVersions(this.db, { hashes: [sha256] });
      const files = rows.filter((row) => row.name === name);
      const [pipeline] = loadPipelines(files, this.names);
      if (!pipeline) throw new Error('it is not stored');
      return pipeline;
    };
    const pipeline = this.versions.get(sha256) ?? load();
    this.versions.set(sha256, pipeline);
    return pipeline;
  }
}
