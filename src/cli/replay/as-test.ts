// A past run in the words of a `*.test.yaml`.
import { LIMITS } from '../../base/limits.js';
import { isMasked } from '../../base/masker.js';
import { filterValues, groupBy } from '../../base/values.js';
import type { StepResult } from '../../engine/result.js';
import { alertOf } from './outcome.js';
import { type PastApproval, type PastCall, unreadTool } from './past-run.js';
import { decisionOf } from './playback.js';
import type { ProvenRun } from './replay-run.js';
import { changesOfRelated } from './past-related.js';

type Keys = Record<string, unknown>;

export interface Detail {
  /** Each turn takes as long as it did. */
  isTimed: boolean;
  /** It expects each step's status and each side effect's request, beside the ending. */
  expectsSteps: boolean;
  /** It says who decided. They may since have ceased to be approvers. */
  namesPeople: boolean;
}

const UNFINISHED = 'it had not answered when the run gave it up';

/** Keys that are undefined are not written. */
export function asTest(run: ProvenRun, { isTimed, expectsSteps, namesPeople }: Detail): Keys {
  const { input, pipeline, status, ended_by, progress, events, recording } = run;
  const lead = input.alerts[input.lead];
  const alerts = (lead ? [lead, ...input.alerts.filter((each) => each !== lead)] : []).map((alert) => ({
    labels: alert.labels,
    annotations: unlessEmpty(alert.annotations),
    starts_at: alert.starts_at || undefined,
    values: unlessEmpty(alert.values),
  }));
  const secondsTo = (wanted: string): number | undefined => {
    const event = events.find(({ what }) => what === wanted);
    return event && seconds(event.at - input.started_at);
  };
  const turns = [
    ...[...groupBy(run.calls, ({ step }) => step)].map(
      ([step, calls]) => [step, callTurns(calls, isTimed, pipeline.max_cost !== null)] as const,
    ),
    ...[...groupBy(run.approvals, ({ step }) => step)].map(
      ([step, approvals]) =>
        [
          step,
          approvals.map((each) => ({ ...approvalTurn(each, isTimed), ...(!namesPeople && { by: undefined }) })),
        ] as const,
    ),
  ].filter(([, list]) => list.length > 0);
  return {
    name: `${alertOf(run)}: ${status}, as run ${input.id} was`,
    pipeline: pipeline.name,
    mode: input.mode,
    ...(alerts.length === 1 ? { alert: alerts[0] } : { alerts }),
    env: unlessEmpty(filterValues(recording.variables ?? {}, (value) => value !== null)),
    resolves_after_seconds: secondsTo('resolved'),
    cancelled_after_seconds: secondsTo('cancelled'),
    marks: unlessEmpty(marksOf(run)),
    history: input.history,
    related: changesOfRelated(run.events).at(-1)?.value ?? (input.related?.length ? input.related : undefined),
    script: unlessEmpty(Object.fromEntries(turns.map(([step, list]) => [step, oneOrList(list)]))),
    expect: {
      status,
      ended_by: ended_by && { step: ended_by.step ?? undefined, action: ended_by.action },
      ...(expectsSteps && stepExpectations(progress.steps)),
    },
  };
}

/** Marks that earn just what the run's own had earned: the lowest score that its gate let through. */
function marksOf({ gates }: ProvenRun): Keys {
  const earned = gates.flatMap(({ question, answer }) =>
    'threshold' in answer && answer.threshold !== null
      ? [[question.name, [{ score: answer.threshold, right: LIMITS.recordMarks }]] as const]
      : [],
  );
  return Object.fromEntries(earned);
}

function stepExpectations(steps: readonly StepResult[]): Keys {
  const called = steps.filter(({ kind, repeat_index }) => /step|approval/.test(kind) && repeat_index === undefined);
  const sent = called.flatMap(({ step, request, side_effect_outcome }) => {
    const known = filterValues(request ?? {}, (value) => !isMasked(JSON.stringify(value)));
    return side_effect_outcome && unlessEmpty(known) ? [[step, known] as const] : [];
  });
  return {
    steps: unlessEmpty(Object.fromEntries(called.map(({ step, status }) => [step, status]))),
    requests: unlessEmpty(Object.fromEntries(sent)),
  };
}

/** A verifier's turns stand in the turn that they judge. */
function callTurns(calls: readonly PastCall[], isTimed: boolean, hasMaxCost: boolean): Keys[] {
  const turns: { turn: Keys; verifier: Keys[] }[] = [];
  for (const call of calls) {
    if (!isScripted(call)) continue;
    const { cost } = call.value;
    const turn = { ...callTurn(call, isTimed), ...(hasMaxCost && { cost: cost === null ? 'unpriced' : cost }) };
    if (call.request.purpose === 'verify') turns.at(-1)?.verifier.push(turn);
    else turns.push({ turn, verifier: [] });
  }
  return turns.map(({ turn, verifier }) => ({ ...turn, verifier: oneOrList(verifier) }));
}

/** A test has no slots to take back, and knows by itself that an MCP tool may write. */
function isScripted(call: PastCall): boolean {
  return !unreadTool(call) && (call.value.is !== 'halted' || !call.value.isTakenBack);
}

function callTurn({ value, request, ms, timeoutMs }: PastCall, isTimed: boolean): Keys {
  const after_seconds = isTimed ? seconds(Math.max(0, Math.min(ms, timeoutMs - 1))) : undefined;
  const tokens = value.usage && value.usage.input_tokens + value.usage.output_tokens;
  if (value.is === 'refused' && value.bar) return { denied: value.bar.kind, after_seconds };
  if (value.is === 'halted' || value.is === 'refused' || value.wasGivenUp) {
    return { error: UNFINISHED, after_seconds: Math.ceil(request.timeoutMs / 1000) + 1 };
  }
  if (value.is === 'error') {
    const { error, isRetryable, notSent } = value;
    return { error, retryable: isRetryable && undefined, not_sent: notSent || undefined, tokens, after_seconds };
  }
  if (value.is === 'output' && request.executor === 'http') {
    return { response: { status: value.output.status_code, body: value.output.body }, after_seconds };
  }
  const tool_calls = (request.executor === 'tool' ? undefined : value.toolCalls)?.map((call) => ({
    ...call,
    result: call.result ?? '',
    is_error: call.is_error || undefined,
  }));
  const answer = value.is === 'output' ? value.output : value.text;
  return { answer, tool_calls: tool_calls?.length ? tool_calls : undefined, tokens, after_seconds };
}

function approvalTurn(approval: PastApproval, isTimed: boolean): Keys {
  const { ms, timeoutMs } = approval;
  const after_seconds = isTimed ? seconds(Math.min(ms, timeoutMs - 1)) : undefined;
  const decision = decisionOf(approval, timeoutMs);
  if (decision?.status === 'approved') return { approval: 'approve', by: decision.by, after_seconds };
  if (decision?.status === 'rejected') {
    return { approval: 'reject', by: decision.by, comment: decision.comment || undefined, after_seconds };
  }
  const isWithdrawn = decision?.status === 'withdrawn' && decision.why !== 'run_ending';
  return isWithdrawn ? { denied: decision.why, after_seconds } : { approval: 'expire' };
}

const seconds = (ms: number): number => Number((ms / 1000).toFixed(6));

const oneOrList = (turns: readonly Keys[]): unknown => (turns.length > 1 ? turns : turns[0]);

function unlessEmpty<Map extends object>(map: Map): Map | undefined {
  return Object.keys(map).length > 0 ? map : undefined;
}
