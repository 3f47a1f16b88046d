// What is said, and under which `notifications` entry, when no run's ending is the cause.
import { brief, type Line, plainText } from '../../base/lines.js';
import type { IncidentEvent } from '../../incidents/events.js';
import type { Incident } from '../../store/tables.js';
import type { MessageSpec } from './compose.js';
import * as text from './incidents.js';

/** Its templates see `status` and `reason` beside the incident's variables. */
export interface Notice extends Omit<MessageSpec, 'variables'> {
  status: string;
  reason: string;
}

export function unmatchedNotice(incident: Incident): Notice {
  const reason = text.NO_RUN[incident.no_run ?? 'unmatched'];
  return { kind: 'unmatched', entries: ['unmatched'], lines: text.openedLines(incident), status: 'unmatched', reason };
}

export function escalationNotice(incident: Incident, reason: string): Notice {
  const lines = text.escalationLines(incident, reason);
  return { kind: 'escalation', entries: ['escalate'], lines, status: 'escalated', reason };
}

export function untriagedNotice(incident: Incident, now: number): Notice {
  const others = "Others that got none may be waiting too: the console's Now page lists them.";
  const cause = 'No agent has looked at it, since budget.daily_cost is spent.';
  return escalationNotice(incident, `${text.unattendedReason(incident, now)} ${cause} ${others}`);
}

/** Nothing else will call anyone to this critical alert, so it names someone even where `mention` is empty. */
export function criticalNotice(
  incident: Incident,
  now: number,
  event: text.RunSummaryState,
  defaultMention: string[],
): Notice {
  const notice = escalationNotice(
    incident,
    `${text.unattendedReason(incident, now)} ${text.runStateText(incident, event)}`,
  );
  return incident.audience.mention.length > 0 ? notice : { ...notice, lastResort: lastResort(defaultMention) };
}

/** Whom to name for a critical incident whose own `mention` is empty. */
export function lastResort(defaultMention: string[]): string[] {
  return defaultMention.length > 0 ? defaultMention : ['channel'];
}

export function approvalNotice(incident: Incident, approval: text.ApprovalState): Notice {
  const { step, prompt } = approval.request;
  const reason = `Approval needed at ${brief(step, 200)}${prompt.trim() && `: ${brief(prompt, 2000)}`}`;
  const lines = text.approvalLines(incident, approval);
  return { kind: 'approval', entries: ['approval'], lines, status: 'approval', reason };
}

export function acknowledgedNotice(event: Extract<IncidentEvent, { kind: 'acted' }>): Notice {
  const lines = text.actedLines(event);
  return { kind: 'acknowledged', entries: ['acknowledged'], lines, status: 'acknowledged', reason: plainText(lines) };
}

export function closedNotice(incident: Incident, now: number): Notice {
  const reason = text.closedReason(incident, now);
  const lines = text.closedLines(incident, reason);
  return { kind: 'resolved', entries: ['resolved'], lines, status: incident.status, reason };
}

export function undeliveredNotice(lines: Line[]): Notice {
  return { kind: 'undelivered', entries: ['undelivered'], lines, status: 'undelivered', reason: plainText(lines) };
}
