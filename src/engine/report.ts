// The result and the report of a run, from its records and its verdict.
import { extended } from '../base/values.js';
import type { Variables } from '../pipeline/template/types.js';
import type { Ended, RunReport } from './host.js';
import { timeText, listRecords } from './record.js';
import { recordingOf } from './recording.js';
import type { EndedBy, Progress, RunResult, StepResult } from './result.js';
import type { RunState } from './run-state.js';
import { type Scope, variablesAt } from './scope.js';
import { shownRecord } from './shown.js';
import { byPrecedence, goesOn, listEndings, STATUS_OF, type Verdict } from './verdict.js';

export function progressOf({ run, records }: Scope): Progress {
  const steps = listRecords(records).map((record) => shownRecord(record, run.seen));
  return {
    step_statuses: Object.fromEntries(steps.map(({ step, status }) => [step, status])),
    steps,
    ...run.budget.spent(),
  };
}

export function conclude(scope: Scope, verdict: Verdict): Omit<Ended, 'state'> {
  const { pipeline, input, host, seen } = scope.run;
  const progress = progressOf(scope);
  const { steps } = progress;
  const endings = endingsOf(scope.run, verdict, steps);
  const [deciding] = endings;
  const endedAs = deciding ? STATUS_OF[deciding.action] : 'completed';
  const result: RunResult = {
    id: input.id,
    pipeline: pipeline.name,
    pipeline_sha256: pipeline.sha256,
    incident_id: input.incident_id,
    started_by: input.started_by,
    status: steps.some(({ status }) => status === 'failed') ? 'failed' : endedAs,
    ended_by: deciding ? withOtherReasons(deciding, endings.slice(1)) : null,
    started_at: timeText(input.started_at),
    finished_at: timeText(host.clock.now()),
    ...progress,
  };
  const sideEffects = steps.flatMap(({ step, side_effect_outcome: outcome }) => (outcome ? [{ step, outcome }] : []));
  const report = { endings, sideEffects, seen, variables: () => finalVariables(scope, result) };
  return { result, report, recording: () => recordingOf(scope.run, listRecords(scope.records)) };
}

function endingsOf(
  { budget, root, cancellation, host, seen, unheard, hasAsked }: RunState,
  verdict: Verdict,
  steps: StepResult[],
): RunReport['endings'] {
  // Every branch that a budget stopped says the same.
  const { reason: spent, exceededBy } = budget;
  const overBudget = verdict.endings.find(({ reason }) => reason === spent);
  const overDaily = verdict.endings.find(({ deniedBy }) => deniedBy?.kind === 'over_daily_cost');
  const endings = verdict.endings.filter((ending) =>
    [overBudget, overDaily].every((first) => ending === first || ending.reason !== first?.reason),
  );
  if (spent !== null && exceededBy !== null && !overBudget) {
    endings.push({ step: exceededBy, action: 'escalate', reason: spent, reach: 'run' });
  }
  const wasCancelled = root.isCancelled || (endings.length === 0 && !goesOn(verdict));
  if (wasCancelled && !endings.some(({ action }) => action === 'cancel')) {
    const step = steps.find(({ status, executor }) => status === 'cancelled' && executor)?.step ?? null;
    endings.push({ step, action: 'cancel', reason: cancellation?.reason ?? 'the run was cancelled', reach: 'run' });
  }
  if (unheard && !hasAsked && callsNobody(endings, steps)) endings.splice(0, endings.length, unheard);
  return byPrecedence(endings).map(({ reach, isVeto, ...ending }) => ({
    ...ending,
    reason: seen.text(host.masker.credentials(ending.reason)),
  }));
}

const callsNobody = (endings: readonly EndedBy[], steps: StepResult[]): boolean =>
  endings.every(({ action }) => action === 'stop') && steps.every(({ status }) => status !== 'failed');

function withOtherReasons({ step, action, reason }: EndedBy, others: EndedBy[]): EndedBy {
  return { step, action, reason: others.length > 0 ? `${reason}. Also: ${listEndings(others)}` : reason };
}

function finalVariables(scope: Scope, { status, ended_by, steps }: RunResult): Variables {
  const { host, seen } = scope.run;
  const errors = failuresIn(steps).map(({ step, error }) => `${step}: ${error ?? ''}`);
  const deciding = ended_by ? steps.findLast(({ step }) => step === ended_by.step) : undefined;
  const scored = deciding ?? steps.findLast(({ confidence }) => confidence !== null);
  return extended(variablesAt(scope, ended_by?.step ?? null), {
    status,
    reason: ended_by?.reason ?? errors.join('; '),
    confidence: scored?.confidence ?? null,
    confidence_threshold: scored?.confidence_threshold ?? null,
    step_summary: deciding?.output?.summary ?? seen.value(host.masker.value(scope.outputs.previous.summary ?? '')),
    errors,
  });
}

/** The records with an error of their own, as opposed to entries that failed with what they hold. */
function failuresIn(steps: readonly StepResult[]): StepResult[] {
  const failed = steps.filter(({ error }) => error !== null);
  const holders = new Set(failed.map(({ parent }) => parent));
  return failed.filter(({ step }) => !holders.has(step));
}
