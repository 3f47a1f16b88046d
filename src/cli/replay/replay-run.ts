// A run is first walked with its own pipeline. That tells what each recorded answer was an answer to, and proves the recording.
import { isDeepStrictEqual } from 'node:util';
import { groupBy, own } from '../../base/values.js';
import type { Env } from '../../base/variables.js';
import type { Attempt } from '../../engine/answers/reply.js';
import type { AttemptRequest } from '../../engine/calls/call.js';
import { priceOf } from '../../engine/cost/prices.js';
import { NOT_CALLED } from '../../engine/entries/tool-step.js';
import type { Executor } from '../../engine/executor.js';
import type { ApprovalRequest } from '../../engine/host.js';
import type { RecordedEvent } from '../../engine/recording.js';
import type { Standing, StandingQuestion } from '../../engine/trust/standing.js';
import type { Mode, Pipeline } from '../../pipeline/types.js';
import { standIn } from '../test/script.js';
import { AnswersByPlace, AnswersByRequest } from './answers.js';
import {
  eventsOf,
  type Exchanges,
  type PastApproval,
  type PastCall,
  type PastRun,
  triedTool,
  unreadTool,
} from './past-run.js';
import { Playback, type Played, type Stage } from './playback.js';

/** A past run whose own pipeline ends as it did. */
export interface ProvenRun extends PastRun, Exchanges {
  pipeline: Pipeline;
  events: RecordedEvent[];
  env: Env;
  /** What each `min_precision` gate asked, and the figure that it got. */
  gates: PastGate[];
}

interface PastGate {
  question: StandingQuestion;
  answer: Standing | { error: string };
}

/** Null if the recording does not lead to the run's ending. */
export async function prove(past: PastRun, pipeline: Pipeline): Promise<ProvenRun | null> {
  const events = eventsOf(past);
  const variables = Object.entries(past.recording.variables ?? {});
  const env = Object.fromEntries(variables.map(([name, value]) => [name, value ?? standIn(name)]));
  const calls = new AnswersByPlace<AttemptRequest, Attempt>(events, 'call');
  const approvals = new AnswersByPlace<ApprovalRequest, PastApproval['value']>(events, 'approval');
  const { stepTimeoutSeconds } = past.recording;
  const gates: PastGate[] = [];
  const figures = groupBy(
    events.filter(({ what }) => what === 'standing'),
    ({ step }) => step,
  );
  const standing: Stage['standing'] = (question) => {
    const answer = (figures.get(question.step)?.shift()?.value ?? { error: 'not recorded' }) as PastGate['answer'];
    gates.push({ question, answer });
    return figureOf(answer);
  };
  const stage = { pipeline, env, stepTimeoutSeconds, calls, approvals, standing };
  const { result } = await new Playback(past, events, stage).play();
  if (result?.status !== past.status || result.ended_by?.step !== past.ended_by?.step) return null;
  return { ...past, pipeline, events, env, gates, calls: calls.taken, approvals: approvals.taken };
}

function figureOf(answer: PastGate['answer']): Promise<Standing> {
  return 'error' in answer ? Promise.reject(new Error(answer.error)) : Promise.resolve(answer);
}

export interface Edit extends Pick<Stage, 'pipeline' | 'prices' | 'standing' | 'holds' | 'setupOf' | 'liveExecutor'> {
  /** Today's, for a variable that the run's pipeline did not have. */
  env: Env;
  /** The config's. */
  mode: Mode;
}

/** A call that had no price gets today's, and one that the old budget may have cut short has no answer. */
function underNewBudget({ calls, progress, pipeline }: ProvenRun, { prices = {} }: Edit): PastCall[] {
  const wasPassed = (progress.cost?.priced ?? 0) > (pipeline.max_cost ?? Infinity);
  return calls.flatMap((call) => {
    const { cost, model, usage, cutShort } = call.value;
    if (wasPassed && cutShort) return [];
    return usage ? { ...call, value: { ...call.value, cost: cost ?? priceOf(prices, model, usage) } } : call;
  });
}

const NOT_A_READ: Executor = { isAgent: false, call: () => Promise.resolve({ answer: NOT_CALLED }) };

/** The edited pipeline's walk, and the recorded calls that it had no use for. */
export async function replayRun(run: ProvenRun, edit: Edit): Promise<Played & { unused: PastCall[] }> {
  const { pipeline } = edit;
  const calls = new AnswersByRequest(
    pipeline.max_cost === run.pipeline.max_cost ? run.calls : underNewBudget(run, edit),
  );
  const added = pipeline.variables.filter(({ name }) => !run.pipeline.variables.some((each) => each.name === name));
  const today = added.map(({ name, hasDefault }): [string, string | undefined] => [
    name,
    own(edit.env, name) ?? (hasDefault ? undefined : standIn(name)),
  ]);
  const mode = pipeline.mode === run.pipeline.mode ? run.input.mode : (pipeline.mode ?? edit.mode);
  const outdated: PastCall[] = [];
  const unreadTools = new Set(run.calls.map(unreadTool).filter(Boolean));
  const played = await new Playback({ ...run, input: { ...run.input, mode } }, run.events, {
    ...edit,
    env: { ...run.env, ...Object.fromEntries(today) },
    stepTimeoutSeconds: run.recording.stepTimeoutSeconds,
    holds(past, config) {
      const holds = edit.holds?.(past, config) ?? true;
      if (!holds) outdated.push(past);
      return holds;
    },
    standing(question) {
      const same = run.gates.find((gate) => isDeepStrictEqual(gate.question, question));
      return same ? figureOf(same.answer) : edit.standing(question);
    },
    // Whatever its input, a tool that the run could not call as a read is a side effect.
    liveExecutor: (request, now) =>
      unreadTools.has(triedTool(request)) ? NOT_A_READ : edit.liveExecutor?.(request, now),
    calls,
    approvals: new AnswersByRequest(run.approvals),
  }).play();
  return { ...played, unused: [...outdated, ...calls.left] };
}
