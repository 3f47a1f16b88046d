// A question is stored when it is asked, and answered from there by worker/questions/.
import { HOUR_MS } from '../../base/clock.js';
import { LIMITS } from '../../base/limits.js';
import { mostUrgentOnCard } from '../../store/queries/outages.js';
import { countRemarksSince, findRemark, saveAnswer, waitingQuestions } from '../../store/queries/remarks.js';
import type { Answer, Remark } from '../../store/remark.js';
import { type Change, changeIncident, emit } from '../change-incident.js';
import { authorize, type Person } from '../people.js';
import { Refusal } from '../refusal.js';
import type { Service } from '../service.js';
import { addRemark, requiredText, type Written } from './remark.js';

const MOST_SHARING = 50;
/** In the report, for an incident that matched none. */
const NO_PIPELINE = '(no pipeline)';

export const NO_CHAT_AGENT = 'no agent takes questions; name one as chat.agent in the config';

type Question = Written & Pick<Remark['said'], 'inThread'>;

/** A closed incident can be asked about too. */
export async function ask(service: Service, incidentId: string, question: Question, person: Person): Promise<Remark> {
  const { key, inThread } = question;
  // The incidents of an outage share a thread, in which the approvers of each may ask.
  const sharing = inThread ? await mostUrgentOnCard(service.store, { id: incidentId, limit: MOST_SHARING }) : [];
  await authorize(service, person, 'ask', [incidentId, ...sharing.map(({ incident_id }) => incident_id)]);
  if (!service.config.chat.agent) throw new Refusal('conflict', NO_CHAT_AGENT);
  const text = requiredText(service, 'question', question.text);
  return changeIncident(service, incidentId, async (change) => {
    const earlier = key && (await findRemark(change.tx, { key }));
    if (earlier) return earlier;
    await requireRoom(change);
    change.tx.afterCommit(service.wakeUps.questions.send);
    return addRemark(change, 'question', { by: person.id, text, inThread }, key);
  });
}

async function requireRoom({ tx, incident, now }: Change): Promise<void> {
  const { waitingQuestions: mostWaiting, questionsPerHour } = LIMITS;
  const asked = await countRemarksSince(tx, { incident: incident.id, kind: 'question', since: now - HOUR_MS });
  if ((asked?.count ?? 0) >= questionsPerHour) {
    throw new Refusal(
      'conflict',
      `this incident has had its ${questionsPerHour} questions for an hour; ask again later`,
    );
  }
  if ((await waitingQuestions(tx, { limit: mostWaiting })).length === mostWaiting) {
    throw new Refusal('conflict', `${mostWaiting} questions wait for an answer already; ask again in a few minutes`);
  }
}

/** Says in the thread why a question was refused, once for each key. Its words are not kept. */
export function turnAway(service: Service, incidentId: string, key: string, by: string, why: string): Promise<void> {
  return changeIncident(service, incidentId, async (change) => {
    if (await findRemark(change.tx, { key })) return;
    const { said } = await addRemark(change, 'refused', { by, text: '' }, key);
    emit(change, { kind: 'answered', said, answer: { at: change.now, problem: why } });
  });
}

/**
 * Stores the answer and its message together, unless another replica's came first. With no answer, as in a shutdown,
 * the question goes on waiting. What the attempt cost is counted in any case.
 */
export function endAttempt(
  service: Service,
  question: Remark,
  answer: Answer | null,
  cost = answer?.cost,
): Promise<void> {
  const { id, incident_id, said } = question;
  return changeIncident(service, incident_id, async (change) => {
    const { tx, incident } = change;
    if (cost) await service.spending.count(tx, incident.pipeline ?? NO_PIPELINE, cost, false);
    const isFirst = answer && (await saveAnswer(tx, { id, answer })) > 0;
    if (isFirst && said.inThread) emit(change, { kind: 'answered', said, answer });
  });
}
