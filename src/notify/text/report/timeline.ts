import { brief, type Line } from '../../../base/lines.js';
import { isoTime } from '../../../base/text.js';
import type { ReportedRun, ReportFacts } from '../../../incidents/history/report-facts.js';
import { isAutomatic } from '../../../incidents/runs/queue-run.js';
import type { MessageKind } from '../../../store/message.js';
import type { Approval } from '../../../store/tables.js';
import { approvalStateLine } from '../incidents.js';

type Event = [at: number | null, what: Line];

/** The other kinds tell of what has a row of its own. */
const TOLD: MessageKind[] = ['joined', 'reopened', 'unreported', 'escalation', 'failure', 'acted', 'resolved'];
const SENT = { done: 'was sent', failed: 'failed, and had no effect', unknown: 'was tried, with an unknown outcome' };

export function timeText(at: number): string {
  return `${isoTime(at).slice(0, 19).replace('T', ' ')} UTC`;
}

export function sideEffectLine({ step, side_effect_outcome = 'unknown' }: ReportedRun['sideEffects'][number]): Line {
  return [{ code: step }, ` ${SENT[side_effect_outcome]}.`];
}

export function timelineLines({ incident, alerts, runs, approvals, messages, verdicts }: ReportFacts): Line[] {
  const starts = alerts.map(({ starts_at }) => Date.parse(starts_at)).filter((at) => at < incident.opened_at);
  const told = messages.filter(({ kind, content }) => TOLD.includes(kind) && content.channel !== 'webhook');
  const isCloseTold = told.some(
    ({ kind, created_at }) => kind === 'resolved' && created_at >= (incident.closed_at ?? 0),
  );
  const events: Event[] = [
    [starts.length > 0 ? Math.min(...starts) : null, ['The first alert began, by its sender.']],
    [incident.opened_at, ['The incident opened.']],
    ...runs.flatMap((run, index) => runEvents(run, `Run ${index + 1}`, approvals)),
    ...told.map(({ created_at, content }): Event => [created_at, content.lines[0] ?? []]),
    [isCloseTold ? null : incident.closed_at, [`The incident ${incident.status}.`]],
    ...verdicts.flatMap(({ answer, marks }) =>
      marks.map(({ at, by, verdict }): Event => [
        at,
        [{ person: by }, ' marked ', { code: answer.step }, ` ${verdict}.`],
      ]),
    ),
  ];
  return events
    .filter((event): event is [number, Line] => event[0] !== null)
    .sort(([a], [b]) => a - b)
    .map(([at, what]) => [`${timeText(at)}: `, ...what]);
}

function runEvents(run: ReportedRun, name: string, approvals: Approval[]): Event[] {
  const starter = isAutomatic(run.started_by) ? [] : [' for ', { person: run.started_by }];
  return [
    [run.started_at, [`${name} started`, ...starter, '.']],
    ...approvals.filter(({ run_id }) => run_id === run.id).flatMap(approvalEvents),
    // A step's times leave out the clock's steps, which the run's own row has.
    ...run.sideEffects.map((each): Event => [
      Date.parse(each.started_at ?? '') + run.clock_shift,
      sideEffectLine(each),
    ]),
    [run.finished_at, [`${name} ended as ${run.status}.`]],
  ];
}

function approvalEvents(approval: Approval): Event[] {
  const step = { code: brief(approval.request.step, 200) };
  return [
    [approval.created_at, ['Approval was asked at ', step, '.']],
    [approval.settled_at, [step, ': ', ...approvalStateLine(approval)]],
  ];
}
