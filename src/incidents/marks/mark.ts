// A person says that a verdict was right or wrong, from Slack, the console or the API.
import { startOfDay } from '../../base/clock.js';
import { keyOf } from '../../base/hash.js';
import { LIMITS } from '../../base/limits.js';
import { recordKeyOf, type ScoredAnswer, scoredAnswers, subjectOfAnswer } from '../../engine/scored-answers.js';
import { promptKeyOf } from '../../pipeline/prompt-key.js';
import { allEntries } from '../../pipeline/walk.js';
import { countMarkedRuns, saveMarkedVerdict, saveTrackRecord, verdictsOfRuns } from '../../store/queries/marks.js';
import { findRemark } from '../../store/queries/remarks.js';
import { findRun, lockRun, updateRun } from '../../store/queries/runs.js';
import { StoreUnavailable } from '../../store/store.js';
import type { Mark, MarkedVerdict } from '../../store/mark-tables.js';
import type { Run } from '../../store/tables.js';
import { type Change, changeIncident, emit } from '../change-incident.js';
import { authorize, type Person } from '../people.js';
import { found, Refusal } from '../refusal.js';
import { wholeRun } from '../runs/run-view.js';
import type { Service } from '../service.js';
import { chooseVerdict, type Which } from './choose-verdict.js';
import { awaitsMark, verdictKey } from './offers.js';
import { isSamePerson } from '../../config/approvers.js';

const NO_RECORD = '';

export interface MarkRequest extends Which {
  verdict: Mark['verdict'];
  /** Left out or blank, the author's earlier cause stays unless they change their verdict. Null removes it. */
  cause?: string | null | undefined;
  click?: Mark['click'];
}

export async function markRun(
  service: Service,
  runId: string,
  request: MarkRequest,
  person: Person,
): Promise<MarkedVerdict> {
  await authorize(service, person, 'mark');
  const cause = request.cause && request.cause.replace(/\r\n?/g, '\n').trim();
  if (cause && cause.length > LIMITS.causeChars) {
    throw new Refusal('invalid', `cause: it has ${cause.length} characters, and the limit is ${LIMITS.causeChars}`);
  }
  const run = found(await findRun(service.store, { id: runId }), `run ${runId}`);
  const answer = chooseVerdict(scoredAnswers((await wholeRun(service, runId)).steps), request);
  const { step, round, score } = answer;
  const subject = subjectOfAnswer(answer, await promptKeyFor(service, run, answer));
  // A hint may have told the agent the answer, so the mark says nothing of how the step does alone.
  const wasHinted = (await findRemark(service.store, { key: runId })) !== undefined;
  const masked = { ...request, cause: cause && service.masker.text(cause) };

  return changeIncident(service, run.incident_id, async (change) => {
    const { tx, now } = change;
    const key = verdictKey(answer);
    const verdicts = await verdictsOfRuns(tx, { runs: [runId] });
    const before = verdicts.find((each) => each.key === key);
    const marks = withMark(before?.marks ?? [], masked, person, now);
    if (before?.marks === marks) return before;
    const is_right = marks.some(({ verdict }) => verdict === 'wrong') ? 0 : 1;
    const marked_at = before?.is_right === is_right ? before.marked_at : now;
    const about = {
      run_id: runId,
      key,
      incident_id: run.incident_id,
      record_key: wasHinted ? NO_RECORD : recordKeyOf(run.pipeline, subject),
      score,
    };
    const marked: MarkedVerdict = {
      ...about,
      answer: { step, round, ...subject },
      ...before,
      is_right,
      marked_at,
      marks,
    };
    await saveMarkedVerdict(tx, marked);
    if (!before && !wasHinted)
      await saveTrackRecord(tx, { key: about.record_key, pipeline: run.pipeline, marked_at, subject });
    tx.afterCommit(() => service.markedPipelines.add(run.pipeline));
    await noteOnRun(change, runId, [...verdicts.filter((each) => each !== before), marked]);
    emit(change, { kind: 'marked', verdict: marked });
    return marked;
  });
}

/** If the run's version no longer loads, the mark is kept in a record that no gate reads. */
async function promptKeyFor({ pipelines }: Service, run: Run, { name, kind }: ScoredAnswer): Promise<string> {
  const pipeline = await pipelines.version(run.pipeline, run.pipeline_sha256).catch((error: unknown) => {
    if (error instanceof StoreUnavailable) throw error;
  });
  for (const entry of allEntries(pipeline?.steps ?? [])) {
    if (entry.name === name && entry.kind === kind) return promptKeyOf(entry);
  }
  return keyOf(run.pipeline_sha256);
}

/** Gives the same list if the request changes nothing. */
function withMark(marks: Mark[], request: MarkRequest, { id, ids }: Person, now: number): Mark[] {
  const isOwn = (mark: Mark): boolean => isSamePerson(mark, { ids });
  const own = marks.findLast(isOwn);
  const { verdict, click = own?.click } = request;
  if (own && request.click && isRedelivery(request.click, own.click)) return marks;
  const kept = own?.verdict === verdict ? own.cause : null;
  const cause = request.cause === null ? null : request.cause || kept;
  const isSame = own?.verdict === verdict && own.cause === cause;
  if (isSame && click === own.click) return marks;
  return [...marks.filter((mark) => !isOwn(mark)), { by: id, ids, verdict, cause, at: isSame ? own.at : now, click }];
}

/** A click may arrive twice, or after a later one, and must not undo what its author has said since. */
function isRedelivery(click: NonNullable<Mark['click']>, latest: Mark['click']): boolean {
  return latest !== undefined && (click.at < latest.at || (click.at === latest.at && click.button === latest.button));
}

async function noteOnRun({ tx }: Change, id: string, verdicts: MarkedVerdict[]): Promise<void> {
  const run = found(await lockRun(tx, { id }), `run ${id}`);
  const marked = verdicts.every(({ is_right }) => is_right) ? 'right' : 'wrong';
  await updateRun(tx, id, { marked, to_mark: awaitsMark(run.verdict?.offers, verdicts) });
  if (marked === run.marked) return;
  const change = (verdict: Mark['verdict']): number => Number(marked === verdict) - Number(run.marked === verdict);
  const day = startOfDay(run.created_at);
  await countMarkedRuns(tx, { day, pipeline: run.pipeline, right_runs: change('right'), wrong_runs: change('wrong') });
}
