// One call to `chat.agent`, within a question's budget.
import { SEVERITIES } from '../../alerts/severity.js';
import { withDeadline } from '../../base/clock.js';
import { LIMITS } from '../../base/limits.js';
import { messageOf, truncate } from '../../base/text.js';
import { fit } from '../../engine/answers/tool-log.js';
import { costOfWork } from '../../engine/cost/call-cost.js';
import { dollars } from '../../engine/cost/cost.js';
import { priceOf, tokensOf } from '../../engine/cost/prices.js';
import { type Call, TimedOut, type Work } from '../../engine/executor.js';
import { NO_CHAT_AGENT } from '../../incidents/remarks/questions.js';
import type { Service } from '../../incidents/service.js';
import type { Answer, Remark } from '../../store/remark.js';
import type { QuestionDeps } from './answer-questions.js';
import { readBriefing } from './briefing.js';
import { questionPrompt } from './prompt.js';

/** Wherever calls wait in line, as at a rate limit, a question stands behind every run. */
const LAST = SEVERITIES.length;
const KEPT_TOOL_CALLS = 30;
const KEPT_RESULT_CHARS = 2000;
const PROBLEM_CHARS = 500;

/** Rejects only if the incident cannot be read. Whatever else goes wrong is the answer's `problem`. */
export async function askAgent(deps: QuestionDeps, question: Remark, stopping: AbortSignal): Promise<Answer> {
  const { service, executors } = deps;
  const { config, clock, masker } = service;
  const { agent, budget, timeout_seconds } = config.chat;
  // Only the built-in agent: tocsin chooses its tools, and cannot see those of any other.
  const executor = executors.get('agent');
  if (!agent || !executor) return { at: clock.now(), problem: NO_CHAT_AGENT };
  const briefing = await readBriefing(service, question);
  const spent = await whyNotToday(service, briefing.isCritical);
  if (spent) return { at: clock.now(), problem: spent };

  let workSoFar = (): Work => ({});
  const promptOf = (share: number): string => masker.text(questionPrompt(briefing, question, share));
  // It takes none of its provider's slots, so no run waits for it.
  const call: Omit<Call, 'signal'> = {
    purpose: 'task',
    isQuestion: true,
    prompt: promptOf(1),
    shorterPrompt: promptOf,
    config: { agent },
    context: {},
    alerts: () => briefing.labels,
    attempt: 1,
    runId: question.id,
    step: 'chat',
    key: question.id,
    sideEffect: false,
    mayWrite: false,
    resumed: false,
    timeoutMs: timeout_seconds * 1000,
    rank: LAST,
    waiting: (wait) => wait,
    trackWork: (soFar) => (workSoFar = soFar),
    isOverBudget() {
      const { model, usage } = workSoFar();
      return tokensOf(usage) >= budget.max_tokens || (priceOf(config.prices, model, usage) ?? 0) >= budget.max_cost;
    },
  };
  const reason = new TimedOut(`it had no answer after ${timeout_seconds} s (chat.timeout_seconds)`);
  const deadline = { ms: call.timeoutMs, signal: stopping, reason };
  const outcome = await withDeadline(clock, deadline, (signal) => executor.call({ ...call, signal })).then(
    ({ answer }) => ({ text: truncate(masker.text(String(answer)).trim(), LIMITS.chatAnswerChars) }),
    (error: unknown) => ({ problem: `the agent failed: ${truncate(masker.text(messageOf(error)), PROBLEM_CHARS)}` }),
  );
  return { at: clock.now(), ...outcome, ...recordOf(service, workSoFar()) };
}

/** As with runs, a critical alert still gets its agent. */
async function whyNotToday({ spending: { dailyBudget } }: Service, isCritical: boolean): Promise<string | null> {
  if (!dailyBudget || isCritical || !(await dailyBudget.isSpent())) return null;
  const until = 'until 00:00 UTC only questions about open critical incidents are answered';
  return `the daily budget of ${dollars(dailyBudget.limit)} is spent, and ${until}`;
}

function recordOf({ config, masker }: Service, { model, usage, toolCalls = [], cutShort }: Work): Partial<Answer> {
  const price = tokensOf(usage) > 0 ? priceOf(config.prices, model, usage) : undefined;
  const kept = toolCalls.slice(0, KEPT_TOOL_CALLS).map((call) => ({
    ...call,
    result: call.result && fit(call.result, KEPT_RESULT_CHARS, masker),
  }));
  return { model, usage, cutShort, toolCalls: kept, cost: costOfWork({ model, usage, cost: price }) };
}
