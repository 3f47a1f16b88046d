// Answers the stored questions. It runs on one replica at a time, apart from the queue of runs.
import { LIMITS } from '../../base/limits.js';
import { repeat } from '../../base/repeat.js';
import { messageOf } from '../../base/text.js';
import { endAttempt } from '../../incidents/remarks/questions.js';
import { countAttempt, waitingQuestions } from '../../store/queries/remarks.js';
import type { Remark } from '../../store/remark.js';
import type { WorkerDeps } from '../active-run.js';

export type QuestionDeps = Pick<WorkerDeps, 'service' | 'executors'>;

const AT_ONCE = 2;
const MOST_ATTEMPTS = 3;
/** For a question that another replica has stored. */
const POLL_MS = 500;

/** Resolves once the signal has aborted, or with no `chat.agent`, once the questions left from before have been told so. */
export async function answerQuestions(deps: QuestionDeps, signal: AbortSignal): Promise<void> {
  const { store, clock, config, log, wakeUps } = deps.service;
  const finished = new AbortController();
  /** By incident: its questions take turns, so that each knows the answer before it. */
  const underWay = new Map<string, Promise<void>>();
  const onError = (error: unknown, failedLastTime: boolean = false): void => {
    if (!failedLastTime) log.warn(`answering a question failed, and will be tried again: ${messageOf(error)}`);
  };
  const schedule = { clock, everyMs: POLL_MS, wakeUp: wakeUps.questions, onError };
  await repeat({ ...schedule, signal: AbortSignal.any([signal, finished.signal]) }, async () => {
    const busy = new Set(underWay.keys());
    const waiting = await waitingQuestions(store, { limit: LIMITS.waitingQuestions });
    if (waiting.length === 0 && !config.chat.agent) finished.abort();
    for (const question of waiting) {
      const { incident_id } = question;
      if (underWay.size >= AT_ONCE || busy.has(incident_id)) continue;
      busy.add(incident_id);
      const work = attempt(deps, question, signal).then(wakeUps.questions.send, onError);
      underWay.set(
        incident_id,
        work.finally(() => underWay.delete(incident_id)),
      );
    }
  });
  await Promise.all(underWay.values());
}

/** The attempt is counted first, so that a question which crashes tocsin cannot do so for ever. */
async function attempt(deps: QuestionDeps, question: Remark, signal: AbortSignal): Promise<void> {
  const { service } = deps;
  if (question.attempts >= MOST_ATTEMPTS) {
    const problem = `tocsin was interrupted ${MOST_ATTEMPTS} times while it worked on it; please ask again`;
    return endAttempt(service, question, { at: service.clock.now(), problem });
  }
  if ((await service.store.write((tx) => countAttempt(tx, question))) === 0) return;
  const { askAgent } = await import('./ask-agent.js');
  const answer = await askAgent(deps, question, signal);
  const wasInterrupted = signal.aborted && answer.text === undefined;
  return endAttempt(service, question, wasInterrupted ? null : answer, answer.cost);
}
