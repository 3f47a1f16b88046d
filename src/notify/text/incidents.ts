// The built-in messages about an incident and its approvals.
import type { Labels } from '../../alerts/alert.js';
import { describeAlert } from '../../alerts/describe.js';
import { LIMITS } from '../../base/limits.js';
import { plural, truncate } from '../../base/text.js';
import { countPeople } from '../../config/approvers.js';
import { WITHDRAWN } from '../../incidents/approvals/settle.js';
import { uncountedNote } from '../../incidents/approvals/quorum.js';
import { andMoreLines, brief, duration, joinSpans, labelText, type Line, score } from '../../base/lines.js';
import { earlierTitle } from '../../incidents/runs/run-headline.js';
import type { IncidentEvent } from '../../incidents/events.js';
import type { Approval, Incident, Run } from '../../store/tables.js';
import { quotedEvidence } from '../../engine/evidence.js';
import { cutShortLines, evidenceLines } from './evidence.js';

export type ApprovalState = Pick<Approval, 'status' | 'request' | 'votes' | 'decision'>;

export type RunSummaryState = Omit<Extract<IncidentEvent, { kind: 'critical_unattended' }>, 'kind'>;

const ALERTS_NAMED = 5;
const FOLLOW_UP = 'A follow-up run will look at this.';

export const NO_RUN: Record<NonNullable<Incident['no_run']>, string> = {
  unmatched: 'No pipeline matched this alert, so nothing is looking into it.',
  unreadable: 'This alert could not be read, so no pipeline was run. It is kept as it came.',
  queue_full: 'No run was started: the queue is full.',
  flapping: 'No run was started: this alert is flapping, and has had its runs for today.',
  pipeline_removed: 'No run was started: its pipeline has been removed.',
  paused: 'A pause for maintenance keeps new runs from starting.',
};

const ALERT_STATUS = { firing: 'firing', resolved: 'resolved', unreported: 'no longer reported' };

/** Closing by hand stores the alerts as `unreported`, though their sender may never have stopped reporting them. */
export function alertStatusWords({ status }: Pick<Incident, 'status'>): typeof ALERT_STATUS {
  return status === 'closed' ? { ...ALERT_STATUS, unreported: 'unresolved' } : ALERT_STATUS;
}

export const NEEDS_PERSON = 'Someone needs to look at this.';

export const BY_HAND = 'It was started by hand, so no sender resolves it.';

export const SCHEDULE_REMOVED = 'Its schedule was removed before the check passed again.';

export const CLOSED_BY_HAND =
  'It was closed by hand. If an alert still fires, its next notification opens an incident again.';

export const UNREPORTED =
  'Its sender has stopped listing alerts that it never resolved, as after a silence. They may well still fire.';

export const CALL_SILENCED =
  'The incident of this outage that people were called to has been silenced in Alertmanager. This one has not.';

const ACTIONS = {
  acknowledged: 'Acknowledged',
  reran: 'Run again',
  cancelled: 'Run cancelled',
  silenced: 'Silenced',
  noted: 'Note',
  closed: 'Closed',
};

export function titleOf({ headline }: Pick<Incident, 'headline'>): string {
  return brief(headline.title, 150);
}

/** The labels that an incident's title line already tells. */
export function titleLabels({ headline }: Incident): Labels {
  return { alertname: headline.title, severity: headline.severity ?? '' };
}

export function openedLines(incident: Incident): Line[] {
  const { headline, no_run } = incident;
  const where = labelText(headline.labels, titleLabels(incident), 300);
  return [
    [{ bold: `Firing: ${titleOf(incident)}` }, headline.severity ? ` (${brief(headline.severity, 30)})` : ''],
    ...(headline.summary === headline.title ? [] : [[brief(headline.summary, 300)]]),
    ...(headline.details ?? []).map((detail) => [detail]),
    ...(where ? [[where]] : []),
    ...(no_run ? [[NO_RUN[no_run]]] : []),
  ];
}

export function arrivalLines(
  incident: Incident,
  { kind, alerts, rose }: Extract<IncidentEvent, { rose: boolean }>,
): Line[] {
  const head = kind === 'joined' ? plural(alerts.length, 'new alert') : 'Firing again';
  // A new alert may have another name than the incident, and is announced under its own.
  const title = brief(alerts[0]?.labels.alertname ?? '', 150) || titleOf(incident);
  const next = incident.has_news ? FOLLOW_UP : 'A new run has been queued.';
  const named = alerts.slice(0, ALERTS_NAMED).map((alert): Line => {
    const where = labelText(alert.labels, { ...titleLabels(incident), alertname: title }, 200);
    const { summary, details } = describeAlert(alert);
    return [
      `• ${brief(summary, 150)}`,
      where && ` (${where})`,
      details.length > 0 ? `: ${brief(details.join(' · '), 300)}` : '',
    ];
  });
  return [
    [{ icon: 'red_circle' }, { bold: `${head}: ${title}` }],
    ...named,
    ...andMoreLines(alerts.length - named.length),
    [
      rose ? `The incident is now ${brief(incident.headline.severity ?? 'more severe', 30)}. ` : '',
      incident.no_run ? NO_RUN[incident.no_run] : next,
    ],
  ];
}

export function unreportedLines(incident: Incident): Line[] {
  return [[{ icon: 'grey_question' }, { bold: `No longer reported: ${titleOf(incident)}` }], [UNREPORTED]];
}

/** Shown in place of the verdict when the last run was about an earlier, less severe alert. */
export function lastRunWasFor(title: string): string {
  return `The last run was for ${brief(title, 150)}.`;
}

