// "Answers like this were right 18 of 24 times", as it stood when the verdict was put to people.
import type { StepResult } from '../../engine/result.js';
import { recordKeyOf, scoredAnswers, subjectOfAnswer } from '../../engine/scored-answers.js';
import { bandOf, marksIn, tallyOf } from '../../engine/trust/bands.js';
import { promptKeyOf } from '../../pipeline/prompt-key.js';
import type { Pipeline } from '../../pipeline/types.js';
import { allEntries } from '../../pipeline/walk.js';
import { markedPipelines } from '../../store/queries/marks.js';
import type { Offer } from '../../store/tables.js';
import type { Change } from '../change-incident.js';
import type { Service } from '../service.js';
import { type DatedMark, latestMarks, staleDays } from './track-record.js';

export async function findMarkedPipelines(service: Service): Promise<void> {
  for (const { pipeline } of await markedPipelines(service.store, {})) service.markedPipelines.add(pipeline);
}

/** Gives a function that adds `alike` to an offer of these steps. It reads each record once. */
export function addingAlike(
  { service, tx, now }: Change,
  pipeline: Pipeline | null,
  steps: readonly StepResult[],
): (offer: Offer) => Promise<Offer> {
  if (!pipeline || !service.markedPipelines.has(pipeline.name)) return (offer) => Promise.resolve(offer);
  const answers = scoredAnswers(steps);
  const entries = [...allEntries(pipeline.steps)].filter((entry) => 'gate' in entry);
  const records = new Map<string, DatedMark[]>();
  return async (offer) => {
    const answer = answers.find(({ step, round }) => step === offer.step && round === offer.round);
    const entry = entries.find(({ name, kind }) => name === answer?.name && kind === answer.kind);
    if (!answer || !entry) return offer;
    const key = recordKeyOf(pipeline.name, subjectOfAnswer(answer, promptKeyOf(entry)));
    const marks = records.get(key) ?? (await latestMarks(tx, key, now));
    records.set(key, marks);
    const alike = marksIn(marks, bandOf(offer.score));
    return { ...offer, alike: { ...tallyOf(alike), stale_days: staleDays(alike, now) } };
  };
}
