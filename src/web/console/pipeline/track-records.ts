// A pipeline's track records, set against its steps as they are written today.
import { recordKeyOf, type RecordSubject } from '../../../engine/scored-answers.js';
import { earnedThreshold } from '../../../engine/trust/calibrate.js';
import { type DatedMark, latestMarks } from '../../../incidents/marks/track-record.js';
import { promptKeyOf } from '../../../pipeline/prompt-key.js';
import type { Pipeline } from '../../../pipeline/types.js';
import { allEntries } from '../../../pipeline/walk.js';
import { trackRecordsOf } from '../../../store/queries/marks.js';
import type { Db } from '../../../store/store.js';
import type { Figures } from './figures.js';

const MOST_READ = 500;
const MOST_EARLIER = 5;

export interface ShownRecord extends RecordSubject {
  marks: DatedMark[];
  /** The step still asks this way. */
  isCurrent: boolean;
  /** Null unless a gate goes by it. */
  minPrecision: number | null;
  threshold: number | null;
}

/** Those of today's prompts, then the latest few of earlier ones; each most recently marked first. */
export async function recordsOf(
  db: Db,
  pipeline: Pipeline,
  setups: Figures['setups'],
  now: number,
): Promise<ShownRecord[]> {
  const entries = [...allEntries(pipeline.steps)].filter((entry) => 'gate' in entry);
  const stored = await trackRecordsOf(db, { pipeline: pipeline.name, limit: MOST_READ });
  const seen = new Set<string>();
  const matched = stored.map(({ key, subject }) => {
    const named = entries.find(({ name, kind }) => name === subject.name && kind === subject.kind);
    // Where a template chooses the agent, its latest answer says nothing of the others.
    const latest = named?.kind === 'step' && named.config.references.length === 0 && setups.get(named.name);
    if (latest && !subject.setups.includes(latest)) return { key, subject, entry: undefined };
    // Of other records that differ only in their agent's entry in the config, the one marked last is taken for today's.
    const alike = recordKeyOf(pipeline.name, { ...subject, setups: [] });
    if (seen.has(alike)) return { key, subject, entry: undefined };
    seen.add(alike);
    return { key, subject, entry: named && promptKeyOf(named) === subject.prompt_key ? named : undefined };
  });
  const earlier = matched.filter(({ entry }) => !entry).slice(0, MOST_EARLIER);
  const shown: ShownRecord[] = [];
  for (const { key, subject, entry } of [...matched.filter(({ entry }) => entry), ...earlier]) {
    const marks = await latestMarks(db, key, now);
    const minPrecision = entry?.gate?.min_precision ?? null;
    const threshold = minPrecision === null ? null : earnedThreshold(marks, minPrecision);
    shown.push({ ...subject, marks, isCurrent: entry !== undefined, minPrecision, threshold });
  }
  return shown;
}