/** Shown in place of a run that was cancelled when the incident resolved, once it has reopened. */
export function awaitedRunText(incident: Incident, run: Pick<Run, 'status'>): string | null {
  const isOutdated = run.status === 'cancelled' && incident.status === 'open' && incident.has_news === 1;
  return isOutdated ? FOLLOW_UP : null;
}

/** A run's score, unless its reason for ending gives that already, or is that nothing answered. */
export function confidenceText(verdict: Run['verdict']): string | null {
  const { confidence = null, ended_by } = verdict ?? {};
  return confidence === null || /^(?:confidence |no branch answered)/.test(ended_by?.reason ?? '')
    ? null
    : `confidence ${score(confidence)}`;
}

export function stillFiringLines(incident: Incident, now: number): Line[] {
  const age = duration(now - incident.opened_at);
  return [[{ bold: `Still firing: ${titleOf(incident)}` }, ` after ${age}, and nobody has acknowledged it.`]];
}

export function unattendedReason(incident: Incident, now: number): string {
  const state = incident.source === 'schedule' ? 'Its check has still not passed' : 'It still fires';
  return `${state} after ${duration(now - incident.opened_at)}, and nobody has acknowledged it.`;
}

export function pausedScheduleReason(overdueMs: number): string {
  const cure = 'Lift the pause, or replace it with one that has an end.';
  return `Its check has been due for ${duration(overdueMs)}, and a pause with no end keeps it from running. ${cure}`;
}

/** Why nobody has been called so far. */
export function runStateText(incident: Incident, { run, isPaused }: RunSummaryState): string {
  const { no_run } = incident;
  if (no_run !== null || !run) return NO_RUN[no_run ?? 'unmatched'];
  if (run.verdict) {
    const earlier = earlierTitle(incident, run);
    if (earlier) return lastRunWasFor(earlier);
    const finding = brief(run.verdict.summary ?? '', 400);
    return `Its run ended as ${run.status}${finding ? `: ${finding}` : '.'}`;
  }
  if (isPaused) return 'tocsin is paused, so its run is not going on.';
  return run.status === 'queued' ? 'Its run is still queued.' : 'Its run has not ended.';
}

export function escalationLines(incident: Incident, reason: string): Line[] {
  return [[{ icon: 'rotating_light' }, { bold: `Escalated: ${titleOf(incident)}` }], [reason]];
}

export function closedReason(incident: Incident, now: number): string {
  if (incident.status === 'closed') return CLOSED_BY_HAND;
  if (incident.source === 'manual') return BY_HAND;
  if (incident.source === 'schedule') {
    if (incident.status === 'expired') return SCHEDULE_REMOVED;
    return `Its check has passed, after ${duration(now - incident.opened_at)}.`;
  }
  const over = incident.audience.outage ? 'None of its alerts fires' : 'Nothing fires';
  return incident.status === 'expired'
    ? `Nothing was heard of it for ${duration(now - incident.last_seen_at)}; its sender never said that it resolved.`
    : `${over} any more, after ${duration(now - incident.opened_at)}.`;
}

export function closedWord({ status }: Incident): string {
  return status === 'resolved' ? 'Resolved' : status === 'closed' ? 'Closed' : 'Expired';
}

export function closedLines(incident: Incident, reason: string): Line[] {
  const icon = incident.status === 'resolved' ? 'large_green_circle' : 'white_circle';
  return [[{ icon }, { bold: `${closedWord(incident)}: ${titleOf(incident)}` }], [reason]];
}

export function actedLines({ by, did, detail }: Extract<IncidentEvent, { kind: 'acted' }>): Line[] {
  return [[`${ACTIONS[did]} by `, { person: by }, detail ? `: ${brief(detail, 2 * LIMITS.remarkChars)}` : '.']];
}

export function approvalHead(incident: Incident, { status, request }: ApprovalState): Line {
  const { icon, word } = {
    pending: { icon: 'raised_hand', word: 'Approval needed' },
    approved: { icon: 'white_check_mark', word: 'Approved' },
    rejected: { icon: 'no_entry', word: 'Rejected' },
    expired: { icon: 'hourglass', word: 'Approval expired' },
    withdrawn: { icon: 'heavy_minus_sign', word: 'Approval withdrawn' },
  }[status];
  return [{ icon }, { bold: `${word}: ${titleOf(incident)}` }, ' at ', { code: brief(request.step, 200) }];
}

/** The votes so far, or the outcome. */
export function approvalStateLine({ decision, votes, request }: ApprovalState): Line {
  const people = (ids: string[]): Line =>
    joinSpans(
      ids.slice(0, 20).map((person) => ({ person })),
      ', ',
    );
  switch (decision?.status) {
    case 'approved':
      return ['Approved by ', ...people(decision.by), '.'];
    case 'rejected':
      return ['Rejected by ', { person: decision.by }, decision.comment ? `: ${brief(decision.comment, 300)}` : '.'];
    case 'expired':
      return [`Nobody decided within ${duration(request.timeout_seconds * 1000)}, so it was not done.`];
    case 'withdrawn':
      return [`No decision is needed: ${WITHDRAWN[decision.why]}.`];
    case undefined: {
      const voters = people(votes.map(({ by }) => by));
      const uncounted = uncountedNote(votes);
      if (voters.length === 0) return [`It needs ${plural(request.min_approvals, 'approval')}.`];
      return [
        `${countPeople(votes)} of ${request.min_approvals} approvals so far: `,
        ...voters,
        ...(uncounted ? [`. ${uncounted}`] : []),
      ];
    }
  }
}

export function approvalLines(incident: Incident, approval: ApprovalState): Line[] {
  return [
    approvalHead(incident, approval),
    approvalStateLine(approval),
    [{ markdown: truncate(approval.request.prompt, 2000) }],
    ...cutShortLines(approval.request.cut_short),
    ...evidenceLines(quotedEvidence(approval.request.quotes)),
  ];
}
