// A past run's calls and approvals, as a replay takes them up.
import type { Attempt } from '../../engine/answers/reply.js';
import type { AttemptRequest } from '../../engine/calls/call.js';
import { ONLY_IF_IT_READS } from '../../engine/entries/tool-step.js';
import type { ApprovalRequest, Decision, RunInput } from '../../engine/host.js';
import { readEvents, type RecordedEvent, type Recording } from '../../engine/recording.js';
import type { Blocker } from '../../engine/replay/pending-operation.js';
import type { EndedBy, Progress, RunStatus } from '../../engine/result.js';

export interface PastRun {
  input: RunInput;
  recording: Recording;
  progress: Progress;
  status: RunStatus;
  ended_by: EndedBy | null;
}

/** An event, with what the run's own pipeline asked for it. Only a walk of that pipeline can tell. */
export interface Exchange<Request, Value> extends RecordedEvent<Value> {
  request: Request;
  /** All that must be the same for its answer to hold. */
  asked: unknown;
  /** From the asking to the answer. */
  ms: number;
  /** The time that it had then, under its own timeout and those of the branches around it. */
  timeoutMs: number;
}

export type PastCall = Exchange<AttemptRequest, Attempt>;
export type PastApproval = Exchange<ApprovalRequest, Decision | Blocker>;

export interface Exchanges {
  calls: PastCall[];
  approvals: PastApproval[];
}

/** A power of two, so that adding it to a time of day loses nothing. */
export const TICK_MS = 1 / 64;

const TOGETHER_MS = 3;

/** The recording's events, each at its own time of day, so that those of one millisecond keep their order. */
export function eventsOf({ recording, progress, input }: PastRun): RecordedEvent[] {
  let latest = input.started_at;
  let cancelledAt: number | undefined;
  let givenUpAt = -Infinity;
  return readEvents(recording, progress.steps).map((event) => {
    latest = Math.max(latest + TICK_MS, input.started_at + event.at);
    if (event.what === 'cancelled') cancelledAt = latest;
    if (event.what !== 'call') return { ...event, at: latest };
    // Storing a cancel or a timeout takes no time in a replay. In the run, an answer or another timeout could still get in.
    if (!isUnfinished(event.value as Attempt)) return { ...event, at: cancelledAt ?? latest };
    if (latest - givenUpAt > TOGETHER_MS) givenUpAt = latest;
    return { ...event, at: givenUpAt };
  });
}

/** The run stopped waiting for it. */
export function isUnfinished(attempt: Attempt): boolean {
  return attempt.wasGivenUp ?? (attempt.is === 'halted' && !attempt.isTakenBack);
}

/** The MCP tool that is to be called only if its server marks it as reading, if the request is such a try. */
export function triedTool({ draft }: AttemptRequest): unknown {
  const config = draft.value as Record<string, unknown>;
  return config[ONLY_IF_IT_READS] ? config.tool : undefined;
}

/** The tool that such a try found to have no such mark. */
export function unreadTool({ value, request }: PastCall): unknown {
  return value.is === 'output' && value.output.not_called ? triedTool(request) : undefined;
}

/** With `${VAR}`s as they are written. The alerts choose the cluster that a tool reads. */
export function askedOfCall(request: AttemptRequest): unknown {
  const { executor, purpose, prompt, draft, sideEffect, mayWrite, grounding } = request;
  const alerts = executor === 'agent' || executor === 'tool' ? request.alerts?.() : null;
  return [executor, purpose, prompt, draft.value, sideEffect, mayWrite, grounding?.needs_tool_quote ?? false, alerts];
}

export function askedOfApprovers({ prompt, previews, approvers, min_approvals }: ApprovalRequest): unknown {
  const shown = previews.map(({ executor, prompt, config }) => [executor, prompt, config]);
  return [prompt, shown, approvers, min_approvals];
}
